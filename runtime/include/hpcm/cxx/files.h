// The C++ bindings' files.
#ifndef HPCM_CXX_FILES_H
#define HPCM_CXX_FILES_H

#include <hpcm/cxx/communicator_kinds.h>
#include <hpcm/cxx/info.h>

#include <stdio.h>

namespace HPCM {

// The ways to read, or to write.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define HPCM_CXX_ACCESSES(Verb, verb, Pointer)                                                     \
  void Verb##_at(Offset offset, Pointer data, int count, const Datatype &type,                     \
                 StatusOut status = StatusOut()) {                                                 \
    detail::check(HPCM_File_##verb##_at(handle, offset, data, count, type, status));               \
  }                                                                                                \
  void Verb##_at_all(Offset offset, Pointer data, int count, const Datatype &type,                 \
                     StatusOut status = StatusOut()) {                                             \
    detail::check(HPCM_File_##verb##_at_all(handle, offset, data, count, type, status));           \
  }                                                                                                \
  void Verb(Pointer data, int count, const Datatype &type, StatusOut status = StatusOut()) {       \
    detail::check(HPCM_File_##verb(handle, data, count, type, status));                            \
  }                                                                                                \
  void Verb##_all(Pointer data, int count, const Datatype &type, StatusOut status = StatusOut()) { \
    detail::check(HPCM_File_##verb##_all(handle, data, count, type, status));                      \
  }                                                                                                \
  void Verb##_shared(Pointer data, int count, const Datatype &type,                                \
                     StatusOut status = StatusOut()) {                                             \
    detail::check(HPCM_File_##verb##_shared(handle, data, count, type, status));                   \
  }                                                                                                \
  void Verb##_ordered(Pointer data, int count, const Datatype &type,                               \
                      StatusOut status = StatusOut()) {                                            \
    detail::check(HPCM_File_##verb##_ordered(handle, data, count, type, status));                  \
  }                                                                                                \
  Request I##verb##_at(Offset offset, Pointer data, int count, const Datatype &type) {             \
    HPCM_CXX_RETURN(HPCM_Request,                                                                  \
                    HPCM_File_i##verb##_at(handle, offset, data, count, type, &out));              \
  }                                                                                                \
  Request I##verb(Pointer data, int count, const Datatype &type) {                                 \
    HPCM_CXX_RETURN(HPCM_Request, HPCM_File_i##verb(handle, data, count, type, &out));             \
  }                                                                                                \
  Request I##verb##_shared(Pointer data, int count, const Datatype &type) {                        \
    HPCM_CXX_RETURN(HPCM_Request, HPCM_File_i##verb##_shared(handle, data, count, type, &out));    \
  }                                                                                                \
  void Verb##_at_all_begin(Offset offset, Pointer data, int count, const Datatype &type) {         \
    detail::check(HPCM_File_##verb##_at_all_begin(handle, offset, data, count, type));             \
  }                                                                                                \
  void Verb##_all_begin(Pointer data, int count, const Datatype &type) {                           \
    detail::check(HPCM_File_##verb##_all_begin(handle, data, count, type));                        \
  }                                                                                                \
  void Verb##_ordered_begin(Pointer data, int count, const Datatype &type) {                       \
    detail::check(HPCM_File_##verb##_ordered_begin(handle, data, count, type));                    \
  }                                                                                                \
  void Verb##_at_all_end(Pointer data, StatusOut status = StatusOut()) {                           \
    detail::check(HPCM_File_##verb##_at_all_end(handle, data, status));                            \
  }                                                                                                \
  void Verb##_all_end(Pointer data, StatusOut status = StatusOut()) {                              \
    detail::check(HPCM_File_##verb##_all_end(handle, data, status));                               \
  }                                                                                                \
  void Verb##_ordered_end(Pointer data, StatusOut status = StatusOut()) {                          \
    detail::check(HPCM_File_##verb##_ordered_end(handle, data, status));                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

class File : public detail::Handle<HPCM_File> {
  typedef detail::StatusOut StatusOut;

public:
  File(HPCM_File handle = HPCM_FILE_NULL) : detail::Handle<HPCM_File>(handle) {}

  static File Open(const Intracomm &comm, const char *name, int modes, const Info &info) {
    HPCM_CXX_RETURN(HPCM_File, HPCM_File_open(comm, name, modes, info, &out));
  }
  static void Delete(const char *name, const Info &info) {
    detail::check(HPCM_File_delete(name, info));
  }
  void Close() { detail::check(HPCM_File_close(&handle)); }
  void Sync() { detail::check(HPCM_File_sync(handle)); }
  void Preallocate(Offset size) { detail::check(HPCM_File_preallocate(handle, size)); }
  void Set_size(Offset size) { detail::check(HPCM_File_set_size(handle, size)); }
  Offset Get_size() const { HPCM_CXX_RETURN(Offset, HPCM_File_get_size(handle, &out)); }
  Group Get_group() const { HPCM_CXX_RETURN(HPCM_Group, HPCM_File_get_group(handle, &out)); }
  int Get_amode() const { HPCM_CXX_RETURN(int, HPCM_File_get_amode(handle, &out)); }
  void Set_info(const Info &info) { detail::check(HPCM_File_set_info(handle, info)); }
  Info Get_info() const { HPCM_CXX_RETURN(HPCM_Info, HPCM_File_get_info(handle, &out)); }
  void Set_atomicity(bool atomic) { detail::check(HPCM_File_set_atomicity(handle, atomic)); }
  bool Get_atomicity() const { HPCM_CXX_RETURN(int, HPCM_File_get_atomicity(handle, &out)); }
  HPCM_CXX_ERRHANDLERS(File, HPCM_File)

  void Set_view(Offset start, const Datatype &element, const Datatype &tile, const char *form,
                const Info &info) {
    detail::check(HPCM_File_set_view(handle, start, element, tile, form, info));
  }
  void Get_view(Offset &start, Datatype &element, Datatype &tile, char *form) const {
    detail::check(HPCM_File_get_view(handle, &start, reinterpret_cast<HPCM_Datatype *>(&element),
                                     reinterpret_cast<HPCM_Datatype *>(&tile), form));
  }
  Aint Get_type_extent(const Datatype &type) const {
    HPCM_CXX_RETURN(Aint, HPCM_File_get_type_extent(handle, type, &out));
  }
  void Seek(Offset offset, int whence) {
    detail::check(HPCM_File_seek(handle, offset, ours(whence)));
  }
  void Seek_shared(Offset offset, int whence) {
    detail::check(HPCM_File_seek_shared(handle, offset, ours(whence)));
  }
  Offset Get_position() const { HPCM_CXX_RETURN(Offset, HPCM_File_get_position(handle, &out)); }
  Offset Get_position_shared() const {
    HPCM_CXX_RETURN(Offset, HPCM_File_get_position_shared(handle, &out));
  }
  Offset Get_byte_offset(Offset offset) const {
    HPCM_CXX_RETURN(Offset, HPCM_File_get_byte_offset(handle, offset, &out));
  }

  HPCM_CXX_ACCESSES(Read, read, void *)
  HPCM_CXX_ACCESSES(Write, write, const void *)

private:
  // Programs pass the C library's values as well as MPI's.
  static int ours(int whence) {
    if (whence == SEEK_SET)
      return HPCM_SEEK_SET;
    if (whence == SEEK_CUR)
      return HPCM_SEEK_CUR;
    return whence == SEEK_END ? HPCM_SEEK_END : whence;
  }
};

#undef HPCM_CXX_ACCESSES

} // namespace HPCM

#endif
