#include "SourceFile.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace hpcm::rewrite {

std::optional<size_t> SourceFile::tokenAt(unsigned offset) const {
  // Clang counts the backslash of a continued line as the start of the token after it.
  auto token = partition_point(tokens, [&](const Token &other) { return other.begin < offset; });
  if (token == tokens.end() || !text.slice(offset, token->begin).trim("\\\r\n").empty())
    return std::nullopt;
  return token - tokens.begin();
}

bool SourceFile::isActive(size_t token) const {
  return any_of(readings,
                [&](hpc::FileOp reading) { return reading.isActiveAt(tokens[token].begin); });
}

void SourceFile::edit(unsigned begin, unsigned end, const Twine &replacement) {
  std::string newText = replacement.str();
  if (text.slice(begin, end) != newText)
    edits.insert({begin, end, std::move(newText)});
}

void SourceFile::replaceToken(size_t token, StringRef replacement) {
  settle(token);
  edit(tokens[token].begin, tokens[token].end(), replacement);
}

static bool liesWithin(const Edit &edit, unsigned begin, unsigned end) {
  return edit.begin >= begin && edit.end <= end && edit.end > begin && edit.begin < end;
}

void SourceFile::overwrite(unsigned begin, unsigned end, StringRef replacement, bool ownsStart) {
  std::erase_if(edits, [&](const Edit &other) {
    return liesWithin(other, begin, end) || (ownsStart && other.begin == begin);
  });
  edit(begin, end, replacement);
}

bool SourceFile::insertOutside(unsigned offset, const std::string &addition) {
  Edit joined{offset, offset, addition};
  for (auto other = edits.lower_bound({offset, offset, ""});
       other != edits.end() && other->end == offset; other = edits.erase(other))
    joined.text += other->text;
  edits.insert(std::move(joined));
  return !isEditedAround(offset);
}

void SourceFile::append(ArrayRef<std::string> lines) {
  const StringRef newline = text.contains("\r\n") ? "\r\n" : "\n";
  postscript +=
      ((text.ends_with("\n") ? "" : newline) + newline + join(lines, newline) + newline).str();
}

bool SourceFile::isEditedAround(unsigned offset) const {
  return any_of(edits, [&](const Edit &edit) { return edit.begin < offset && offset < edit.end; });
}

std::string SourceFile::render(unsigned begin, unsigned end) const {
  std::vector<Edit> within;
  for (const Edit &edit : edits)
    if (liesWithin(edit, begin, end))
      within.push_back({edit.begin - begin, edit.end - begin, edit.text});
  return applyEdits(text.slice(begin, end), within);
}

std::string SourceFile::render() const {
  return applyEdits(text, std::vector(edits.begin(), edits.end())) + postscript;
}

std::string SourceFile::renderOnSameLines() const {
  std::vector<Edit> fitted(edits.begin(), edits.end());
  for (Edit &edit : fitted) {
    size_t wanted = text.slice(edit.begin, edit.end).count('\n'),
           found = StringRef(edit.text).count('\n');
    // The lines that an edit adds hold neither a `//` comment nor a directive.
    for (size_t at = 0; found > wanted; --found) {
      at = edit.text.find('\n', at);
      size_t start = StringRef(edit.text).take_front(at).rtrim("\\\r").size();
      edit.text.replace(start, at + 1 - start, " ");
      at = start;
    }
    for (; found < wanted; ++found)
      edit.text += "\\\n";
  }
  return applyEdits(text, fitted) + postscript;
}

} // namespace hpcm::rewrite
