#ifndef HPCM_TRANSPORT_UCX_WORKER_H
#define HPCM_TRANSPORT_UCX_WORKER_H

#include "transport/message.h"
#include "transport/short_messages.h"
#include "transport/streams.h"

#include <vector>

struct ucp_context;

namespace hpcm::transport {

/// Carries any message to any rank, as a UCX active message. Transport documents the methods.
class UcxWorker final : public PieceCarrier {
public:
  UcxWorker(const Settings &settings, Listener &listener, Streams &streams);
  UcxWorker(const UcxWorker &) = delete;
  ~UcxWorker();

  std::string address() const;
  void setPeer(int peer, std::string address) { addresses[peer] = std::move(address); }

  void send(int peer, const Header &header, const Data &data, Protocol protocol,
            Completion &completion);
  /// Only for a peer that is reached by TCP. Returns false if the message must go by send().
  bool sendShort(int peer, const Header &header, const Data &data);
  void sendPiece(int peer, const PieceHeader &header, const Data &data,
                 Completion &completion) override;
  void fetch(Offer *offer, const Data &destination, Completion &completion);
  void decline(Offer *offer);
  bool carries(DeviceMemory::Vendor vendor) const;
  /// Whether messages to other hosts go by TCP, for want of a faster network.
  bool usesTcp() const { return isOnTcp; }
  /// Ends a peer's sleep.
  void wake(int peer);

  bool progress();
  int prepareToSleep();

private:
  bool mustListen() const { return shortMessages && !shortMessages->isListening(); }
  ucp_ep *endpoint(int peer);
  void post(int peer, unsigned id, std::span<const std::byte> header, const Data &data,
            Protocol protocol, Completion &completion);

  bool isOnTcp;
  ucp_context *context = nullptr;
  ucp_worker *worker = nullptr;
  int wakeDescriptor = -1;
  /// The UCX datatype of a Scattered.
  std::uint64_t scatteredType = 0;
  /// A bit for each kind of memory that UCX supports.
  std::uint64_t memoryTypes = 0;
  std::vector<std::string> addresses;
  std::vector<ucp_ep *> endpoints;
  std::optional<ShortMessages> shortMessages;
};

} // namespace hpcm::transport

#endif
