// Packing into a buffer of the program's, in the native form or in external32.
#include "comm/api/entry.h"
#include "comm/external32.h"

#include <climits>

using namespace hpcm::comm;

namespace {

/// The part of a packed buffer that a call is to fill or read. Moves `position` past it.
template <class Offset>
Buffer advance(const void *packed, Offset capacity, Offset *position, std::size_t size) {
  Offset &offset = required(position, "position");
  if (capacity < 0)
    fail(HPCM_ERR_COUNT, "the size %ld is negative", long{capacity});
  if (offset < 0 || offset > capacity)
    fail(HPCM_ERR_ARG, "position %ld is outside a buffer of %ld bytes", long{offset},
         long{capacity});
  if (size > static_cast<std::size_t>(capacity - offset))
    fail(HPCM_ERR_TRUNCATE, "the data takes %zu bytes, and the packed buffer has %ld left", size,
         long{capacity - offset});
  Buffer part = Buffer::fromArguments(packed, size != 0 ? 1 : 0, HPCM_BYTE, offset).slice(0, size);
  offset += static_cast<Offset>(size);
  return part;
}

std::size_t externalSize(const char *representation, std::size_t count, const Datatype &type) {
  if (std::string_view(&required(representation, "datarep")) != "external32")
    fail(HPCM_ERR_UNSUPPORTED_DATAREP, "the representation '%s' is not external32", representation);
  return count * external32::sizeOf(type);
}

} // namespace

int HPCM_Pack(const void *inbuf, int incount, HPCM_Datatype datatype, void *outbuf, int outsize,
              int *position, HPCM_Comm comm) {
  return call(__func__, comm, [&] {
    const Buffer data = Buffer::fromArguments(inbuf, incount, datatype);
    advance(outbuf, outsize, position, data.size()).copyFrom(data);
  });
}

int HPCM_Unpack(const void *inbuf, int insize, int *position, void *outbuf, int outcount,
                HPCM_Datatype datatype, HPCM_Comm comm) {
  return call(__func__, comm, [&] {
    const Buffer data = Buffer::fromArguments(outbuf, outcount, datatype);
    data.copyFrom(advance(inbuf, insize, position, data.size()));
  });
}

int HPCM_Pack_size(int incount, HPCM_Datatype datatype, HPCM_Comm comm, int *size) {
  return call(__func__, comm, [&] {
    const std::size_t bytes = checkedCount(incount) * datatypes[datatype].size;
    required(size, "size") = bytes <= INT_MAX ? static_cast<int>(bytes) : HPCM_UNDEFINED;
  });
}

int HPCM_Pack_external(const char datarep[], const void *inbuf, int incount, HPCM_Datatype datatype,
                       void *outbuf, HPCM_Aint outsize, HPCM_Aint *position) {
  return call(__func__, [&] {
    const Buffer data = Buffer::fromArguments(inbuf, incount, datatype);
    const std::size_t size = externalSize(datarep, data.count(), data.type());
    const Bytes portable = allocateBytes(size);
    external32::pack(data, portable.get());
    advance(outbuf, outsize, position, size).unpack(portable.get(), size);
  });
}

int HPCM_Unpack_external(const char datarep[], const void *inbuf, HPCM_Aint insize,
                         HPCM_Aint *position, void *outbuf, int outcount, HPCM_Datatype datatype) {
  return call(__func__, [&] {
    const Buffer data = Buffer::fromArguments(outbuf, outcount, datatype);
    const std::size_t size = externalSize(datarep, data.count(), data.type());
    const Bytes portable = allocateBytes(size);
    advance(inbuf, insize, position, size).pack(portable.get());
    external32::unpack(portable.get(), data);
  });
}

int HPCM_Pack_external_size(const char datarep[], int incount, HPCM_Datatype datatype,
                            HPCM_Aint *size) {
  return call(__func__, [&] {
    required(size, "size") =
        static_cast<HPCM_Aint>(externalSize(datarep, checkedCount(incount), datatypes[datatype]));
  });
}
