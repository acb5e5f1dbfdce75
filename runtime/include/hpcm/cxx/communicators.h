// What the C++ bindings' communicators have in common.
#ifndef HPCM_CXX_COMMUNICATORS_H
#define HPCM_CXX_COMMUNICATORS_H

#include <hpcm/cxx/groups.h>
#include <hpcm/cxx/requests.h>

namespace HPCM {

// The three ways to send in one mode.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define HPCM_CXX_SENDS(Blocking, Immediate, blocking, immediate, persistent)                       \
  void Blocking(const void *data, int count, const Datatype &type, int to, int tag) const {        \
    detail::check(blocking(data, count, type, to, tag, handle));                                   \
  }                                                                                                \
  Request Immediate(const void *data, int count, const Datatype &type, int to, int tag) const {    \
    HPCM_CXX_RETURN(HPCM_Request, immediate(data, count, type, to, tag, handle, &out));            \
  }                                                                                                \
  Prequest Blocking##_init(const void *data, int count, const Datatype &type, int to, int tag)     \
      const {                                                                                      \
    HPCM_CXX_RETURN(HPCM_Request, persistent(data, count, type, to, tag, handle, &out));           \
  }
// NOLINTEND(bugprone-macro-parentheses)

class Comm : public detail::Handle<HPCM_Comm> {
  typedef detail::StatusOut StatusOut;

public:
  Comm(HPCM_Comm handle = HPCM_COMM_NULL) : detail::Handle<HPCM_Comm>(handle) {}

  int Get_size() const { HPCM_CXX_RETURN(int, HPCM_Comm_size(handle, &out)); }
  int Get_rank() const { HPCM_CXX_RETURN(int, HPCM_Comm_rank(handle, &out)); }
  Group Get_group() const { HPCM_CXX_RETURN(HPCM_Group, HPCM_Comm_group(handle, &out)); }
  bool Is_inter() const { HPCM_CXX_RETURN(int, HPCM_Comm_test_inter(handle, &out)); }
  int Get_topology() const { HPCM_CXX_RETURN(int, HPCM_Topo_test(handle, &out)); }
  static int Compare(const Comm &first, const Comm &second) {
    HPCM_CXX_RETURN(int, HPCM_Comm_compare(first, second, &out));
  }
  void Free() { detail::check(HPCM_Comm_free(&handle)); }
  void Abort(int code) const { HPCM_Abort(handle, code); }
  // The copy is of the class that suits its handle.
  inline Comm &Clone() const;
  HPCM_CXX_ATTRIBUTES(Comm, HPCM_Comm, Comm)
  HPCM_CXX_ERRHANDLERS(Comm, HPCM_Comm)

  HPCM_CXX_SENDS(Send, Isend, HPCM_Send, HPCM_Isend, HPCM_Send_init)
  HPCM_CXX_SENDS(Bsend, Ibsend, HPCM_Bsend, HPCM_Ibsend, HPCM_Bsend_init)
  HPCM_CXX_SENDS(Ssend, Issend, HPCM_Ssend, HPCM_Issend, HPCM_Ssend_init)
  HPCM_CXX_SENDS(Rsend, Irsend, HPCM_Rsend, HPCM_Irsend, HPCM_Rsend_init)

  void Recv(void *data, int count, const Datatype &type, int from, int tag,
            StatusOut status = StatusOut()) const {
    detail::check(HPCM_Recv(data, count, type, from, tag, handle, status));
  }
  Request Irecv(void *data, int count, const Datatype &type, int from, int tag) const {
    HPCM_CXX_RETURN(HPCM_Request, HPCM_Irecv(data, count, type, from, tag, handle, &out));
  }
  Prequest Recv_init(void *data, int count, const Datatype &type, int from, int tag) const {
    HPCM_CXX_RETURN(HPCM_Request, HPCM_Recv_init(data, count, type, from, tag, handle, &out));
  }
  void Sendrecv(const void *in, int inCount, const Datatype &inType, int to, int inTag, void *out,
                int outCount, const Datatype &outType, int from, int outTag,
                StatusOut status = StatusOut()) const {
    detail::check(HPCM_Sendrecv(in, inCount, inType, to, inTag, out, outCount, outType, from,
                                outTag, handle, status));
  }
  void Sendrecv_replace(void *data, int count, const Datatype &type, int to, int inTag, int from,
                        int outTag, StatusOut status = StatusOut()) const {
    detail::check(
        HPCM_Sendrecv_replace(data, count, type, to, inTag, from, outTag, handle, status));
  }
  void Probe(int from, int tag, StatusOut status = StatusOut()) const {
    detail::check(HPCM_Probe(from, tag, handle, status));
  }
  bool Iprobe(int from, int tag, StatusOut status = StatusOut()) const {
    HPCM_CXX_RETURN(int, HPCM_Iprobe(from, tag, handle, &out, status));
  }

  void Barrier() const { detail::check(HPCM_Barrier(handle)); }
  void Bcast(void *data, int count, const Datatype &type, int root) const {
    detail::check(HPCM_Bcast(data, count, type, root, handle));
  }
  void Gather(const void *in, int inCount, const Datatype &inType, void *out, int outCount,
              const Datatype &outType, int root) const {
    detail::check(HPCM_Gather(in, inCount, inType, out, outCount, outType, root, handle));
  }
  void Gatherv(const void *in, int inCount, const Datatype &inType, void *out, const int counts[],
               const int places[], const Datatype &outType, int root) const {
    detail::check(HPCM_Gatherv(in, inCount, inType, out, counts, places, outType, root, handle));
  }
  void Scatter(const void *in, int inCount, const Datatype &inType, void *out, int outCount,
               const Datatype &outType, int root) const {
    detail::check(HPCM_Scatter(in, inCount, inType, out, outCount, outType, root, handle));
  }
  void Scatterv(const void *in, const int counts[], const int places[], const Datatype &inType,
                void *out, int outCount, const Datatype &outType, int root) const {
    detail::check(HPCM_Scatterv(in, counts, places, inType, out, outCount, outType, root, handle));
  }
  void Allgather(const void *in, int inCount, const Datatype &inType, void *out, int outCount,
                 const Datatype &outType) const {
    detail::check(HPCM_Allgather(in, inCount, inType, out, outCount, outType, handle));
  }
  void Allgatherv(const void *in, int inCount, const Datatype &inType, void *out,
                  const int counts[], const int places[], const Datatype &outType) const {
    detail::check(HPCM_Allgatherv(in, inCount, inType, out, counts, places, outType, handle));
  }
  void Alltoall(const void *in, int inCount, const Datatype &inType, void *out, int outCount,
                const Datatype &outType) const {
    detail::check(HPCM_Alltoall(in, inCount, inType, out, outCount, outType, handle));
  }
  void Alltoallv(const void *in, const int inCounts[], const int inPlaces[], const Datatype &inType,
                 void *out, const int outCounts[], const int outPlaces[],
                 const Datatype &outType) const {
    detail::check(
        HPCM_Alltoallv(in, inCounts, inPlaces, inType, out, outCounts, outPlaces, outType, handle));
  }
  void Alltoallw(const void *in, const int inCounts[], const int inPlaces[],
                 const Datatype inTypes[], void *out, const int outCounts[], const int outPlaces[],
                 const Datatype outTypes[]) const {
    detail::check(HPCM_Alltoallw(
        in, inCounts, inPlaces, reinterpret_cast<const HPCM_Datatype *>(inTypes), out, outCounts,
        outPlaces, reinterpret_cast<const HPCM_Datatype *>(outTypes), handle));
  }
  void Reduce_scatter_block(const void *in, void *out, int count, const Datatype &type,
                            const Op &op) const {
    detail::check(HPCM_Reduce_scatter_block(in, out, count, type, op, handle));
  }
  void Reduce(const void *in, void *out, int count, const Datatype &type, const Op &op,
              int root) const {
    detail::check(HPCM_Reduce(in, out, count, type, op, root, handle));
  }
  void Allreduce(const void *in, void *out, int count, const Datatype &type, const Op &op) const {
    detail::check(HPCM_Allreduce(in, out, count, type, op, handle));
  }
  void Reduce_scatter(const void *in, void *out, const int counts[], const Datatype &type,
                      const Op &op) const {
    detail::check(HPCM_Reduce_scatter(in, out, counts, type, op, handle));
  }
};

#undef HPCM_CXX_SENDS

} // namespace HPCM

#endif
