// What the functions on files do around their work.
#ifndef HPCM_COMM_API_FILE_ENTRY_H
#define HPCM_COMM_API_FILE_ENTRY_H

#include "comm/api/entry.h"
#include "comm/collective/collective.h"
#include "comm/io/file.h"

#include <cstdio>

namespace hpcm::comm {

/// The handle whose error handler hears of a call on `handle`.
inline HPCM_File errorOwner(HPCM_File handle) {
  const RuntimeLock lock;
  return files.find(handle) ? handle : noFile;
}

/// Runs `body(File &)`. Errors on files are returned by default, and few programs look, so the
/// first on each file is also printed.
template <class Body>
int callOnFile(const char *function, HPCM_File handle, Body body) {
  const HPCM_File owner = errorOwner(handle);
  return call(function, owner, [&] {
    const Ref<File> file(owner == noFile ? &fileDefaults() : &files[owner]);
    try {
      body(files[handle]);
    } catch (const Error &error) {
      if (std::exchange(file->warns, false))
        std::fprintf(stderr, "hpcm: warning: rank %d failed in %s: %s\n", process().rank(),
                     describeCall(function).c_str(), error.what());
      throw;
    }
  });
}

inline void forbidSequential(const File &file) {
  if (file.mode & HPCM_MODE_SEQUENTIAL)
    fail(HPCM_ERR_UNSUPPORTED_OPERATION, "the file was opened with HPCM_MODE_SEQUENTIAL");
}

/// Collective. Fails on all ranks unless they pass the same value.
inline void checkSame(const File &file, HPCM_Offset value, const char *name) {
  for (const HPCM_Offset each : gatherFromAll(Team(*file.comm), value))
    if (each != value)
      fail(HPCM_ERR_NOT_SAME, "%s is %lld here and %lld on another rank", name, value, each);
}

} // namespace hpcm::comm

#endif
