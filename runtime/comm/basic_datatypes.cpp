#include "comm/arithmetic.h"
#include "comm/datatype.h"

#include <bit>
#include <cstdint>

namespace hpcm::comm {
namespace {

void define(HPCM_Datatype handle, const char *name, Ref<Datatype> type, Arithmetic arithmetic) {
  // Programs print and compare these, so they are the standard's own.
  type->name = std::string("MPI_") + name;
  type->arithmetic = arithmetic;
  type->basis = handle;
  type->committed = true;
  datatypes.define(handle, std::move(type));
}

template <class T>
constexpr Number numberOf() {
  if constexpr (std::is_integral_v<T>)
    return Number(int(std::is_signed_v<T> ? Number::i8 : Number::u8) +
                  2 * std::countr_zero(sizeof(T)));
  else if constexpr (std::is_same_v<T, float>)
    return Number::f32;
  else
    return std::is_same_v<T, double> ? Number::f64 : Number::none;
}

Ref<Datatype> basic(std::size_t size, std::size_t alignment, Number number = Number::none) {
  Ref<Datatype> type(new Datatype);
  type->number = number;
  type->size = size;
  type->elements = 1;
  type->alignment = alignment;
  type->bounds = type->trueBounds = {0, static_cast<std::ptrdiff_t>(size)};
  type->runs = {{0, size}};
  return type;
}

template <class Value, class Index>
void definePair(HPCM_Datatype handle, const char *name, HPCM_Datatype value, HPCM_Datatype index) {
  using Pair = arithmetic::Located<Value, Index>;
  DatatypeBuilder builder;
  builder.append(datatypes[value], 1).append(datatypes[index], 1, offsetof(Pair, index));
  define(handle, name, builder.pad().finish(), arithmetic::located<Pair>);
}

Ref<Datatype> marker(bool Datatype::*bound) {
  Ref<Datatype> type(new Datatype);
  (*type).*bound = true;
  return type;
}

} // namespace

void defineBasicDatatypes() {
#define BASIC(name, T, family)                                                                     \
  define(HPCM_##name, #name, basic(sizeof(T), alignof(T), numberOf<T>()), arithmetic::family<T>)
  BASIC(CHAR, char, integer);
  BASIC(SIGNED_CHAR, signed char, integer);
  BASIC(UNSIGNED_CHAR, unsigned char, integer);
  BASIC(SHORT, short, integer);
  BASIC(UNSIGNED_SHORT, unsigned short, integer);
  BASIC(INT, int, integer);
  BASIC(UNSIGNED, unsigned, integer);
  BASIC(LONG, long, integer);
  BASIC(UNSIGNED_LONG, unsigned long, integer);
  BASIC(LONG_LONG_INT, long long, integer);
  BASIC(UNSIGNED_LONG_LONG, unsigned long long, integer);
  BASIC(AINT, HPCM_Aint, integer);
  BASIC(OFFSET, HPCM_Offset, integer);
  BASIC(COUNT, HPCM_Count, integer);
  BASIC(INTEGER, int, integer);
  BASIC(INT8_T, std::int8_t, integer);
  BASIC(UINT8_T, std::uint8_t, integer);
  BASIC(INT16_T, std::int16_t, integer);
  BASIC(UINT16_T, std::uint16_t, integer);
  BASIC(INT32_T, std::int32_t, integer);
  BASIC(UINT32_T, std::uint32_t, integer);
  BASIC(INT64_T, std::int64_t, integer);
  BASIC(UINT64_T, std::uint64_t, integer);
  BASIC(INTEGER1, std::int8_t, integer);
  BASIC(INTEGER2, std::int16_t, integer);
  BASIC(INTEGER4, std::int32_t, integer);
  BASIC(INTEGER8, std::int64_t, integer);
  BASIC(FLOAT, float, real);
  BASIC(DOUBLE, double, real);
  BASIC(LONG_DOUBLE, long double, real);
  BASIC(REAL, float, real);
  BASIC(DOUBLE_PRECISION, double, real);
  BASIC(REAL4, float, real);
  BASIC(REAL8, double, real);
  BASIC(C_COMPLEX, std::complex<float>, complex);
  BASIC(C_DOUBLE_COMPLEX, std::complex<double>, complex);
  BASIC(C_LONG_DOUBLE_COMPLEX, std::complex<long double>, complex);
  BASIC(CXX_FLOAT_COMPLEX, std::complex<float>, complex);
  BASIC(CXX_DOUBLE_COMPLEX, std::complex<double>, complex);
  BASIC(CXX_LONG_DOUBLE_COMPLEX, std::complex<long double>, complex);
  BASIC(COMPLEX, std::complex<float>, complex);
  BASIC(DOUBLE_COMPLEX, std::complex<double>, complex);
  BASIC(COMPLEX8, std::complex<float>, complex);
  BASIC(COMPLEX16, std::complex<double>, complex);
  BASIC(C_BOOL, unsigned char, logical);
  BASIC(CXX_BOOL, unsigned char, logical);
  BASIC(LOGICAL, unsigned, logical);
  BASIC(BYTE, unsigned char, bits);
#undef BASIC
  define(HPCM_WCHAR, "WCHAR", basic(sizeof(wchar_t), alignof(wchar_t)), nullptr);
  define(HPCM_CHARACTER, "CHARACTER", basic(1, 1), nullptr);
  define(HPCM_PACKED, "PACKED", basic(1, 1), nullptr);

  definePair<float, int>(HPCM_FLOAT_INT, "FLOAT_INT", HPCM_FLOAT, HPCM_INT);
  definePair<double, int>(HPCM_DOUBLE_INT, "DOUBLE_INT", HPCM_DOUBLE, HPCM_INT);
  definePair<long, int>(HPCM_LONG_INT, "LONG_INT", HPCM_LONG, HPCM_INT);
  definePair<int, int>(HPCM_2INT, "2INT", HPCM_INT, HPCM_INT);
  definePair<short, int>(HPCM_SHORT_INT, "SHORT_INT", HPCM_SHORT, HPCM_INT);
  definePair<long double, int>(HPCM_LONG_DOUBLE_INT, "LONG_DOUBLE_INT", HPCM_LONG_DOUBLE, HPCM_INT);
  definePair<int, int>(HPCM_2INTEGER, "2INTEGER", HPCM_INTEGER, HPCM_INTEGER);
  definePair<float, float>(HPCM_2REAL, "2REAL", HPCM_REAL, HPCM_REAL);
  definePair<double, double>(HPCM_2DOUBLE_PRECISION, "2DOUBLE_PRECISION", HPCM_DOUBLE, HPCM_DOUBLE);

  define(HPCM_LB, "LB", marker(&Datatype::fixedLower), nullptr);
  define(HPCM_UB, "UB", marker(&Datatype::fixedUpper), nullptr);
}

} // namespace hpcm::comm
