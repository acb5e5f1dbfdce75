#include "wrapper/preprocessed.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace hpcm::wrapper {
namespace {

bool inWord(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
}

// Each of these gives the place just after the token that starts at `start`.

std::size_t skipQuoted(std::string_view text, std::size_t start) {
  std::size_t place = start + 1;
  for (; place < text.size() && text[place] != text[start] && text[place] != '\n'; ++place)
    place += text[place] == '\\' ? 1 : 0;
  return place + 1;
}

std::size_t skipRawString(std::string_view text, std::size_t start) {
  const std::size_t open = text.find('(', start);
  std::string close = ")";
  close.append(text.substr(start + 1, open - start - 1)).append("\"");
  const std::size_t end = text.find(close, open);
  return end == std::string_view::npos ? text.size() : end + close.size();
}

std::size_t skipWord(std::string_view text, std::size_t start) {
  const bool isNumber = std::isdigit(static_cast<unsigned char>(text[start])) != 0;
  std::size_t end = start;
  while (end < text.size() && (inWord(text[end]) || (isNumber && text[end] == '\'')))
    ++end;
  const std::string_view word = text.substr(start, end - start);
  const bool isRaw = word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
  return isRaw && text.substr(end).starts_with('"') ? skipRawString(text, end) : end;
}

} // namespace

std::size_t endOfToken(std::string_view text, std::size_t start) {
  if (text[start] == '"' || text[start] == '\'')
    return skipQuoted(text, start);
  return inWord(text[start]) ? skipWord(text, start) : start + 1;
}

// Only a raw string can hold a line that looks like a directive, as programs' OpenCL sources do.
std::string withoutIncludeLines(std::string text) {
  for (std::size_t place = 0; place < text.size();) {
    const std::string_view rest = std::string_view(text).substr(place);
    if (rest[0] == '#' && (place == 0 || text[place - 1] == '\n')) {
      const std::size_t length = std::min(rest.find('\n'), rest.size());
      if (rest.starts_with("#include") || rest.starts_with("#import"))
        text.replace(place, length, length, ' ');
      place += length;
    } else {
      place = endOfToken(text, place);
    }
  }
  return text;
}

std::string withoutAnnotations(std::string text) {
  constexpr std::string_view opening = "__attribute__((annotate(\"hpcm.", closing = ")))";
  for (std::size_t place = 0; (place = text.find(opening, place)) != std::string::npos;) {
    const std::size_t end = text.find(closing, place);
    if (end == std::string::npos)
      break;
    const std::size_t length = end + closing.size() - place;
    text.replace(place, length, length, ' ');
  }
  return text;
}

std::string withClangLambdaAttributes(std::string text) {
  constexpr std::string_view gcc = ") mutable __attribute__((always_inline)) ->";
  constexpr std::string_view clang = ") __attribute__((always_inline)) mutable ->";
  for (std::size_t place = 0; (place = text.find(gcc, place)) != std::string::npos;)
    text.replace(place, gcc.size(), clang);
  return text;
}

} // namespace hpcm::wrapper
