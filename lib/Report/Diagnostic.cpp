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
  for (const auto &[place, severity, id, message] : diagnostics) {
    llvm::SmallString<128> file(llvm::sys::path::is_absolute(place.file) ? "" : root);
    if (!place.file.empty())
      llvm::sys::path::append(file, place.file);
    stream << (file.empty() ? "." : file.str());
    if (place.line)
      stream << ':' << place.line;
    if (place.line && place.column)
      stream << ':' << place.column;
    stream << (severity == Severity::Remark ? ": remark: " : ": warning: ") << message << " [" << id
           << "]\n";
  }
}

} // namespace hpcm
