// The calls that make and destroy streams and events, which keep the record of them.
#include "device/shared/errors.h"
#include "device/shared/handles.h"

using namespace hpcm::device;

hpcmError_t hpcmStreamCreateWithPriority(hpcmStream_t *stream, unsigned flags, int priority) {
  return checked([&] {
    const hpcmError_t error = backend::streamCreateWithPriority(stream, flags, priority);
    if (error == hpcmSuccess)
      recordHandle({*stream, Handle::Kind::stream, flags, priority});
    return error;
  });
}

hpcmError_t hpcmStreamCreate(hpcmStream_t *stream) {
  return hpcmStreamCreateWithPriority(stream, hpcmStreamDefault, 0);
}

hpcmError_t hpcmStreamCreateWithFlags(hpcmStream_t *stream, unsigned flags) {
  return hpcmStreamCreateWithPriority(stream, flags, 0);
}

// The record forgets a handle first, since another thread may be given it as soon as it is free.
hpcmError_t hpcmStreamDestroy(hpcmStream_t stream) {
  return checked([&] {
    forgetHandle(stream, Handle::Kind::stream);
    return backend::streamDestroy(stream);
  });
}

hpcmError_t hpcmEventCreateWithFlags(hpcmEvent_t *event, unsigned flags) {
  return checked([&] {
    const hpcmError_t error = backend::eventCreateWithFlags(event, flags);
    if (error == hpcmSuccess)
      recordHandle({*event, Handle::Kind::event, flags});
    return error;
  });
}

hpcmError_t hpcmEventCreate(hpcmEvent_t *event) {
  return hpcmEventCreateWithFlags(event, hpcmEventDefault);
}

hpcmError_t hpcmEventDestroy(hpcmEvent_t event) {
  return checked([&] {
    forgetHandle(event, Handle::Kind::event);
    return backend::eventDestroy(event);
  });
}
