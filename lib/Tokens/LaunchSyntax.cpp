#include "hpcm/Tokens/LaunchSyntax.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace hpcm {
namespace {

bool isTriple(ArrayRef<Token> tokens, size_t index, StringRef text) {
  return index + 3 <= tokens.size() &&
         all_of(tokens.slice(index, 3), [&](const Token &token) { return token.text == text; });
}

bool isOpeningBracket(const Token &token) { return is_contained({"(", "[", "{"}, token.text); }

bool isName(const Token &token) {
  return token.isIdentifier && !is_contained({"if", "else", "for", "while", "do", "switch",
                                              "return", "template", "void", "_Pragma"},
                                             token.text);
}

void replaceChevron(ArrayRef<Token> chevron, StringRef macro, std::vector<Edit> &edits) {
  edits.push_back({chevron[0].begin, chevron[0].end(), (" " + macro + " ").str()});
  for (const Token &token : chevron.drop_front())
    edits.push_back({token.begin, token.end(), ""});
}

/// Clang takes no braced list as an argument of a configuration.
void nameBracedLists(ArrayRef<Token> tokens, size_t begin, size_t end, std::vector<Edit> &edits) {
  for (size_t at = begin; at < end; ++at) {
    if (tokens[at].text == "{" && (at == begin || tokens[at - 1].text == ","))
      edits.push_back({tokens[at].begin, tokens[at].end(), "dim3{"});
    if (isOpeningBracket(tokens[at]))
      at = matchingBracket(tokens, at).value_or(end);
  }
}

} // namespace

bool opensLaunch(ArrayRef<Token> tokens, size_t index) {
  // Neither `operator<< <T>` nor the marker of a merge conflict.
  return isTriple(tokens, index, "<") && index > 0 &&
         !is_contained({"operator", "<"}, tokens[index - 1].text) &&
         !isTriple(tokens, index + 1, "<");
}

std::optional<size_t> findLaunchClose(ArrayRef<Token> tokens, size_t open) {
  std::optional<size_t> directive = tokens[open].directive;
  for (size_t at = open + 3; at < tokens.size() && tokens[at].text != ";"; ++at) {
    if (directive && tokens[at].directive != directive)
      break;
    if (isOpeningBracket(tokens[at])) {
      std::optional<size_t> close = matchingBracket(tokens, at);
      if (!close)
        break;
      at = *close;
    } else if (isTriple(tokens, at, ">")) {
      // Otherwise they close template arguments, as in `A<B<C<1>>>::value`.
      size_t next = at + 3;
      if (next == tokens.size() || tokens[next].directive != directive ||
          tokens[next].text == "(" || tokens[next].isIdentifier)
        return at;
    }
  }
  return std::nullopt;
}

std::optional<size_t> findKernelStart(ArrayRef<Token> tokens, size_t end) {
  size_t first = 0;
  if (std::optional<MacroDefinition> macro = enclosingMacro(tokens, end))
    first = macro->body;
  auto before = [&](size_t index) -> const Token * {
    return index > first && tokens[index - 1].directive == tokens[end].directive
               ? &tokens[index - 1]
               : nullptr;
  };

  size_t start = end;
  while (const Token *token = before(start)) {
    if (is_contained({")", "]", ">"}, token->text)) {
      std::optional<size_t> open = matchingBracket(tokens, start - 1);
      if (!open || *open < first)
        return std::nullopt;
      start = *open;
      const Token *previous = before(start);
      // `(*pointer)` is a whole name; `NAME(x)`, `table[i]` and `name<T>` have more in front.
      if (token->text == ")" && !(previous && isName(*previous)))
        return start;
      continue;
    }
    if (!isName(*token))
      return std::nullopt;
    --start;
    if (before(start) && before(start)->text == "template")
      --start;
    const Token *joiner = before(start);
    if (!joiner || !is_contained({"::", ".", "->", "##"}, joiner->text))
      return start;
    --start;
    const Token *scope = before(start);
    if (joiner->text == "::" && !(scope && (isName(*scope) || scope->text == ">")))
      return start;
  }
  return std::nullopt;
}

std::vector<Edit> normalizeLaunches(ArrayRef<Token> tokens) {
  std::vector<Edit> edits;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at].text == "hpcmLaunch" && tokens[at + 1].text == "(") {
      size_t close = matchingBracket(tokens, at + 1).value_or(at);
      nameBracedLists(tokens, at + 2, close, edits);
      at = std::max(at, close);
    } else if (std::optional<size_t> close =
                   opensLaunch(tokens, at) ? findLaunchClose(tokens, at) : std::nullopt) {
      replaceChevron(tokens.slice(at, 3), "HPCM_OPEN_LAUNCH", edits);
      nameBracedLists(tokens, at + 3, *close, edits);
      replaceChevron(tokens.slice(*close, 3), "HPCM_CLOSE_LAUNCH", edits);
      at = *close;
    }
  }
  return edits;
}

} // namespace hpcm
