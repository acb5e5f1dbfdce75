#include "hpcm/Tokens/TextureReferences.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace hpcm {
namespace {

/// The text of a token, or nothing beyond either end.
StringRef textAt(ArrayRef<Token> tokens, size_t index) {
  return index < tokens.size() ? tokens[index].text : "";
}

/// If `texture<...>` starts at `index`, the index after it. A comparison with a variable of that
/// name has an operator or a semicolon before any `>`.
std::optional<size_t> skipInstance(ArrayRef<Token> tokens, size_t index) {
  if (tokens[index].text != "texture" || textAt(tokens, index + 1) != "<" ||
      textAt(tokens, index + 2) == "<" ||
      is_contained({".", "->", "::"}, textAt(tokens, index - 1)))
    return std::nullopt;
  for (size_t at = index + 1, depth = 0; at < tokens.size(); ++at) {
    StringRef text = tokens[at].text;
    depth += text == "<";
    if (text == ">" && --depth == 0)
      return at + 1;
    if (is_contained({";", "(", ")", "{", "&&", "||", "?"}, text))
      break;
  }
  return std::nullopt;
}

/// Whether the type in [type, name) declares variables that still lack their qualifiers. Only file
/// scope could hold a reference, so any statement that declares one will do.
std::optional<StringRef> qualifiersFor(ArrayRef<Token> tokens, size_t type, size_t name) {
  if (name >= tokens.size() || !tokens[name].isIdentifier || textAt(tokens, name + 1) == "(")
    return std::nullopt;
  std::optional<MacroDefinition> macro = enclosingMacro(tokens, type);
  auto startsAt = [&](size_t index) {
    return index == (macro ? macro->body : 0) ||
           tokens[index - 1].directive != tokens[index].directive;
  };
  bool hasLinkage = false;
  size_t start = type;
  while (!startsAt(start) && is_contained({"static", "extern", "const"}, tokens[start - 1].text))
    hasLinkage |= tokens[--start].text != "const";
  if (!startsAt(start) && !is_contained({";", "{", "}", ")"}, tokens[start - 1].text))
    return std::nullopt;
  // A parameter may follow a directive too.
  auto sameContext = [&](const Token &token) { return token.directive == tokens[name].directive; };
  for (const Token &token : make_filter_range(tokens.drop_front(name), sameContext)) {
    if (token.text == ";")
      break;
    if (token.text == ")")
      return std::nullopt;
  }
  return hasLinkage ? "__constant__ " : "static __constant__ ";
}

} // namespace

TextureReferences::TextureReferences(const std::map<std::string, std::string> &sources) {
  for (const auto &[path, text] : sources) {
    if (!StringRef(text).contains("texture"))
      continue;
    std::vector<Token> tokens = tokenize(text);
    for (size_t at = 2; at < tokens.size(); ++at) {
      StringRef before = tokens[at - 1].text;
      isOwnTemplate |= tokens[at].text == "texture" && tokens[at - 2].text == ">" &&
                       is_contained({"struct", "class", "using"}, before);
      if (before == "=" && textAt(tokens, at - 3) == "using" && skipInstance(tokens, at))
        aliases.insert(tokens[at - 2].text);
    }
    for (size_t at = 1; at < tokens.size(); ++at)
      if (std::optional<size_t> end = skipInstance(tokens, at))
        if (tokens[at - 1].text == "typedef" && textAt(tokens, *end + 1) == ";")
          aliases.insert(tokens[*end].text);
  }
}

std::string TextureReferences::describe() const {
  std::vector<StringRef> names(aliases.keys().begin(), aliases.keys().end());
  llvm::sort(names);
  return (isOwnTemplate ? "own " : "") + join(names, " ");
}

std::vector<Edit> TextureReferences::convert(ArrayRef<Token> tokens) const {
  std::vector<Edit> edits;
  for (size_t at = 0; at < tokens.size() && !isOwnTemplate; ++at) {
    const Token &token = tokens[at];
    if (std::optional<size_t> end = skipInstance(tokens, at))
      edits.push_back({token.begin, token.end(),
                       (qualifiersFor(tokens, at, *end).value_or("") + "hpcmTexture").str()});
    else if (aliases.contains(token.text))
      if (std::optional<StringRef> qualifiers = qualifiersFor(tokens, at, at + 1))
        edits.push_back({token.begin, token.end(), (*qualifiers + token.text).str()});
  }
  return edits;
}

} // namespace hpcm
