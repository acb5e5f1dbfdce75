// The C++ bindings' windows.
#ifndef HPCM_CXX_WINDOWS_H
#define HPCM_CXX_WINDOWS_H

#include <hpcm/cxx/communicator_kinds.h>
#include <hpcm/cxx/info.h>

namespace HPCM {

class Win : public detail::Handle<HPCM_Win> {
public:
  Win(HPCM_Win handle = HPCM_WIN_NULL) : detail::Handle<HPCM_Win>(handle) {}

  static Win Create(const void *base, Aint size, int unit, const Info &info,
                    const Intracomm &comm) {
    HPCM_CXX_RETURN(HPCM_Win,
                    HPCM_Win_create(const_cast<void *>(base), size, unit, info, comm, &out));
  }
  void Free() { detail::check(HPCM_Win_free(&handle)); }
  Group Get_group() const { HPCM_CXX_RETURN(HPCM_Group, HPCM_Win_get_group(handle, &out)); }
  HPCM_CXX_ATTRIBUTES(Win, HPCM_Win, Win)
  HPCM_CXX_ERRHANDLERS(Win, HPCM_Win)

  void Put(const void *data, int count, const Datatype &type, int rank, Aint place, int farCount,
           const Datatype &farType) const {
    detail::check(HPCM_Put(data, count, type, rank, place, farCount, farType, handle));
  }
  void Get(void *data, int count, const Datatype &type, int rank, Aint place, int farCount,
           const Datatype &farType) const {
    detail::check(HPCM_Get(data, count, type, rank, place, farCount, farType, handle));
  }
  void Accumulate(const void *data, int count, const Datatype &type, int rank, Aint place,
                  int farCount, const Datatype &farType, const Op &op) const {
    detail::check(HPCM_Accumulate(data, count, type, rank, place, farCount, farType, op, handle));
  }

  void Fence(int modes) const { detail::check(HPCM_Win_fence(modes, handle)); }
  void Post(const Group &group, int modes) const {
    detail::check(HPCM_Win_post(group, modes, handle));
  }
  void Start(const Group &group, int modes) const {
    detail::check(HPCM_Win_start(group, modes, handle));
  }
  void Complete() const { detail::check(HPCM_Win_complete(handle)); }
  void Wait() const { detail::check(HPCM_Win_wait(handle)); }
  bool Test() const { HPCM_CXX_RETURN(int, HPCM_Win_test(handle, &out)); }
  void Lock(int kind, int rank, int modes) const {
    detail::check(HPCM_Win_lock(kind, rank, modes, handle));
  }
  void Unlock(int rank) const { detail::check(HPCM_Win_unlock(rank, handle)); }
};

} // namespace HPCM

#endif
