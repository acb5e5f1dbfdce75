// A checkpoint saves a host buffer from its own address, so no device memory may stand in for it.
#include "optimize/unstaging.h"

[[gnu::constructor]] static void keepHostBuffers() {
  hpcm::optimize::unstaging::allowsStandIns = false;
}
