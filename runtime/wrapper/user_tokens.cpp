#include "wrapper/user_tokens.h"

#include "wrapper/preprocessed.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace hpcm::wrapper {
namespace {

class Reader {
public:
  explicit Reader(std::string_view text) {
    for (std::size_t place = 0; place < text.size();) {
      std::size_t end = place + 1;
      if (text[place] == '#' && (place == 0 || text[place - 1] == '\n')) {
        end = std::min(text.find('\n', place), text.size());
        readDirective(text.substr(place, end - place));
      } else if (!std::isspace(static_cast<unsigned char>(text[place]))) {
        end = endOfToken(text, place);
        add(text.substr(place, end - place));
      }
      line += std::ranges::count(text.substr(place, end - place), '\n');
      place = end;
    }
  }

  std::vector<Token> tokens;
  std::set<std::string> files;

private:
  void add(std::string_view token) {
    if (systemDepth == 0)
      tokens.push_back({token, file, line});
  }

  // A marker is `# LINE "FILE" FLAGS`, where 1 enters a file, 2 returns, and 3 is the system's.
  void readDirective(std::string_view directive) {
    if (directive.starts_with("#pragma"))
      return add(directive);
    const std::size_t open = directive.find('"'), close = directive.rfind('"');
    if (!directive.starts_with("# ") || open == close)
      return;
    std::from_chars(directive.begin() + 2, directive.end(), line);
    --line;
    file = directive.substr(open, close + 1 - open);
    const std::string_view flags = directive.substr(close + 1);
    const bool isFile = file[1] != '<', isSystem = flags.find('3') != std::string_view::npos;
    if (flags.starts_with(" 1") && (systemDepth > 0 || (isSystem && isFile)))
      ++systemDepth;
    else if (flags.starts_with(" 2") && systemDepth > 0)
      --systemDepth;
    if (systemDepth == 0 && isFile)
      files.insert(unquoted(file));
  }

  // GCC escapes only quotes and backslashes. Clang writes other bytes in octal too.
  static std::string unquoted(std::string_view name) {
    std::string path;
    for (std::size_t place = 1; place + 1 < name.size(); ++place) {
      unsigned byte = 0;
      const bool isEscaped = name[place] == '\\';
      place += isEscaped ? 1 : 0;
      if (isEscaped && std::isdigit(static_cast<unsigned char>(name[place]))) {
        std::from_chars(&name[place], &name[std::min(place + 3, name.size() - 1)], byte, 8);
        path += char(byte);
        place += 2;
      } else {
        path += name[place];
      }
    }
    return path;
  }

  std::string_view file;
  unsigned line = 1, systemDepth = 0;
};

} // namespace

std::vector<Token> userTokens(std::string_view text) { return Reader(text).tokens; }

std::set<std::string> userFiles(std::string_view text) { return Reader(text).files; }

std::size_t closingBracket(Tokens tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    const char first = tokens[at].text[0];
    depth += int(first == '(' || first == '[' || first == '{');
    depth -= int(first == ')' || first == ']' || first == '}');
    if (depth == 0)
      return at;
  }
  return tokens.size() - 1;
}

std::string markerFor(const Token &token) {
  return "\n# " + std::to_string(token.line) + " " + std::string(token.file) + "\n";
}

std::string spell(Tokens tokens) {
  std::string text;
  const Token *previous = nullptr;
  for (const Token &token : tokens) {
    if (!previous || previous->line != token.line || previous->file != token.file ||
        previous->text[0] == '#' || token.text[0] == '#')
      text += markerFor(token);
    else if (previous->text.end() != token.text.begin())
      text += ' ';
    text += token.text;
    previous = &token;
  }
  return text + "\n";
}

} // namespace hpcm::wrapper
