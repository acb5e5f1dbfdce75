#include "hpcm/Simulation/Messaging.h"

namespace hpcm::simulation {
namespace {

using enum Datatype::Kind;

struct Row {
  Datatype::Kind kind;
  int64_t bytes;
  std::vector<llvm::StringRef> names;
};

/// On the usual 64-bit targets. A pair's size includes its padding.
const Row rows[] = {
    {Bytes, 1, {"BYTE", "PACKED"}},
    {Character, 1, {"CHAR", "SIGNED_CHAR", "UNSIGNED_CHAR", "INT8_T", "UINT8_T", "CHARACTER"}},
    {Signed, 2, {"SHORT", "INT16_T"}},
    {Signed, 4, {"INT", "INT32_T", "INTEGER", "INTEGER4", "WCHAR"}},
    {Signed,
     8,
     {"LONG", "LONG_LONG", "LONG_LONG_INT", "INT64_T", "INTEGER8", "AINT", "OFFSET", "COUNT"}},
    {Unsigned, 2, {"UNSIGNED_SHORT", "UINT16_T"}},
    {Unsigned, 4, {"UNSIGNED", "UINT32_T"}},
    {Unsigned, 8, {"UNSIGNED_LONG", "UNSIGNED_LONG_LONG", "UINT64_T"}},
    {Floating, 4, {"FLOAT", "REAL", "REAL4"}},
    {Floating, 8, {"DOUBLE", "DOUBLE_PRECISION", "REAL8"}},
    {Floating, sizeof(long double), {"LONG_DOUBLE"}},
    {Boolean, 1, {"C_BOOL", "CXX_BOOL"}},
    {Complex, 8, {"C_COMPLEX", "C_FLOAT_COMPLEX", "CXX_FLOAT_COMPLEX", "COMPLEX", "COMPLEX8"}},
    {Complex, 16, {"C_DOUBLE_COMPLEX", "CXX_DOUBLE_COMPLEX", "DOUBLE_COMPLEX", "COMPLEX16"}},
    {Pair, 8, {"FLOAT_INT", "2INT", "SHORT_INT", "2INTEGER", "2REAL"}},
    {Pair, 16, {"DOUBLE_INT", "LONG_INT", "2DOUBLE_PRECISION"}},
};

} // namespace

std::optional<Datatype> findBasicDatatype(const api::Name *constant) {
  llvm::StringRef name = constant ? constant->legacy : "";
  if (name.consume_front("MPI_"))
    for (const Row &row : rows)
      if (llvm::is_contained(row.names, name))
        return Datatype{constant, row.kind, row.bytes};
  return std::nullopt;
}

std::optional<int64_t> Buffer::bytes() const {
  if (!datatype || !count.isInteger() || count.number < 0)
    return std::nullopt;
  return int64_t(
      std::min<uint64_t>(llvm::SaturatingMultiply<uint64_t>(
                             count.number * parts, datatype->extent * datatype->basicBytes),
                         INT64_MAX / 2));
}

Signature Buffer::signature() const {
  if (!datatype)
    return {};
  return {datatype->basic, count.isInteger() && count.number >= 0
                               ? std::optional(count.number * datatype->count)
                               : std::nullopt};
}

} // namespace hpcm::simulation
