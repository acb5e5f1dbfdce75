#include "SourceFile.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace hpcm::rewrite {
namespace {

StringRef indentationAt(StringRef text, unsigned offset) {
  return text.substr(text.take_front(offset).rfind('\n') + 1).take_while([](char c) {
    return c == ' ' || c == '\t';
  });
}

/// It comes before all else, where none of the program's macros can reach into it.
void addHeader(SourceFile &file, StringRef newline, bool keepsLines) {
  const std::string line = ("#include <hpcm/checkpoint.h>" + newline).str();
  if (keepsLines) {
    file.preamble += line;
    return;
  }
  const unsigned first = file.tokens.front().begin;
  unsigned offset = file.text.take_front(first).rfind('\n') + 1;
  if (!file.text.slice(offset, first).trim().empty())
    offset = file.text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  file.edit(offset, offset, line);
}

} // namespace

Error printCheckpoints(const CheckpointPlan &plan, Sources &sources, bool keepsLines) {
  for (const auto &[path, code] : plan.files) {
    SourceFile &file = sources.files.at(path);
    const StringRef newline = file.text.contains("\r\n") ? "\r\n" : "\n";
    for (const auto &[offset, text] : code.insertions) {
      const std::string between = (newline + indentationAt(file.text, offset)).str();
      if (!file.insertOutside(offset, join(split(text, '\n'), between)))
        return createStringError(path + ":" + Twine(hpc::placeAt(path, file.text, offset).line) +
                                 ": --checkpoint must add code within a statement that another "
                                 "rewrite has replaced; migrate without --optimize");
    }
    if (code.needsHeader)
      addHeader(file, newline, keepsLines);
    if (!code.lastLines.empty())
      file.append(code.lastLines);
  }
  return Error::success();
}

} // namespace hpcm::rewrite
