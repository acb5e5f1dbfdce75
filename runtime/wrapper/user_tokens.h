#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hpcm::wrapper {

/// A word, a literal, one other character, or a whole `#pragma` line. It points into its text.
struct Token {
  std::string_view text;
  /// As the line markers give them; the file has its quotes.
  std::string_view file;
  unsigned line = 0;
};
using Tokens = std::span<const Token>;

/// The tokens of preprocessed text that no system header holds.
std::vector<Token> userTokens(std::string_view text);

/// The files of preprocessed text that are not system headers.
std::set<std::string> userFiles(std::string_view text);

/// The index of the bracket that closes the one at `open`; the last index if none does.
std::size_t closingBracket(Tokens tokens, std::size_t open);

/// A line marker after which text continues at the token's place.
std::string markerFor(const Token &token);

/// The tokens as preprocessed text, at their places.
std::string spell(Tokens tokens);

} // namespace hpcm::wrapper
