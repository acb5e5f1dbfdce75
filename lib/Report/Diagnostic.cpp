#include "hpcm/Report/Diagnostic.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

#include <algorithm>
#include <tuple>

namespace hpcm {

void Diagnostics::add(Diagnostic diagnostic) {
  auto key = [](const Diagnostic &d) { return std::tie(d.place, d.id, d.message); };
  auto next = std::ranges::lower_bound(diagnostics, key(diagnostic), {}, key);
  if (next != diagnostics.end() && key(*next) == key(diagnostic))
    next->severity = std::max(next->severity, diagnostic.severity);
  else
    diagnostics.insert(next, std::move(diagnostic));
}

bool Diagnostics::hasBlocker() const {
  return std::ranges::count(diagnostics, Severity::Blocker, &Diagnostic::severity) != 0;
}

bool Diagnostics::hasBlockerIn(llvm::StringRef file) const {
  auto inFile = std::ranges::equal_range(diagnostics, file, std::less(), [](const Diagnostic &d) {
    return llvm::StringRef(d.place.file);
  });
  return std::ranges::count(inFile, Severity::Blocker, &Diagnostic::severity) != 0;
}

void Diagnostics::print(llvm::raw_ostream &stream, llvm::StringRef root) const {
  auto printPlace = [&](const Place &place) -> llvm::raw_ostream & {
    llvm::SmallString<128> file(llvm::sys::path::is_absolute(place.file) ? "" : root);
    if (!place.file.empty())
      llvm::sys::path::append(file, place.file);
    stream << (file.empty() ? "." : file.str());
    if (place.line)
      stream << ':' << place.line;
    if (place.line && place.column)
      stream << ':' << place.column;
    return stream;
  };
  for (const Diagnostic &diagnostic : diagnostics) {
    printPlace(diagnostic.place) << (diagnostic.severity == Severity::Remark ? ": remark: "
                                                                             : ": warning: ")
                                 << diagnostic.message << " [" << diagnostic.id << "]\n";
    for (const Note &note : diagnostic.notes)
      printPlace(note.place) << ": note: " << note.message << '\n';
  }
}

} // namespace hpcm
