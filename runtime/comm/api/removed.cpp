// MPI-1 names that later standards replaced, and that old programs still use.
#include "comm/api/entry.h"

using namespace hpcm::comm;

int HPCM_Errhandler_create(HPCM_Comm_errhandler_function *function, HPCM_Errhandler *errhandler) {
  return HPCM_Comm_create_errhandler(function, errhandler);
}

int HPCM_Errhandler_set(HPCM_Comm comm, HPCM_Errhandler errhandler) {
  return HPCM_Comm_set_errhandler(comm, errhandler);
}

int HPCM_Errhandler_get(HPCM_Comm comm, HPCM_Errhandler *errhandler) {
  return HPCM_Comm_get_errhandler(comm, errhandler);
}

int HPCM_Keyval_create(HPCM_Comm_copy_attr_function *copy_fn,
                       HPCM_Comm_delete_attr_function *delete_fn, int *keyval, void *extra_state) {
  return HPCM_Comm_create_keyval(copy_fn, delete_fn, keyval, extra_state);
}

int HPCM_Keyval_free(int *keyval) { return HPCM_Comm_free_keyval(keyval); }

int HPCM_Attr_put(HPCM_Comm comm, int keyval, void *attribute_val) {
  return HPCM_Comm_set_attr(comm, keyval, attribute_val);
}

int HPCM_Attr_get(HPCM_Comm comm, int keyval, void *attribute_val, int *flag) {
  return HPCM_Comm_get_attr(comm, keyval, attribute_val, flag);
}

int HPCM_Attr_delete(HPCM_Comm comm, int keyval) { return HPCM_Comm_delete_attr(comm, keyval); }

int HPCM_Address(const void *location, HPCM_Aint *address) {
  return HPCM_Get_address(location, address);
}

int HPCM_Type_hvector(int count, int blocklength, HPCM_Aint stride, HPCM_Datatype oldtype,
                      HPCM_Datatype *newtype) {
  return HPCM_Type_create_hvector(count, blocklength, stride, oldtype, newtype);
}

int HPCM_Type_hindexed(int count, const int lengths[], const HPCM_Aint displacements[],
                       HPCM_Datatype oldtype, HPCM_Datatype *newtype) {
  return HPCM_Type_create_hindexed(count, lengths, displacements, oldtype, newtype);
}

int HPCM_Type_struct(int count, const int lengths[], const HPCM_Aint displacements[],
                     const HPCM_Datatype types[], HPCM_Datatype *newtype) {
  return HPCM_Type_create_struct(count, lengths, displacements, types, newtype);
}

int HPCM_Type_extent(HPCM_Datatype datatype, HPCM_Aint *extent) {
  return call(__func__, [&] { required(extent, "extent") = datatypes[datatype].extent(); });
}

int HPCM_Type_lb(HPCM_Datatype datatype, HPCM_Aint *displacement) {
  return call(__func__,
              [&] { required(displacement, "displacement") = datatypes[datatype].bounds.lower; });
}

int HPCM_Type_ub(HPCM_Datatype datatype, HPCM_Aint *displacement) {
  return call(__func__,
              [&] { required(displacement, "displacement") = datatypes[datatype].bounds.upper; });
}
