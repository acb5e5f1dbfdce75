/* The `_deferred` calls on the system's MPI. Sends, receives and waits become requests. Collectives
 * block, since a non-blocking one would not match the plain call on another rank. */
#ifndef HPCM_SYSTEM_DEFERRED_H
#define HPCM_SYSTEM_DEFERRED_H

#include <hpcm/generated/mpi_system.h>
#include <hpcm/system/deferral.h>

/* No data, also for arguments that the call itself will refuse. */
HPCM_INLINE struct hpcm_elements hpcm_no_elements(const void *start) {
  struct hpcm_elements elements = {0, 0, 0, 0, 0};
  elements.start = start;
  return elements;
}

HPCM_INLINE struct hpcm_elements hpcm_elements_of(const void *start, int count, MPI_Datatype type) {
  struct hpcm_elements elements = hpcm_no_elements(start);
  MPI_Aint lower = 0, extent = 0, first = 0, length = 0;
  if (count <= 0 || start == MPI_IN_PLACE || type == MPI_DATATYPE_NULL)
    return elements;
  MPI_Type_get_extent(type, &lower, &extent);
  MPI_Type_get_true_extent(type, &first, &length);
  elements.count = (size_t)count;
  elements.extent = extent;
  elements.first = first;
  elements.length = length;
  return elements;
}

HPCM_INLINE struct hpcm_elements hpcm_statuses_at(MPI_Status *first, int count) {
  struct hpcm_elements elements = hpcm_no_elements(first);
  if (first != MPI_STATUS_IGNORE && first != MPI_STATUSES_IGNORE) /* NOLINT: they may differ. */
    elements.count = (size_t)count;
  elements.extent = elements.length = (ptrdiff_t)sizeof *first;
  return elements;
}

HPCM_INLINE int hpcm_is_predefined(MPI_Datatype type) {
  int integers, addresses, types, combiner = MPI_UNDEFINED;
  if (type != MPI_DATATYPE_NULL)
    MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
  return combiner == MPI_COMBINER_NAMED;
}

HPCM_INLINE void hpcm_fail_late(const char *function, int code) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string(code, text, &length);
  hpcm_report_late_failure(function, text);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Sends and receives. */

struct hpcm_side {
  int count, peer, tag;
  MPI_Datatype type;
  MPI_Request request;
};

struct hpcm_exchange {
  struct hpcm_side to, from;
  MPI_Comm comm;
};

HPCM_INLINE struct hpcm_side hpcm_side_of(int count, MPI_Datatype type, int peer, int tag) {
  struct hpcm_side side;
  side.count = count;
  side.peer = peer;
  side.tag = tag;
  side.type = type;
  side.request = MPI_REQUEST_NULL;
  return side;
}

HPCM_INLINE int hpcm_start_exchange(void *state, const void *source, void *target) {
  struct hpcm_exchange *call = (struct hpcm_exchange *)state;
  struct hpcm_side *to = &call->to, *from = &call->from;
  int code = MPI_SUCCESS;
  if (from->peer != MPI_PROC_NULL)
    code = HPCM_Irecv(target, from->count, from->type, from->peer, from->tag, call->comm,
                      &from->request);
  if (to->peer != MPI_PROC_NULL && code == MPI_SUCCESS)
    code = HPCM_Isend(source, to->count, to->type, to->peer, to->tag, call->comm, &to->request);
  return code;
}

HPCM_INLINE int hpcm_finish_exchange(void *state, void *statuses) {
  struct hpcm_exchange *call = (struct hpcm_exchange *)state;
  MPI_Status *status = (MPI_Status *)statuses;
  const int code = MPI_Wait(&call->to.request, MPI_STATUS_IGNORE);
  if (code != MPI_SUCCESS)
    return code;
  /* Some MPIs give another status for a request from nobody. */
  if (call->from.peer == MPI_PROC_NULL && status != MPI_STATUS_IGNORE)
    return MPI_Recv(state, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, status);
  return MPI_Wait(&call->from.request, status);
}

/* Returns 0 if the plain call is to be made. */
HPCM_INLINE int hpcm_defer_exchange(const char *function, const void *source, struct hpcm_side to,
                                    void *target, struct hpcm_side from, MPI_Comm comm,
                                    MPI_Status *status) {
  const int sends = to.peer != MPI_PROC_NULL, receives = from.peer != MPI_PROC_NULL;
  struct hpcm_deferral call;
  struct hpcm_exchange *state;
  if (!hpcm_may_defer())
    return 0;
  call.function = function;
  call.reads = hpcm_elements_of(source, sends ? to.count : 0, to.type);
  call.writes = hpcm_elements_of(target, receives ? from.count : 0, from.type);
  call.statuses = hpcm_statuses_at(status, 1);
  call.can_start_later =
      (!sends || hpcm_is_predefined(to.type)) && (!receives || hpcm_is_predefined(from.type));
  call.start = hpcm_start_exchange;
  call.finish = hpcm_finish_exchange;
  call.fail = hpcm_fail_late;
  state = (struct hpcm_exchange *)hpcm_prepare_deferral(&call, sizeof *state);
  if (!state)
    return 0;
  state->to = to;
  state->from = from;
  state->comm = comm;
  hpcm_defer(state);
  return 1;
}

HPCM_INLINE int HPCM_Send_deferred(const void *buf, int count, MPI_Datatype datatype, int dest,
                                   int tag, MPI_Comm comm) {
  if (hpcm_defer_exchange("MPI_Send", buf, hpcm_side_of(count, datatype, dest, tag), NULL,
                          hpcm_side_of(0, MPI_BYTE, MPI_PROC_NULL, 0), comm, MPI_STATUS_IGNORE))
    return MPI_SUCCESS;
  return HPCM_Send(buf, count, datatype, dest, tag, comm);
}

HPCM_INLINE int HPCM_Recv_deferred(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                                   MPI_Comm comm, MPI_Status *status) {
  if (hpcm_defer_exchange("MPI_Recv", NULL, hpcm_side_of(0, MPI_BYTE, MPI_PROC_NULL, 0), buf,
                          hpcm_side_of(count, datatype, source, tag), comm, status))
    return MPI_SUCCESS;
  return HPCM_Recv(buf, count, datatype, source, tag, comm, status);
}

HPCM_INLINE int HPCM_Sendrecv_deferred(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                       int dest, int sendtag, void *recvbuf, int recvcount,
                                       MPI_Datatype recvtype, int source, int recvtag,
                                       MPI_Comm comm, MPI_Status *status) {
  if (hpcm_defer_exchange("MPI_Sendrecv", sendbuf, hpcm_side_of(sendcount, sendtype, dest, sendtag),
                          recvbuf, hpcm_side_of(recvcount, recvtype, source, recvtag), comm,
                          status))
    return MPI_SUCCESS;
  return HPCM_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                       source, recvtag, comm, status);
}

/* Waits. The state is this, and then the requests. */

union hpcm_wait {
  int count;
  MPI_Request alignment;
};

HPCM_INLINE int hpcm_finish_wait(void *state, void *status) {
  return MPI_Wait((MPI_Request *)((union hpcm_wait *)state + 1), (MPI_Status *)status);
}

HPCM_INLINE int hpcm_finish_waitall(void *state, void *statuses) {
  union hpcm_wait *call = (union hpcm_wait *)state;
  return MPI_Waitall(call->count, (MPI_Request *)(call + 1), (MPI_Status *)statuses);
}

/* Returns 0 if the plain call is to be made. */
HPCM_INLINE int hpcm_defer_wait(const char *function, int (*finish)(void *, void *), int count,
                                MPI_Request *requests, MPI_Status *statuses) {
  struct hpcm_deferral call;
  union hpcm_wait *state;
  int each;
  if (!hpcm_may_defer())
    return 0;
  if (count <= 0 || !requests || hpcm_has_persistent_requests()) {
    hpcm_finish_deferred();
    return 0;
  }
  call.function = function;
  call.reads = call.writes = hpcm_no_elements(NULL);
  call.statuses = hpcm_statuses_at(statuses, count);
  call.can_start_later = 1;
  call.start = NULL;
  call.finish = finish;
  call.fail = hpcm_fail_late;
  state = (union hpcm_wait *)hpcm_prepare_deferral(&call, sizeof *state +
                                                              (size_t)count * sizeof *requests);
  if (!state)
    return 0;
  state->count = count;
  for (each = 0; each < count; ++each) {
    ((MPI_Request *)(state + 1))[each] = requests[each];
    requests[each] = MPI_REQUEST_NULL;
  }
  hpcm_defer(state);
  return 1;
}

HPCM_INLINE int HPCM_Wait_deferred(MPI_Request *request, MPI_Status *status) {
  if (hpcm_defer_wait("MPI_Wait", hpcm_finish_wait, 1, request, status))
    return MPI_SUCCESS;
  return MPI_Wait(request, status);
}

HPCM_INLINE int HPCM_Waitall_deferred(int count, MPI_Request *requests, MPI_Status *statuses) {
  if (hpcm_defer_wait("MPI_Waitall", hpcm_finish_waitall, count, requests, statuses))
    return MPI_SUCCESS;
  return MPI_Waitall(count, requests, statuses);
}

/* Collectives. */

/* Which ranks use a buffer, and how many blocks it has. */
enum { hpcm_at_root = 1, hpcm_elsewhere = 2, hpcm_everywhere = 3, hpcm_block_for_each_rank = 4 };

HPCM_INLINE struct hpcm_elements hpcm_blocks_of(const void *start, int count, MPI_Datatype type,
                                                int use, int is_root, int ranks) {
  const int is_used = use & (is_root ? hpcm_at_root : hpcm_elsewhere);
  struct hpcm_elements elements = hpcm_elements_of(start, is_used ? count : 0, type);
  elements.count *= (size_t)(use & hpcm_block_for_each_rank ? ranks : 1);
  return elements;
}

HPCM_INLINE void hpcm_before_collective(const void *source, int source_count,
                                        MPI_Datatype source_type, int source_use,
                                        const void *target, int target_count,
                                        MPI_Datatype target_type, int target_use, int root,
                                        MPI_Comm comm) {
  struct hpcm_elements reads, writes;
  int is_inter = 1, rank = 0, ranks = 0;
  if (!hpcm_may_clash())
    return;
  if (comm != MPI_COMM_NULL)
    MPI_Comm_test_inter(comm, &is_inter);
  if (is_inter) {
    hpcm_finish_deferred();
    return;
  }
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  reads = hpcm_blocks_of(source, source_count, source_type, source_use, rank == root, ranks);
  writes = hpcm_blocks_of(target, target_count, target_type, target_use, rank == root, ranks);
  hpcm_make_way(&reads, &writes);
}

HPCM_INLINE int HPCM_Bcast_deferred(void *buffer, int count, MPI_Datatype datatype, int root,
                                    MPI_Comm comm) {
  hpcm_before_collective(buffer, count, datatype, hpcm_at_root, buffer, count, datatype,
                         hpcm_elsewhere, root, comm);
  return HPCM_Bcast(buffer, count, datatype, root, comm);
}

HPCM_INLINE int HPCM_Gather_deferred(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                     void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
                                     MPI_Comm comm) {
  hpcm_before_collective(sendbuf, sendcount, sendtype, hpcm_everywhere, recvbuf, recvcount,
                         recvtype, hpcm_at_root | hpcm_block_for_each_rank, root, comm);
  return HPCM_Gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

HPCM_INLINE int HPCM_Scatter_deferred(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                      void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
                                      MPI_Comm comm) {
  hpcm_before_collective(sendbuf, sendcount, sendtype, hpcm_at_root | hpcm_block_for_each_rank,
                         recvbuf, recvcount, recvtype, hpcm_everywhere, root, comm);
  return HPCM_Scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

HPCM_INLINE int HPCM_Allgather_deferred(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                        void *recvbuf, int recvcount, MPI_Datatype recvtype,
                                        MPI_Comm comm) {
  hpcm_before_collective(sendbuf, sendcount, sendtype, hpcm_everywhere, recvbuf, recvcount,
                         recvtype, hpcm_everywhere | hpcm_block_for_each_rank, 0, comm);
  return HPCM_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

HPCM_INLINE int HPCM_Alltoall_deferred(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                       void *recvbuf, int recvcount, MPI_Datatype recvtype,
                                       MPI_Comm comm) {
  const int use = hpcm_everywhere | hpcm_block_for_each_rank;
  hpcm_before_collective(sendbuf, sendcount, sendtype, use, recvbuf, recvcount, recvtype, use, 0,
                         comm);
  return HPCM_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

HPCM_INLINE int HPCM_Reduce_deferred(const void *sendbuf, void *recvbuf, int count,
                                     MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm) {
  hpcm_before_collective(sendbuf, count, datatype, hpcm_everywhere, recvbuf, count, datatype,
                         hpcm_at_root, root, comm);
  return HPCM_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
}

HPCM_INLINE int HPCM_Allreduce_deferred(const void *sendbuf, void *recvbuf, int count,
                                        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  hpcm_before_collective(sendbuf, count, datatype, hpcm_everywhere, recvbuf, count, datatype,
                         hpcm_everywhere, 0, comm);
  return HPCM_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

HPCM_INLINE int HPCM_Scan_deferred(const void *sendbuf, void *recvbuf, int count,
                                   MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  hpcm_before_collective(sendbuf, count, datatype, hpcm_everywhere, recvbuf, count, datatype,
                         hpcm_everywhere, 0, comm);
  return HPCM_Scan(sendbuf, recvbuf, count, datatype, op, comm);
}

HPCM_INLINE int HPCM_Exscan_deferred(const void *sendbuf, void *recvbuf, int count,
                                     MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  hpcm_before_collective(sendbuf, count, datatype, hpcm_everywhere, recvbuf, count, datatype,
                         hpcm_everywhere, 0, comm);
  return HPCM_Exscan(sendbuf, recvbuf, count, datatype, op, comm);
}

#undef HPCM_Finalize
HPCM_INLINE int HPCM_Finalize(void) {
  hpcm_finish_deferred();
  return MPI_Finalize();
}

#endif
