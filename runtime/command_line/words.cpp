#include "command_line/command_line.h"

#include <cctype>

namespace hpcm::command_line {

std::vector<std::string> splitWords(std::string_view text) {
  std::vector<std::string> words;
  bool inWord = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (!quote && std::isspace(static_cast<unsigned char>(c))) {
      inWord = false;
      continue;
    }
    bool escapes = c == '\\' && i + 1 < text.size() && quote != '\'' &&
                   (!quote || std::string_view("\"\\$`\n").find(text[i + 1]) != text.npos);
    if (escapes && text[i + 1] == '\n') {
      ++i;
      continue;
    }
    if (!inWord)
      words.emplace_back();
    inWord = true;
    if (escapes)
      words.back() += text[++i];
    else if (quote ? c == quote : c == '"' || c == '\'')
      quote = quote ? '\0' : c;
    else
      words.back() += c;
  }
  return words;
}

std::vector<std::string> splitList(std::string_view text) {
  std::vector<std::string> items(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\\,") {
      items.back() += text[++i];
    } else if (text[i] == ',' && !quoted) {
      items.emplace_back();
    } else {
      quoted ^= text[i] == '"';
      items.back() += text[i];
    }
  }
  std::erase(items, "");
  return items;
}

std::vector<std::string> toArguments(const std::vector<Option> &options) {
  std::vector<std::string> arguments;
  for (const auto &[name, value] : options) {
    if (name.size() == 2 && !value.empty())
      arguments.push_back(name + value);
    else
      arguments.insert(arguments.end(), {name, value});
  }
  return arguments;
}

} // namespace hpcm::command_line
