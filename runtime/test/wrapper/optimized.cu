// Every form of optimized code, in a program with no messages. It exits with HPCM_Optimizing().
#include <hpcm/optimize.h>

__constant__ int weights[2];

template <class T>
static T twice(T value) {
  HPCM_KEEP(value);
  if (HPCM_Pause())
    return 0;
  return 2 * value;
}

int main() {
  int host[2] = {1, 2}, *device = nullptr;
  hpcmMalloc(&device, sizeof host);
  HPCM_Hoist_begin();
  for (host[0] = 1; host[0] < 3; ++host[0]) {
    hpcmMemcpyToSymbol_hoisted(weights, host, sizeof host);
    hpcmMemcpyToSymbol_hoisted(weights, host + 1, sizeof *host, sizeof *host,
                               hpcmMemcpyHostToDevice);
    hpcmMemcpyAsync_hoisted(device, host, sizeof host, hpcmMemcpyHostToDevice);
    hpcmMemcpy_hoisted(device, host, sizeof host, hpcmMemcpyHostToDevice);
  }
  HPCM_Hoist_end();
  hpcmMemcpyFromSymbol(host, weights, sizeof host);
  hpcmMemcpy_unstaged(HPCM_UNSTAGED_RECV(host, device), device, 0, hpcmMemcpyDeviceToHost);
  hpcmMemcpy_unstaged(HPCM_UNSTAGED_SOURCE(host, device), device, 0, hpcmMemcpyDeviceToHost);
  HPCM_NEW_ARRAY(host);
  hpcmMemcpyAsync_unstaged(device, HPCM_UNSTAGED(host), 0, hpcmMemcpyHostToDevice);
  hpcmMemcpy_unstaged(device, HPCM_UNSTAGED(host), 0, hpcmMemcpyHostToDevice);
  HPCM_Defer_begin();
  HPCM_START(twice(2));
  HPCM_Defer_end();
  HPCM_Complete();
  const bool isRight = HPCM_FINISH(twice(2)) == 4 && host[0] == (HPCM_Optimizing() ? 1 : 2);
  return isRight ? HPCM_Optimizing() : 2;
}

#ifdef UNOPTIMIZED
#include <hpcm/unoptimized.h>
#endif
