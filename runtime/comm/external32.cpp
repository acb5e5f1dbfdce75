#include "comm/external32.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cstring>

namespace hpcm::comm::external32 {
namespace {

#if LDBL_MANT_DIG == 113
using Quadruple = long double;
#else
using Quadruple = __float128;
#endif

enum class Direction { Out, In };

void copyBigEndian(const void *from, void *to, std::size_t size) {
  auto *bytes = static_cast<std::byte *>(std::memcpy(to, from, size));
  if constexpr (std::endian::native == std::endian::little)
    std::reverse(bytes, bytes + size);
}

template <class Native, class Portable>
void convert(std::byte *native, std::byte *portable, Direction direction) {
  Native value{};
  Portable standard{};
  if (direction == Direction::In) {
    copyBigEndian(portable, &standard, sizeof standard);
    value = static_cast<Native>(standard);
    std::memcpy(native, &value, sizeof value);
    return;
  }
  std::memcpy(&value, native, sizeof value);
  standard = static_cast<Portable>(value); // NOLINT(bugprone-signed-char-misuse)
  if (std::is_integral_v<Native> && static_cast<Native>(standard) != value)
    fail(HPCM_ERR_CONVERSION, "a value does not fit the %zu bytes that external32 gives its type",
         sizeof standard);
  copyBigEndian(&standard, portable, sizeof standard);
}

/// A basic element is one number, or two if it is complex.
struct Numbers {
  int count;
  std::size_t portableSize;
  /// Null if only the order of the bytes differs.
  void (*convert)(std::byte *, std::byte *, Direction) = nullptr;
};

Numbers numbersOf(const Datatype &basic) {
  switch (basic.basis) {
  case HPCM_LONG:
    return {1, 4, convert<long, std::int32_t>};
  case HPCM_UNSIGNED_LONG:
    return {1, 4, convert<unsigned long, std::uint32_t>};
  case HPCM_WCHAR:
    return {1, 2, convert<wchar_t, std::uint16_t>};
  case HPCM_LONG_DOUBLE:
    return {1, 16, convert<long double, Quadruple>};
  case HPCM_C_LONG_DOUBLE_COMPLEX:
  case HPCM_CXX_LONG_DOUBLE_COMPLEX:
    return {2, 16, convert<long double, Quadruple>};
  default:
    // Only a complex number is twice as long as its alignment.
    return {static_cast<int>(basic.size / basic.alignment), basic.alignment};
  }
}

/// Converts `count` elements that have no gaps, and moves both pointers past them.
void convertAll(const Datatype &type, std::size_t count, std::byte *&native, std::byte *&portable,
                Direction direction) {
  if (type.size == 0)
    return;
  if (!type.parts.empty()) {
    for (; count > 0; --count)
      for (const Datatype::Part &part : type.parts)
        convertAll(*part.type, part.count, native, portable, direction);
    return;
  }
  const Numbers numbers = numbersOf(type);
  for (count *= numbers.count; count > 0; --count) {
    if (numbers.convert)
      numbers.convert(native, portable, direction);
    else if (direction == Direction::Out)
      copyBigEndian(native, portable, numbers.portableSize);
    else
      copyBigEndian(portable, native, numbers.portableSize);
    native += type.size / numbers.count;
    portable += numbers.portableSize;
  }
}

} // namespace

std::size_t sizeOf(const Datatype &type) {
  if (type.parts.empty() && type.size != 0)
    return numbersOf(type).count * numbersOf(type).portableSize;
  std::size_t size = 0;
  for (const Datatype::Part &part : type.parts)
    size += part.count * sizeOf(*part.type);
  return size;
}

void pack(const Buffer &data, std::byte *packed) {
  const Bytes gapless = allocateBytes(data.size());
  data.pack(gapless.get());
  std::byte *native = gapless.get();
  convertAll(data.type(), data.count(), native, packed, Direction::Out);
}

void unpack(const std::byte *packed, const Buffer &data) {
  const Bytes gapless = allocateBytes(data.size());
  std::byte *native = gapless.get();
  auto *portable = const_cast<std::byte *>(packed);
  convertAll(data.type(), data.count(), native, portable, Direction::In);
  data.unpack(gapless.get(), data.size());
}

} // namespace hpcm::comm::external32
