// Names for the addresses of code and constants, which hold in another run or another build.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hpcm::checkpoint::memory {

struct Symbol {
  /// The source of one that is local to it; otherwise empty.
  std::string file;
  std::string name;
  std::size_t offset;
};

/// Only one whose name is its own alone.
std::optional<Symbol> symbolAt(const void *pointer);
/// Null if there is none.
void *addressOf(const Symbol &symbol);

/// Whether the bytes lie in the program or one of its libraries.
bool isInModule(const void *pointer, std::size_t size);
/// Whether it lies in the program's own file, or in any code.
bool isInProgramOrCode(const void *pointer);
/// The text there, if it cannot be written.
std::optional<std::string_view> constantTextAt(const void *pointer);
/// The program's own copy of the text if it has one, and else a new one.
const char *constantFor(const std::string &text);

} // namespace hpcm::checkpoint::memory
