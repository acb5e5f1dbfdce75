// Before CUDA 5 a string could name a device variable: `cudaMemcpyToSymbol("table", ...)`. That
// still compiles, and fails at run time, so the quotes are dropped.

#include "SourceFile.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace hpcm::rewrite {

/// The first token of the symbol argument, if the token at `call` names a call that has one.
static std::optional<size_t> symbolArgument(ArrayRef<Token> tokens, size_t call) {
  StringRef name = tokens[call].text;
  if (call + 2 >= tokens.size() || tokens[call + 1].text != "(")
    return std::nullopt;
  if (is_contained({"cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync"}, name))
    return call + 2;
  if (!is_contained({"cudaMemcpyFromSymbol", "cudaMemcpyFromSymbolAsync", "cudaGetSymbolAddress",
                     "cudaGetSymbolSize"},
                    name))
    return std::nullopt;
  for (size_t at = call + 2; at < tokens.size() && tokens[at].text != ")"; ++at) {
    if (tokens[at].text == ",")
      return at + 1;
    if (is_contained({"(", "[", "{"}, tokens[at].text))
      at = matchingBracket(tokens, at).value_or(at);
  }
  return std::nullopt;
}

void unquoteSymbols(SourceFile &file) {
  ArrayRef<Token> tokens = file.tokens;
  for (size_t call = 0; call < tokens.size(); ++call) {
    std::optional<size_t> symbol = symbolArgument(tokens, call);
    if (!symbol || *symbol + 1 >= tokens.size() ||
        !is_contained({",", ")"}, tokens[*symbol + 1].text))
      continue;
    StringRef name = tokens[*symbol].text;
    if (name.consume_front("\"") && name.consume_back("\"") && !name.empty() &&
        all_of(name,
               [](char letter) { return isAlnum(letter) || letter == '_' || letter == ':'; })) {
      // The caller may have a local of the same name.
      file.replaceToken(*symbol, ("::" + name).str());
      ++file.report.renamedTokens;
    }
  }
}

} // namespace hpcm::rewrite
