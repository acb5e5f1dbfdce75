// The blocking and the non-blocking form of a collective. `start(Communicator &)` returns its Task.
#ifndef HPCM_COMM_API_COLLECTIVE_ENTRY_H
#define HPCM_COMM_API_COLLECTIVE_ENTRY_H

#include "comm/api/entry.h"
#include "comm/collective/collective.h"
#include "comm/request.h"

namespace hpcm::comm {

template <class Start>
int runCollective(const char *function, HPCM_Comm comm, Start start) {
  return call(function, comm, [&] { run(start(communicators[comm])); });
}

template <class Start>
int startCollective(const char *function, HPCM_Comm comm, HPCM_Request *handle, Start start) {
  return call(function, comm, [&] {
    required(handle, "request");
    Ref<Request> request(new Request(communicators[comm]));
    request->start(start(*request->comm));
    *handle = requests.add(std::move(request));
  });
}

/// Returns whether this rank is the root.
inline bool checkRoot(const Communicator &comm, int root) {
  if (comm.local && (root == HPCM_ROOT || root == HPCM_PROC_NULL))
    return root == HPCM_ROOT;
  if (root < 0 || root >= comm.size())
    fail(HPCM_ERR_ROOT, "there is no rank %d to be the root in a communicator of size %d", root,
         comm.size());
  return root == comm.rank;
}

/// Starts the communicator's next collective, once the caller has made and so checked the parcels.
inline Task exchangeOn(Communicator &comm, Parcels outgoing, Parcels incoming) {
  return exchange(Team(comm), std::move(outgoing), std::move(incoming));
}

} // namespace hpcm::comm

#endif
