// The C++ bindings' datatypes and reduction operations.
#ifndef HPCM_CXX_DATATYPES_H
#define HPCM_CXX_DATATYPES_H

#include <hpcm/cxx/callbacks.h>

namespace HPCM {

class Datatype : public detail::Handle<HPCM_Datatype> {
public:
  Datatype(HPCM_Datatype handle = HPCM_DATATYPE_NULL) : detail::Handle<HPCM_Datatype>(handle) {}

  Datatype Create_contiguous(int count) const {
    HPCM_CXX_RETURN(HPCM_Datatype, HPCM_Type_contiguous(count, handle, &out));
  }
  Datatype Create_vector(int count, int length, int stride) const {
    HPCM_CXX_RETURN(HPCM_Datatype, HPCM_Type_vector(count, length, stride, handle, &out));
  }
  Datatype Create_hvector(int count, int length, Aint stride) const {
    HPCM_CXX_RETURN(HPCM_Datatype, HPCM_Type_create_hvector(count, length, stride, handle, &out));
  }
  Datatype Create_indexed(int count, const int lengths[], const int places[]) const {
    HPCM_CXX_RETURN(HPCM_Datatype, HPCM_Type_indexed(count, lengths, places, handle, &out));
  }
  Datatype Create_hindexed(int count, const int lengths[], const Aint places[]) const {
    HPCM_CXX_RETURN(HPCM_Datatype, HPCM_Type_create_hindexed(count, lengths, places, handle, &out));
  }
  Datatype Create_indexed_block(int count, int length, const int places[]) const {
    HPCM_CXX_RETURN(HPCM_Datatype,
                    HPCM_Type_create_indexed_block(count, length, places, handle, &out));
  }
  static Datatype Create_struct(int count, const int lengths[], const Aint places[],
                                const Datatype types[]) {
    HPCM_CXX_RETURN(HPCM_Datatype,
                    HPCM_Type_create_struct(count, lengths, places,
                                            reinterpret_cast<const HPCM_Datatype *>(types), &out));
  }
  Datatype Create_subarray(int dimensions, const int sizes[], const int subsizes[],
                           const int starts[], int order) const {
    HPCM_CXX_RETURN(HPCM_Datatype, HPCM_Type_create_subarray(dimensions, sizes, subsizes, starts,
                                                             order, handle, &out));
  }
  Datatype Create_darray(int ranks, int rank, int dimensions, const int sizes[],
                         const int distributions[], const int arguments[], const int grid[],
                         int order) const {
    HPCM_CXX_RETURN(HPCM_Datatype,
                    HPCM_Type_create_darray(ranks, rank, dimensions, sizes, distributions,
                                            arguments, grid, order, handle, &out));
  }
  Datatype Create_resized(Aint lower, Aint extent) const {
    HPCM_CXX_RETURN(HPCM_Datatype, HPCM_Type_create_resized(handle, lower, extent, &out));
  }
  Datatype Dup() const { HPCM_CXX_RETURN(HPCM_Datatype, HPCM_Type_dup(handle, &out)); }

  void Commit() { detail::check(HPCM_Type_commit(&handle)); }
  void Free() { detail::check(HPCM_Type_free(&handle)); }
  int Get_size() const { HPCM_CXX_RETURN(int, HPCM_Type_size(handle, &out)); }
  void Get_extent(Aint &lower, Aint &extent) const {
    detail::check(HPCM_Type_get_extent(handle, &lower, &extent));
  }
  void Get_true_extent(Aint &lower, Aint &extent) const {
    detail::check(HPCM_Type_get_true_extent(handle, &lower, &extent));
  }

  void Get_envelope(int &integers, int &addresses, int &types, int &combiner) const {
    detail::check(HPCM_Type_get_envelope(handle, &integers, &addresses, &types, &combiner));
  }
  void Get_contents(int mostIntegers, int mostAddresses, int mostTypes, int integers[],
                    Aint addresses[], Datatype types[]) const {
    detail::check(HPCM_Type_get_contents(handle, mostIntegers, mostAddresses, mostTypes, integers,
                                         addresses, reinterpret_cast<HPCM_Datatype *>(types)));
  }
  HPCM_CXX_ATTRIBUTES(Datatype, HPCM_Datatype, Type)

  void Pack_external(const char *form, const void *data, int count, void *packed, Aint size,
                     Aint &position) const {
    detail::check(HPCM_Pack_external(form, data, count, handle, packed, size, &position));
  }
  void Unpack_external(const char *form, const void *packed, Aint size, Aint &position, void *data,
                       int count) const {
    detail::check(HPCM_Unpack_external(form, packed, size, &position, data, count, handle));
  }
  Aint Pack_external_size(const char *form, int count) const {
    HPCM_CXX_RETURN(Aint, HPCM_Pack_external_size(form, count, handle, &out));
  }
  void Pack(const void *data, int count, void *packed, int size, int &position,
            HPCM_Comm comm) const {
    detail::check(HPCM_Pack(data, count, handle, packed, size, &position, comm));
  }
  void Unpack(const void *packed, int size, void *data, int count, int &position,
              HPCM_Comm comm) const {
    detail::check(HPCM_Unpack(packed, size, &position, data, count, handle, comm));
  }
  int Pack_size(int count, HPCM_Comm comm) const {
    HPCM_CXX_RETURN(int, HPCM_Pack_size(count, handle, comm, &out));
  }
};

typedef void User_function(const void *in, void *inout, int length, const Datatype &type);

namespace detail {

struct OpCallback {
  typedef User_function Function;
  typedef HPCM_User_function NativeFunction;
  template <Function **target>
  static void call(void *in, void *inout, int *length, HPCM_Datatype *type) {
    (*target)(in, inout, *length, *type);
  }
};

} // namespace detail

class Op : public detail::Handle<HPCM_Op> {
public:
  Op(HPCM_Op handle = HPCM_OP_NULL) : detail::Handle<HPCM_Op>(handle) {}

  // A program may use 64 different functions.
  void Init(User_function *function, bool commutes) {
    detail::check(HPCM_Op_create(detail::Trampoline<detail::OpCallback, 64>::claim(function),
                                 commutes, &handle));
  }
  void Free() { detail::check(HPCM_Op_free(&handle)); }
  bool Is_commutative() const { HPCM_CXX_RETURN(int, HPCM_Op_commutative(handle, &out)); }
  void Reduce_local(const void *in, void *inout, int count, const Datatype &type) const {
    detail::check(HPCM_Reduce_local(in, inout, count, type, handle));
  }
};

} // namespace HPCM

#endif
