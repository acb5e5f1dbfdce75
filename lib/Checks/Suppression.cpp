#include "hpcm/Checks/Checks.h"

#include "llvm/ADT/StringExtras.h"

namespace hpcm {
namespace {

using llvm::StringRef;

/// `hpcm-ignore` for every id, or `hpcm-ignore(id, id)`, in a comment.
bool ignores(StringRef line, StringRef id) {
  constexpr StringRef mark = "hpcm-ignore";
  const size_t start = line.find(mark, std::min(line.find("//"), line.find("/*")));
  if (start == StringRef::npos)
    return false;
  StringRef rest = line.drop_front(start + mark.size()).ltrim();
  return !rest.consume_front("(") ||
         llvm::any_of(llvm::split(rest.split(')').first, ','),
                      [&](StringRef each) { return each.trim() == id; });
}

bool isIgnoredAt(const Place &place, StringRef id, const FileContents &sources) {
  auto source = sources.find(place.file);
  if (source == sources.end())
    return false;
  StringRef above, line, rest = source->second;
  for (unsigned number = 0; number < place.line; ++number) {
    above = line.ltrim();
    std::tie(line, rest) = rest.split('\n');
  }
  return ignores(line, id) ||
         ((above.starts_with("//") || above.starts_with("/*")) && ignores(above, id));
}

} // namespace

bool isSuppressed(const Diagnostic &finding, const FileContents &sources) {
  return isIgnoredAt(finding.place, finding.id, sources) ||
         llvm::any_of(finding.notes, [&](const Note &note) {
           return isIgnoredAt(note.place, finding.id, sources);
         });
}

} // namespace hpcm
