#include "hpcm/Tokens/InlinePtx.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace hpcm {
namespace {

bool isString(const Token &token) { return token.text.starts_with('"'); }

std::optional<AsmStatement> readStatement(ArrayRef<Token> tokens, size_t keyword) {
  size_t at = keyword + 1;
  while (at < tokens.size() && tokens[at].text.trim('_') == "volatile")
    ++at;
  std::optional<size_t> close =
      at < tokens.size() && tokens[at].text == "(" ? matchingBracket(tokens, at) : std::nullopt;
  if (!close)
    return std::nullopt;
  AsmStatement statement{keyword, *close, {}, {}};
  for (++at; isString(tokens[at]); ++at)
    statement.strings.push_back(at);
  for (; at < *close; ++at) {
    if (isString(tokens[at]) && tokens[at + 1].text == "(") {
      statement.operands.push_back({at, matchingBracket(tokens, at + 1).value_or(*close)});
      at = statement.operands.back().close;
    } else if (!isString(tokens[at]) && !is_contained({":", "::", ","}, tokens[at].text)) {
      return std::nullopt;
    }
  }
  return statement;
}

} // namespace

std::vector<AsmStatement> findAsmStatements(ArrayRef<Token> tokens) {
  std::vector<AsmStatement> statements;
  for (size_t at = 0; at < tokens.size(); ++at)
    if (is_contained({"asm", "__asm", "__asm__"}, tokens[at].text))
      if (std::optional<AsmStatement> statement = readStatement(tokens, at))
        statements.push_back(std::move(*statement));
  return statements;
}

std::vector<Edit> normalizeAsm(ArrayRef<Token> tokens) {
  std::vector<Edit> edits;
  for (const AsmStatement &statement : findAsmStatements(tokens)) {
    auto isPtxConstraint = [&](const AsmStatement::Operand &operand) {
      StringRef kind = tokens[operand.constraint].text.trim("\"=+&");
      return kind.size() == 1 && StringRef("hrlfdn").contains(kind);
    };
    if (statement.operands.empty() || !all_of(statement.operands, isPtxConstraint))
      continue;
    // Clang checks the references to operands, and takes %laneid for one.
    for (size_t string : statement.strings)
      for (auto [offset, character] : enumerate(tokens[string].text))
        if (unsigned at = tokens[string].begin + offset; character == '%')
          edits.push_back({at, at + 1, " "});
    for (const AsmStatement::Operand &operand : statement.operands) {
      unsigned end = tokens[operand.constraint].end();
      edits.push_back({end - 2, end - 1, "X"});
    }
  }
  return edits;
}

} // namespace hpcm
