#ifndef HPCM_TRANSPORT_UCX_WORKER_H
#define HPCM_TRANSPORT_UCX_WORKER_H

#include "transport/message.h"

#include <vector>

struct ucp_context;
struct ucp_worker;
struct ucp_ep;

namespace hpcm::transport {

/// Carries any message to any rank, as a UCX active message. Transport documents the methods.
class UcxWorker {
public:
  UcxWorker(const Settings &settings, Listener &listener);
  UcxWorker(const UcxWorker &) = delete;
  ~UcxWorker();

  std::string address() const;
  void setPeer(int peer, std::string address) { addresses[peer] = std::move(address); }

  void send(int peer, const Header &header, const Data &data, Protocol protocol,
            Completion &completion);
  void fetch(Offer *offer, const Data &destination, Completion &completion);
  void decline(Offer *offer);
  bool carries(DeviceMemory::Vendor vendor) const;
  /// Ends a peer's sleep.
  void wake(int peer);

  bool progress();
  int prepareToSleep();

private:
  ucp_ep *endpoint(int peer);

  ucp_context *context = nullptr;
  ucp_worker *worker = nullptr;
  int wakeDescriptor = -1;
  /// The UCX datatype of a Scattered.
  std::uint64_t scatteredType = 0;
  /// A bit for each kind of memory that UCX supports.
  std::uint64_t memoryTypes = 0;
  std::vector<std::string> addresses;
  std::vector<ucp_ep *> endpoints;
};

} // namespace hpcm::transport

#endif
