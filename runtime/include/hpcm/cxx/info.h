// The C++ bindings' info objects, and the allocation that takes one.
#ifndef HPCM_CXX_INFO_H
#define HPCM_CXX_INFO_H

#include <hpcm/cxx/environment.h>

namespace HPCM {

class Info : public detail::Handle<HPCM_Info> {
public:
  Info(HPCM_Info handle = HPCM_INFO_NULL) : detail::Handle<HPCM_Info>(handle) {}

  static Info Create() { HPCM_CXX_RETURN(HPCM_Info, HPCM_Info_create(&out)); }
  Info Dup() const { HPCM_CXX_RETURN(HPCM_Info, HPCM_Info_dup(handle, &out)); }
  void Free() { detail::check(HPCM_Info_free(&handle)); }
  void Set(const char *key, const char *value) { detail::check(HPCM_Info_set(handle, key, value)); }
  void Delete(const char *key) { detail::check(HPCM_Info_delete(handle, key)); }
  bool Get(const char *key, int most, char *value) const {
    HPCM_CXX_RETURN(int, HPCM_Info_get(handle, key, most, value, &out));
  }
  bool Get_valuelen(const char *key, int &length) const {
    HPCM_CXX_RETURN(int, HPCM_Info_get_valuelen(handle, key, &length, &out));
  }
  int Get_nkeys() const { HPCM_CXX_RETURN(int, HPCM_Info_get_nkeys(handle, &out)); }
  void Get_nthkey(int index, char *key) const {
    detail::check(HPCM_Info_get_nthkey(handle, index, key));
  }
};

inline void *Alloc_mem(Aint size, const Info &info) {
  void *memory = NULL;
  detail::check(HPCM_Alloc_mem(size, info, static_cast<void *>(&memory)));
  return memory;
}
inline void Free_mem(void *memory) { detail::check(HPCM_Free_mem(memory)); }

} // namespace HPCM

#endif
