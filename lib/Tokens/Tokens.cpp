#include "hpcm/Tokens/Tokens.h"

#include "clang/Lex/Lexer.h"

using namespace llvm;

namespace hpcm {

std::vector<Token> tokenize(StringRef text) {
  clang::LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = true;
  language.LineComment = language.RawStringLiterals = language.DollarIdents = true;
  // The lexer needs a terminating null.
  std::string buffer = text.str();
  clang::Lexer lexer(clang::SourceLocation(), language, buffer.data(), buffer.data(),
                     buffer.data() + buffer.size());

  std::vector<Token> tokens;
  std::optional<size_t> directive;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.isAtStartOfLine())
      directive = token.is(clang::tok::hash) ? std::optional(tokens.size()) : std::nullopt;
    unsigned end = lexer.getCurrentBufferOffset();
    StringRef spelling = text.slice(end - token.getLength(), end);
    // A token in the first column after a continued line starts with that line's backslash.
    while (spelling.consume_front("\\\n") || spelling.consume_front("\\\r\n")) {
    }
    unsigned begin = end - spelling.size();
    if (spelling == "<<" || spelling == ">>") {
      tokens.push_back({spelling.take_front(), begin, false, directive});
      tokens.push_back({spelling.drop_front(), begin + 1, false, directive});
    } else {
      tokens.push_back({spelling, begin, token.is(clang::tok::raw_identifier), directive});
    }
  }
  return tokens;
}

std::optional<MacroDefinition> enclosingMacro(ArrayRef<Token> tokens, size_t index) {
  std::optional<size_t> hash = tokens[index].directive;
  if (!hash || index < *hash + 2 || tokens[*hash + 1].text != "define")
    return std::nullopt;
  const Token &name = tokens[*hash + 2];
  MacroDefinition macro{name.text, {}, *hash + 3};
  if (macro.body < tokens.size() && tokens[macro.body].text == "(" &&
      tokens[macro.body].begin == name.end()) {
    for (; macro.body < tokens.size() && tokens[macro.body].text != ")"; ++macro.body)
      if (tokens[macro.body].isIdentifier)
        macro.parameters.push_back(tokens[macro.body].text);
    ++macro.body;
  }
  return macro;
}

std::optional<size_t> matchingBracket(ArrayRef<Token> tokens, size_t index) {
  constexpr StringLiteral brackets = "()[]{}<>";
  StringRef start = tokens[index].text;
  size_t kind = start.size() == 1 ? brackets.find(start) : StringRef::npos;
  if (kind == StringRef::npos)
    return std::nullopt;
  StringRef partner = brackets.substr(kind ^ 1, 1);
  bool forward = kind % 2 == 0, angles = start == "<" || start == ">";
  unsigned depth = 0;
  // Going backwards, the index wraps around past the first token and ends the loop.
  for (size_t at = index; at < tokens.size(); forward ? ++at : --at) {
    StringRef text = tokens[at].text;
    if (tokens[at].directive != tokens[index].directive) {
      if (tokens[index].directive)
        break;
    } else if (text == start) {
      ++depth;
    } else if (text == partner && --depth == 0) {
      return at;
    } else if (angles && text == ";") {
      break;
    } else if (angles && text == (forward ? "(" : ")")) {
      // Within parentheses, `<` and `>` may be comparisons.
      std::optional<size_t> other = matchingBracket(tokens, at);
      if (!other)
        break;
      at = *other;
    }
  }
  return std::nullopt;
}

std::string applyEdits(StringRef text, ArrayRef<Edit> edits) {
  std::string result;
  unsigned copied = 0;
  for (const Edit &edit : edits) {
    result += text.slice(copied, edit.begin);
    result += edit.text;
    copied = edit.end;
  }
  result += text.substr(copied);
  return result;
}

} // namespace hpcm
