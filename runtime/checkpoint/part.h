// One rank's part of a checkpoint: named sections of bytes, each written and read in order.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace hpcm::checkpoint {

/// Why a state cannot be saved or resumed. Its text is for the user, and names what is at fault.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Any member may throw a Refusal.
class Writer {
public:
  /// The bytes are free again on return. Long ones are not copied.
  virtual void bytes(const void *data, std::size_t size) = 0;
  /// In LEB128.
  void number(std::uint64_t value) {
    unsigned char encoded[10];
    std::size_t size = 0;
    for (; value >= 0x80; value >>= 7)
      encoded[size++] = static_cast<unsigned char>(value | 0x80);
    encoded[size++] = static_cast<unsigned char>(value);
    bytes(encoded, size);
  }
  void text(std::string_view value) {
    number(value.size());
    bytes(value.data(), value.size());
  }

protected:
  ~Writer() = default;
};

/// Any member throws a Refusal if the section has too little left.
class Reader {
public:
  virtual void bytes(void *data, std::size_t size) = 0;
  virtual std::uint64_t left() const = 0;
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      unsigned char next = 0;
      bytes(&next, 1);
      value |= std::uint64_t{next & 0x7fU} << shift;
      if (next < 0x80)
        return value;
    }
    throw Refusal("the checkpoint holds a malformed number");
  }
  /// An index into something of `size` elements.
  std::uint64_t numberBelow(std::uint64_t size) {
    const std::uint64_t value = number();
    if (value >= size)
      throw Refusal("the checkpoint holds a number that is out of range");
    return value;
  }
  /// How many items follow, each of a byte or more.
  std::uint64_t count() { return numberBelow(left()); }
  std::string text() {
    std::string value(count(), '\0');
    bytes(value.data(), value.size());
    return value;
  }

protected:
  ~Reader() = default;
};

/// Keeps one kind of a rank's state, in a section of its own. Any member may throw a Refusal.
class Keeper {
public:
  /// Of its section. It is part of the format.
  virtual std::string_view name() const = 0;
  /// The set-up is over: the program is at the top of its first iteration. This happens in every
  /// run, and again each time that the program comes to the loop anew.
  virtual void enter() {}
  /// At the top of an iteration. All that the section refers to must be durable on return.
  virtual void save(Writer &section) = 0;
  /// After `enter`: whether this set-up fits the checkpoint. It changes nothing outside the
  /// process.
  virtual void check(Reader &section) {}
  /// Once all ranks have passed their checks. The section is read from its start again.
  virtual void restore(Reader &section) = 0;

protected:
  ~Keeper() = default;
};

} // namespace hpcm::checkpoint
