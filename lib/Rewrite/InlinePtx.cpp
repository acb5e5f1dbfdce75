#include "SourceFile.h"

#include "hpcm/Tokens/InlinePtx.h"

namespace hpcm::rewrite {

void convertInlinePtx(SourceFile &file) {
  for (const AsmStatement &statement : findAsmStatements(file.tokens)) {
    std::optional<std::string> text =
        translatePtx(file.tokens, statement,
                     [&](unsigned begin, unsigned end) { return file.render(begin, end); });
    if (!text)
      continue;
    file.overwrite(file.tokens[statement.keyword].begin, file.tokens[statement.close].end(), *text,
                   false);
    ++file.report.renamedTokens;
  }
}

} // namespace hpcm::rewrite
