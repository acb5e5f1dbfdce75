#include "hpcm/Project/Files.h"

#include "llvm/ADT/StringExtras.h"

namespace hpcm {
namespace {

using llvm::StringRef;
using Lines = std::vector<StringRef>;

constexpr size_t contextLines = 3;
/// Migration adds or removes only a few lines at a place. Beyond this the patch is merely longer.
constexpr size_t maxShift = 32;

/// Each with its line end.
Lines linesOf(StringRef text) {
  Lines lines;
  for (; !text.empty(); text = text.drop_front(lines.back().size()))
    lines.push_back(text.take_front(text.split('\n').first.size() + 1));
  return lines;
}

/// The lines [oldBegin, oldEnd) become [newBegin, newEnd).
struct Change {
  size_t oldBegin, oldEnd, newBegin, newEnd;
};

/// How many lines to pass over on each side, to reach the nearest that are the same again.
std::pair<size_t, size_t> findRejoin(llvm::ArrayRef<StringRef> before,
                                     llvm::ArrayRef<StringRef> after) {
  if (before.empty() || after.empty())
    return {before.size(), after.size()};
  for (size_t far = 1; far <= maxShift; ++far)
    for (size_t near = far + 1; near-- > 0;)
      for (auto [removed, added] : {std::pair(near, far), {far, near}})
        if (removed < before.size() && added < after.size() && before[removed] == after[added] &&
            // Blank lines and braces are everywhere, so they do not show that lines have moved.
            (removed == added || before[removed].trim().size() > 1))
          return {removed, added};
  return {1, 1};
}

std::vector<Change> findChanges(const Lines &before, const Lines &after) {
  std::vector<Change> changes;
  for (size_t from = 0, to = 0; from < before.size() || to < after.size();) {
    if (from < before.size() && to < after.size() && before[from] == after[to]) {
      ++from, ++to;
      continue;
    }
    auto [removed, added] =
        findRejoin(llvm::ArrayRef(before).drop_front(from), llvm::ArrayRef(after).drop_front(to));
    if (changes.empty() || changes.back().oldEnd != from)
      changes.push_back({from, from, to, to});
    changes.back().oldEnd = from += removed;
    changes.back().newEnd = to += added;
  }
  return changes;
}

void printLines(char mark, const Lines &lines, size_t begin, size_t end,
                llvm::raw_ostream &stream) {
  for (StringRef line : llvm::ArrayRef(lines).slice(begin, end - begin))
    stream << mark << line << (line.ends_with("\n") ? "" : "\n\\ No newline at end of file\n");
}

void printHunk(llvm::ArrayRef<Change> changes, const Lines &before, const Lines &after,
               llvm::raw_ostream &stream) {
  const Change &first = changes.front(), &last = changes.back();
  size_t lead = std::min(contextLines, first.oldBegin);
  size_t trail = std::min(contextLines, before.size() - last.oldEnd);
  auto range = [&](size_t begin, size_t end) {
    size_t count = end - begin + lead + trail;
    return std::to_string(begin - lead + (count > 0)) + "," + std::to_string(count);
  };
  stream << "@@ -" << range(first.oldBegin, last.oldEnd) << " +"
         << range(first.newBegin, last.newEnd) << " @@\n";
  size_t done = first.oldBegin - lead;
  for (const Change &change : changes) {
    printLines(' ', before, done, change.oldBegin, stream);
    printLines('-', before, change.oldBegin, done = change.oldEnd, stream);
    printLines('+', after, change.newBegin, change.newEnd, stream);
  }
  printLines(' ', before, done, done + trail, stream);
}

/// As git writes a name that is not plain.
std::string quotedName(const std::string &name) {
  std::string escaped;
  for (unsigned char byte : name) {
    if (llvm::isPrint(byte) && byte != '"' && byte != '\\')
      escaped += static_cast<char>(byte);
    else
      escaped +=
          {'\\', char('0' + (byte >> 6)), char('0' + (byte >> 3 & 7)), char('0' + (byte & 7))};
  }
  return escaped == name && !StringRef(name).contains(' ') ? name : '"' + escaped + '"';
}

} // namespace

std::string renderHunks(StringRef original, StringRef changed) {
  std::string hunks;
  llvm::raw_string_ostream stream(hunks);
  Lines before = linesOf(original), after = linesOf(changed);
  std::vector<Change> changes = findChanges(before, after);
  for (llvm::ArrayRef rest(changes); !rest.empty();) {
    size_t count = 1;
    while (count < rest.size() && rest[count].oldBegin - rest[count - 1].oldEnd <= 2 * contextLines)
      ++count;
    printHunk(rest.take_front(count), before, after, stream);
    rest = rest.drop_front(count);
  }
  return hunks;
}

llvm::Expected<std::string> renderPatch(const SourceTree &tree, const FileContents &contents) {
  return catchFailures<llvm::Expected<std::string>>([&] {
    std::string patch;
    llvm::raw_string_ostream stream(patch);
    for (const auto &[path, text] : contents) {
      std::string hunks = renderHunks(readFile(fs::path(tree.root) / path), text);
      std::string from = quotedName("a/" + path), to = quotedName("b/" + path);
      if (!hunks.empty())
        stream << "diff --git " << from << ' ' << to << "\n--- " << from << "\n+++ " << to << '\n'
               << hunks;
    }
    return patch;
  });
}

} // namespace hpcm
