#include "comm/api/entry.h"
#include "comm/clock.h"
#include "optimize/window.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>

using namespace hpcm::comm;

int HPCM_Init(int *, char ***) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD, [] { initialize(HPCM_THREAD_SINGLE); });
}

int HPCM_Init_thread(int *, char ***, int required, int *provided) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD, [&] {
    initialize(std::clamp(required, HPCM_THREAD_SINGLE, HPCM_THREAD_MULTIPLE));
    if (provided)
      *provided = process().threadLevel;
  });
}

int HPCM_Finalize() {
  hpcm::optimize::finishAll();
  return call(__func__, finalize);
}

int HPCM_Initialized(int *flag) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD,
                        [&] { required(flag, "flag") = stage != Stage::Unstarted; });
}

int HPCM_Finalized(int *flag) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD,
                        [&] { required(flag, "flag") = stage == Stage::Finished; });
}

int HPCM_Abort(HPCM_Comm, int errorcode) {
  abortJob(errorcode,
           "called " + describeCall(__func__) + " with code " + std::to_string(errorcode));
}

int HPCM_Query_thread(int *provided) {
  return call(__func__, [&] { required(provided, "provided") = process().threadLevel; });
}

int HPCM_Is_thread_main(int *flag) {
  return call(__func__, [&] {
    required(flag, "flag") = pthread_equal(pthread_self(), process().mainThread) != 0;
  });
}

double HPCM_Wtime() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec) +
         clockShift.load(std::memory_order_relaxed);
}

double HPCM_Wtick() {
  timespec step{};
  clock_getres(CLOCK_MONOTONIC, &step);
  return static_cast<double>(step.tv_sec) + 1e-9 * static_cast<double>(step.tv_nsec);
}

int HPCM_Get_processor_name(char *name, int *resultlen) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD, [&] {
    giveString(hpcm::bootstrap::hostName(), HPCM_MAX_PROCESSOR_NAME, name, resultlen);
  });
}

int HPCM_Get_version(int *version, int *subversion) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD, [&] {
    required(version, "version") = HPCM_VERSION;
    required(subversion, "subversion") = HPCM_SUBVERSION;
  });
}

int HPCM_Get_library_version(char *version, int *resultlen) {
  return callAtAnyStage(__func__, HPCM_COMM_WORLD, [&] {
    giveString("hpc-migrate " HPCM_RELEASE " over UCX", HPCM_MAX_LIBRARY_VERSION_STRING, version,
               resultlen);
  });
}

int HPCM_Alloc_mem(HPCM_Aint size, HPCM_Info, void *baseptr) {
  return call(__func__, [&] {
    void *&memory = required(static_cast<void **>(baseptr), "baseptr");
    if (size < 0)
      fail(HPCM_ERR_ARG, "the size %ld is negative", size);
    constexpr std::size_t cacheLine = 64;
    if (posix_memalign(&memory, cacheLine, size) != 0)
      fail(HPCM_ERR_NO_MEM, "cannot allocate %ld bytes", size);
  });
}

int HPCM_Free_mem(void *base) {
  return call(__func__, [&] { std::free(base); });
}

// On the cpu device all memory is the host's; on a GPU, Buffer stages it.
int HPCMX_Query_cuda_support() { return 1; }

int HPCM_Pcontrol(int, ...) { return HPCM_SUCCESS; }
