#include "launcher/engines/kubernetes/yaml.h"

#include "launcher/options.h"

#include <array>
#include <bit>
#include <cstdio>
#include <optional>

namespace hpcm::launcher::kubernetes {
namespace {

std::optional<unsigned> takeCharacter(std::string_view &text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const size_t length = first < 0x80 ? 1 : std::countl_one(first);
  if ((first >= 0x80 && length < 2) || length > 4 || length > text.size())
    return std::nullopt;
  unsigned code = length == 1 ? first : first & (0x7fU >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (next >> 6 != 2)
      return std::nullopt;
    code = code << 6 | (next & 0x3fU);
  }
  constexpr std::array<unsigned, 5> least{0, 0, 0x80, 0x800, 0x10000};
  if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
    return std::nullopt;
  text.remove_prefix(length);
  return code;
}

} // namespace

std::string yamlString(std::string_view text) {
  std::string result = "\"";
  for (std::string_view rest = text; !rest.empty();) {
    const std::optional<unsigned> code = takeCharacter(rest);
    if (!code)
      throw LaunchError("a manifest can hold only UTF-8, which '" + std::string(text) + "' is not");
    if (*code == '"' || *code == '\\')
      result += '\\';
    if (*code >= ' ' && *code <= '~') {
      result += static_cast<char>(*code);
      continue;
    }
    std::array<char, 11> escape{};
    std::snprintf(escape.data(), escape.size(), *code > 0xffff ? "\\U%08x" : "\\u%04x", *code);
    result += escape.data();
  }
  return result + '"';
}

std::string yamlBytes(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string result = "\"";
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view three = bytes.substr(start, 3);
    unsigned bits = 0;
    for (size_t index = 0; index < 3; ++index)
      bits = bits << 8 | (index < three.size() ? static_cast<unsigned char>(three[index]) : 0);
    for (size_t index = 0; index < 4; ++index)
      result += index <= three.size() ? digits[bits >> (18 - 6 * index) & 63] : '=';
  }
  return result + '"';
}

} // namespace hpcm::launcher::kubernetes
