// Writers and readers of bytes in memory, and the frame that every file of the format has.
#pragma once

#include "checkpoint/part.h"

#include <cstring>

namespace hpcm::checkpoint {

inline constexpr std::uint32_t formatVersion = 1;
/// A file starts with 8 letters and a version, and ends with the checksum of all before.
inline constexpr std::size_t headerSize = 12, checksumSize = 8;

/// The file is sound, but a later release wrote it.
struct NewerFormat : Refusal {
  explicit NewerFormat(std::uint64_t version)
      : Refusal("it has format version " + std::to_string(version) +
                ", and this release reads only version " + std::to_string(formatVersion)) {}
};

class StringWriter final : public Writer {
public:
  void bytes(const void *data, std::size_t size) override {
    written.append(static_cast<const char *>(data), size);
  }
  /// With the lowest byte first.
  void fixed(std::uint64_t value, std::size_t size = 8) {
    for (; size > 0; --size, value >>= 8)
      written += static_cast<char>(value);
  }

  std::string written;
};

class StringReader final : public Reader {
public:
  explicit StringReader(std::string_view source) : rest(source) {}

  void bytes(void *data, std::size_t size) override {
    if (size > rest.size())
      throw Refusal("it ends too soon");
    rest.remove_prefix(rest.copy(static_cast<char *>(data), size));
  }
  std::uint64_t left() const override { return rest.size(); }
  std::uint64_t fixed(std::size_t size = 8) {
    unsigned char encoded[8] = {};
    bytes(encoded, size);
    std::uint64_t value = 0;
    while (size > 0)
      value = value << 8 | encoded[--size];
    return value;
  }

private:
  std::string_view rest;
};

std::uint64_t checksumOf(std::string_view bytes);
std::string headerFor(std::string_view magic);
/// Throws a Refusal unless `header` is that of this version.
void checkHeader(std::string_view header, std::string_view magic);

/// A whole file around `body`.
std::string seal(std::string_view magic, std::string_view body);
/// The body of such a file. Throws a Refusal.
std::string_view unseal(std::string_view magic, std::string_view file);

} // namespace hpcm::checkpoint
