#include "PreprocessedUnit.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace hpcm::frontend {
namespace {

/// `# LINE "FILE" FLAGS`
struct LineMarker {
  StringRef file;
  StringRef flags;

  bool enters() const { return flags.contains('1'); }
  bool returns() const { return flags.contains('2'); }
  bool isSystem() const { return flags.contains('3'); }
};

std::optional<LineMarker> readLineMarker(StringRef line) {
  unsigned number = 0;
  if (!line.consume_front("# ") || line.consumeInteger(10, number) || !line.consume_front(" \""))
    return std::nullopt;
  auto [file, flags] = line.rsplit('"');
  return LineMarker{file, flags};
}

} // namespace

PreprocessedUnit::PreprocessedUnit(StringRef output) : parsable(output.str()) {
  auto blank = [&](StringRef part) {
    if (!part.empty())
      std::fill_n(parsable.begin() + (part.data() - output.data()), part.size(), ' ');
  };
  // How many files deep the current line is within a system header.
  unsigned systemDepth = 0;
  StringRef lastInclude, currentFile;
  for (StringRef line : split(output, '\n')) {
    if (line.starts_with("#include")) {
      blank(line);
      lastInclude = line;
      continue;
    }
    std::optional<LineMarker> marker = readLineMarker(line);
    if (marker && marker->enters()) {
      // Names in angle brackets stand for the command line and the compiler's own macros.
      if (systemDepth > 0) {
        ++systemDepth;
      } else if (marker->isSystem() && !marker->file.starts_with("<")) {
        systemDepth = 1;
        if (lastInclude.empty() || currentFile.starts_with("<"))
          forcedIncludes.push_back(marker->file.str());
        else
          llvm::copy(lastInclude, parsable.begin() + (lastInclude.data() - output.data()));
      }
      lastInclude = {};
    } else if (marker && marker->returns() && systemDepth > 0) {
      --systemDepth;
      lastInclude = {};
    }
    if (marker)
      currentFile = marker->file;
    if (systemDepth > 0)
      blank(line);
    else if (marker)
      blank(marker->flags);
  }
}

} // namespace hpcm::frontend
