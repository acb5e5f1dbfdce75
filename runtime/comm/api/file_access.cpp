// Reading and writing files. Every form has moved its data by the time that it returns.
#include "comm/api/file_entry.h"

#include <numeric>

using namespace hpcm::comm;

namespace {

enum class Pointer { Explicit, Individual, Shared };

struct Arguments {
  Buffer checked(const File &file) const {
    Buffer data = Buffer::fromArguments(start, count, type);
    file.checkAccess(flow, data);
    if (pointer != Pointer::Shared)
      forbidSequential(file);
    return data;
  }

  Flow flow;
  const void *start;
  int count;
  HPCM_Datatype type;
  Pointer pointer;
  HPCM_Offset offset = 0;
};

HPCM_Status statusFor(std::size_t bytes) {
  HPCM_Status status = emptyStatus;
  status.hpcm_bytes = bytes;
  return status;
}

std::size_t moveAlone(File &file, const Arguments &arguments) {
  const Buffer data = arguments.checked(file);
  const HPCM_Offset length = file.view().positionsIn(data.size());
  HPCM_Offset position = arguments.offset;
  if (arguments.pointer == Pointer::Shared) {
    position = file.changeSharedPointer(HPCM_SUM, length);
  } else if (arguments.pointer == Pointer::Individual) {
    position = file.pointer;
    // If this wraps around, the access is refused, and so is any that follows.
    __builtin_add_overflow(position, length, &file.pointer);
  }
  return file.access(arguments.flow, position, data);
}

/// Gives the ranks consecutive places at the shared pointer, and returns this one's.
HPCM_Offset placeInOrder(File &file, const Arguments &arguments) {
  HPCM_Offset length = 0;
  together(*file.comm, [&] { length = file.view().positionsIn(arguments.checked(file).size()); });
  const std::vector<HPCM_Offset> lengths = gatherFromAll(Team(*file.comm), length);
  HPCM_Offset first = 0;
  if (file.comm->rank == 0)
    first = file.changeSharedPointer(HPCM_SUM, std::reduce(lengths.begin(), lengths.end()));
  run(broadcast(Team(*file.comm), Buffer::ofBytes(&first, sizeof first), 0));
  return std::reduce(lengths.begin(), lengths.begin() + file.comm->rank, first);
}

std::size_t moveTogether(File &file, const Arguments &arguments) {
  if (file.begun)
    fail(HPCM_ERR_IO, "a split collective on this file has not been ended");
  const bool ordered = arguments.pointer == Pointer::Shared;
  const HPCM_Offset place = ordered ? placeInOrder(file, arguments) : 0;
  std::size_t moved = 0;
  together(*file.comm, [&] {
    moved = ordered ? file.access(arguments.flow, place, arguments.checked(file))
                    : moveAlone(file, arguments);
  });
  return moved;
}

int alone(const char *function, HPCM_File handle, const Arguments &arguments, HPCM_Status *status) {
  report(emptyStatus, status);
  return callOnFile(function, handle,
                    [&](File &file) { report(statusFor(moveAlone(file, arguments)), status); });
}

int collectively(const char *function, HPCM_File handle, const Arguments &arguments,
                 HPCM_Status *status) {
  report(emptyStatus, status);
  return callOnFile(function, handle,
                    [&](File &file) { report(statusFor(moveTogether(file, arguments)), status); });
}

int withRequest(const char *function, HPCM_File handle, const Arguments &arguments,
                HPCM_Request *out) {
  return callOnFile(function, handle, [&](File &file) {
    required(out, "request") = HPCM_REQUEST_NULL;
    const Ref<Request> request(new Request(*file.comm));
    Operation &operation = request->startPlain();
    operation.status = statusFor(moveAlone(file, arguments));
    operation.finish();
    *out = requests.add(request);
  });
}

int beginSplit(const char *function, HPCM_File handle, const Arguments &arguments) {
  return callOnFile(function, handle,
                    [&](File &file) { file.begun = moveTogether(file, arguments); });
}

int endSplit(const char *function, HPCM_File handle, HPCM_Status *status) {
  report(emptyStatus, status);
  return callOnFile(function, handle, [&](File &file) {
    if (!file.begun)
      fail(HPCM_ERR_IO, "no split collective on this file has begun");
    report(statusFor(*std::exchange(file.begun, std::nullopt)), status);
  });
}

} // namespace

int HPCM_File_read_at(HPCM_File fh, HPCM_Offset offset, void *buf, int count,
                      HPCM_Datatype datatype, HPCM_Status *status) {
  return alone(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Explicit, offset}, status);
}

int HPCM_File_iread_at(HPCM_File fh, HPCM_Offset offset, void *buf, int count,
                       HPCM_Datatype datatype, HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Explicit, offset},
                     request);
}

int HPCM_File_read_at_all(HPCM_File fh, HPCM_Offset offset, void *buf, int count,
                          HPCM_Datatype datatype, HPCM_Status *status) {
  return collectively(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Explicit, offset},
                      status);
}

int HPCM_File_iread_at_all(HPCM_File fh, HPCM_Offset offset, void *buf, int count,
                           HPCM_Datatype datatype, HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Explicit, offset},
                     request);
}

int HPCM_File_read_at_all_begin(HPCM_File fh, HPCM_Offset offset, void *buf, int count,
                                HPCM_Datatype datatype) {
  return beginSplit(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Explicit, offset});
}

int HPCM_File_read_at_all_end(HPCM_File fh, void *, HPCM_Status *status) {
  return endSplit(__func__, fh, status);
}

int HPCM_File_read(HPCM_File fh, void *buf, int count, HPCM_Datatype datatype,
                   HPCM_Status *status) {
  return alone(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Individual}, status);
}

int HPCM_File_iread(HPCM_File fh, void *buf, int count, HPCM_Datatype datatype,
                    HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Individual},
                     request);
}

int HPCM_File_read_all(HPCM_File fh, void *buf, int count, HPCM_Datatype datatype,
                       HPCM_Status *status) {
  return collectively(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Individual},
                      status);
}

int HPCM_File_iread_all(HPCM_File fh, void *buf, int count, HPCM_Datatype datatype,
                        HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Individual},
                     request);
}

int HPCM_File_read_all_begin(HPCM_File fh, void *buf, int count, HPCM_Datatype datatype) {
  return beginSplit(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Individual});
}

int HPCM_File_read_all_end(HPCM_File fh, void *, HPCM_Status *status) {
  return endSplit(__func__, fh, status);
}

int HPCM_File_read_shared(HPCM_File fh, void *buf, int count, HPCM_Datatype datatype,
                          HPCM_Status *status) {
  return alone(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Shared}, status);
}

int HPCM_File_iread_shared(HPCM_File fh, void *buf, int count, HPCM_Datatype datatype,
                           HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Shared}, request);
}

int HPCM_File_read_ordered(HPCM_File fh, void *buf, int count, HPCM_Datatype datatype,
                           HPCM_Status *status) {
  return collectively(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Shared}, status);
}

int HPCM_File_read_ordered_begin(HPCM_File fh, void *buf, int count, HPCM_Datatype datatype) {
  return beginSplit(__func__, fh, {Flow::Read, buf, count, datatype, Pointer::Shared});
}

int HPCM_File_read_ordered_end(HPCM_File fh, void *, HPCM_Status *status) {
  return endSplit(__func__, fh, status);
}

int HPCM_File_write_at(HPCM_File fh, HPCM_Offset offset, const void *buf, int count,
                       HPCM_Datatype datatype, HPCM_Status *status) {
  return alone(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Explicit, offset},
               status);
}

int HPCM_File_iwrite_at(HPCM_File fh, HPCM_Offset offset, const void *buf, int count,
                        HPCM_Datatype datatype, HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Explicit, offset},
                     request);
}

int HPCM_File_write_at_all(HPCM_File fh, HPCM_Offset offset, const void *buf, int count,
                           HPCM_Datatype datatype, HPCM_Status *status) {
  return collectively(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Explicit, offset},
                      status);
}

int HPCM_File_iwrite_at_all(HPCM_File fh, HPCM_Offset offset, const void *buf, int count,
                            HPCM_Datatype datatype, HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Explicit, offset},
                     request);
}

int HPCM_File_write_at_all_begin(HPCM_File fh, HPCM_Offset offset, const void *buf, int count,
                                 HPCM_Datatype datatype) {
  return beginSplit(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Explicit, offset});
}

int HPCM_File_write_at_all_end(HPCM_File fh, const void *, HPCM_Status *status) {
  return endSplit(__func__, fh, status);
}

int HPCM_File_write(HPCM_File fh, const void *buf, int count, HPCM_Datatype datatype,
                    HPCM_Status *status) {
  return alone(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Individual}, status);
}

int HPCM_File_iwrite(HPCM_File fh, const void *buf, int count, HPCM_Datatype datatype,
                     HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Individual},
                     request);
}

int HPCM_File_write_all(HPCM_File fh, const void *buf, int count, HPCM_Datatype datatype,
                        HPCM_Status *status) {
  return collectively(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Individual},
                      status);
}

int HPCM_File_iwrite_all(HPCM_File fh, const void *buf, int count, HPCM_Datatype datatype,
                         HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Individual},
                     request);
}

int HPCM_File_write_all_begin(HPCM_File fh, const void *buf, int count, HPCM_Datatype datatype) {
  return beginSplit(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Individual});
}

int HPCM_File_write_all_end(HPCM_File fh, const void *, HPCM_Status *status) {
  return endSplit(__func__, fh, status);
}

int HPCM_File_write_shared(HPCM_File fh, const void *buf, int count, HPCM_Datatype datatype,
                           HPCM_Status *status) {
  return alone(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Shared}, status);
}

int HPCM_File_iwrite_shared(HPCM_File fh, const void *buf, int count, HPCM_Datatype datatype,
                            HPCM_Request *request) {
  return withRequest(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Shared}, request);
}

int HPCM_File_write_ordered(HPCM_File fh, const void *buf, int count, HPCM_Datatype datatype,
                            HPCM_Status *status) {
  return collectively(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Shared}, status);
}

int HPCM_File_write_ordered_begin(HPCM_File fh, const void *buf, int count,
                                  HPCM_Datatype datatype) {
  return beginSplit(__func__, fh, {Flow::Write, buf, count, datatype, Pointer::Shared});
}

int HPCM_File_write_ordered_end(HPCM_File fh, const void *, HPCM_Status *status) {
  return endSplit(__func__, fh, status);
}
