// The short forms of calls that back ends have only in their long form.
#include <hpcm/cuda.h>

hpcmError_t hpcmStreamCreate(hpcmStream_t *stream) {
  return hpcmStreamCreateWithPriority(stream, hpcmStreamDefault, 0);
}

hpcmError_t hpcmStreamCreateWithFlags(hpcmStream_t *stream, unsigned flags) {
  return hpcmStreamCreateWithPriority(stream, flags, 0);
}

hpcmError_t hpcmEventCreate(hpcmEvent_t *event) {
  return hpcmEventCreateWithFlags(event, hpcmEventDefault);
}
