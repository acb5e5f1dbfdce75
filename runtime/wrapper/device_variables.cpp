#include "wrapper/device_variables.h"

#include "wrapper/user_tokens.h"

#include <algorithm>
#include <cctype>
#include <map>

namespace hpcm::wrapper {
namespace {

constexpr std::string_view hostMark = "__hpcm_host__", deviceMark = "__hpcm_device__";

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

bool isWord(const Token &token) {
  return std::isalpha(static_cast<unsigned char>(token.text[0])) || token.text[0] == '_';
}

struct Variable {
  std::size_t start = 0;
  // Empty if the declaration is of anything else.
  std::string_view name;
  bool isExtern = false, canBeStatic = true;
};

// Reads the declaration that holds the mark, as far as its first name.
Variable readDeclaration(Tokens tokens, std::size_t mark) {
  Variable found = {mark, {}};
  for (; found.start > 0; --found.start)
    if (const std::string_view before = tokens[found.start - 1].text;
        isOneOf(before, {";", "{", "}"}) || before.starts_with('#'))
      break;
  bool definesType = false;
  for (std::size_t at = found.start, angles = 0; at + 1 < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text, next = tokens[at + 1].text;
    if (word == "operator")
      break;
    angles += int(word == "<") - int(word == ">" && angles > 0);
    if (next == "(" && isOneOf(word, {"__attribute__", "alignas", "decltype", "__typeof__"})) {
      at = closingBracket(tokens, at + 1);
    } else if (angles > 0 || word == deviceMark || (word == "(" && next == "*")) {
      continue;
    } else if (word == "{" && definesType) {
      at = closingBracket(tokens, at);
      found.name = {};
    } else if (isOneOf(word, {";", "=", ",", "[", "{", ")"})) {
      // A lambda's mark comes after one of these, and so may a function that returns a pointer.
      return at > mark ? found : Variable();
    } else if (word == "(") {
      break;
    } else if (isWord(tokens[at])) {
      definesType |= isOneOf(word, {"struct", "class", "union", "enum"});
      found.isExtern |= word == "extern";
      const bool isQualified =
          at > 0 && tokens[at - 1].text == ":" && isOneOf(next, {";", "=", "["});
      found.canBeStatic &= !isQualified && !isOneOf(word, {"static", "inline", "thread_local",
                                                           "template", "typedef", "using"});
      found.name = word;
    }
  }
  return {};
}

} // namespace

std::string withStaticDeviceVariables(const std::string &text) {
  const std::vector<Token> tokens = userTokens(text);
  std::map<std::size_t, Variable> variables;
  // Every word of an extern declaration, since it may have several names and need not be marked.
  std::set<std::string_view> external;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text == deviceMark)
      if (const Variable found = readDeclaration(tokens, at); !found.name.empty())
        variables.emplace(found.start, found);
    if (tokens[at].text == "extern")
      for (std::size_t word = at; word < tokens.size() && !isOneOf(tokens[word].text, {";", "{"});
           ++word)
        external.insert(tokens[word].text);
  }
  std::string result;
  std::size_t copied = 0;
  for (const auto &[start, variable] : variables) {
    if (!variable.canBeStatic || variable.isExtern || external.contains(variable.name))
      continue;
    const std::size_t place = tokens[start].text.data() - text.data();
    result.append(text, copied, place - copied).append("static __attribute__((unused)) ");
    copied = place;
  }
  return result.append(text, copied);
}

std::string withoutSideMarks(std::string text) {
  for (const std::string_view mark : {hostMark, deviceMark})
    for (std::size_t place = 0; (place = text.find(mark, place)) != std::string::npos;)
      text.replace(place, mark.size(), mark.size(), ' ');
  return text;
}

} // namespace hpcm::wrapper
