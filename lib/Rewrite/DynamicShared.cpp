// `extern __shared__ T name[];` becomes `HPCM_DYNAMIC_SHARED(T, name);`, since on a CPU no `extern`
// declaration can name the memory of a block.

#include "SourceFile.h"

using namespace llvm;

namespace hpcm::rewrite {
namespace {

bool isSpecifier(const Token &token) {
  return token.text == "extern" || token.text == "__shared__";
}

/// The first token of the declaration that holds `token`.
size_t declarationStart(ArrayRef<Token> tokens, size_t token) {
  std::optional<MacroDefinition> macro = enclosingMacro(tokens, token);
  size_t first = macro ? macro->body : 0, start = token;
  while (start > first && tokens[start - 1].directive == tokens[token].directive &&
         is_contained({"extern", "volatile", "const", "__device__"}, tokens[start - 1].text))
    --start;
  return start;
}

/// The index of `name` if the tokens from `start` are `TYPE name[]` and end the declaration.
std::optional<size_t> findDeclaredName(ArrayRef<Token> tokens, size_t start, size_t end) {
  if (end < start + 5 || tokens[end - 1].text != "]" || tokens[end - 2].text != "[" ||
      !tokens[end - 3].isIdentifier)
    return std::nullopt;
  // A comma would split the macro's first argument.
  if (any_of(tokens.slice(start, end - start),
             [](const Token &token) { return token.text == ","; }))
    return std::nullopt;
  return end - 3;
}

} // namespace

void convertDynamicShared(SourceFile &file, Diagnostics &diagnostics) {
  ArrayRef<Token> tokens = file.tokens;
  for (size_t keyword = 0; keyword < tokens.size(); ++keyword) {
    if (tokens[keyword].text != "__shared__")
      continue;
    size_t start = declarationStart(tokens, keyword), end = keyword;
    while (end < tokens.size() && tokens[end].text != ";" &&
           tokens[end].directive == tokens[keyword].directive)
      ++end;
    if (none_of(tokens.slice(start, end - start),
                [](const Token &token) { return token.text == "extern"; }))
      continue;

    std::optional<size_t> name = findDeclaredName(tokens, start, end);
    if (!name) {
      diagnostics.add({file.placeOf(start),
                       file.isActive(start) ? Severity::Blocker : Severity::Warning,
                       "dynamic-shared",
                       "this declaration of dynamic shared memory is left as it is; write it as "
                       "'extern __shared__ T name[];', with a typedef for T if need be"});
      continue;
    }
    file.edit(tokens[start].begin, tokens[start].begin, "HPCM_DYNAMIC_SHARED(");
    size_t typeEnd = *name;
    while (isSpecifier(tokens[typeEnd - 1]))
      --typeEnd;
    for (size_t token = start; token < typeEnd; ++token)
      if (isSpecifier(tokens[token]) || tokens[token].text == "__device__")
        file.edit(tokens[token].begin, tokens[token + 1].begin, "");
    file.edit(tokens[typeEnd - 1].end(), tokens[*name].begin, ", ");
    file.edit(tokens[*name].end(), tokens[end - 1].end(), ")");
    ++file.report.renamedTokens;
  }
}

} // namespace hpcm::rewrite
