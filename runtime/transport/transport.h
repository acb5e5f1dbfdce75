// Moves messages between ranks. It knows nothing of matching, and does not promise their order.
#ifndef HPCM_TRANSPORT_TRANSPORT_H
#define HPCM_TRANSPORT_TRANSPORT_H

#include "transport/local_transfers.h"
#include "transport/ucx_worker.h"

namespace hpcm::transport {

/// For one thread at a time.
class Transport {
public:
  /// Throws std::runtime_error.
  Transport(const Settings &settings, Listener &listener);
  ~Transport();

  std::string address() const;
  /// A connection is made when it is first used.
  void setPeer(int peer, const std::string &address, bool onThisHost);

  /// `header` and what `data` points to must last until the completion.
  void send(int peer, const Header &header, const Data &data, Protocol protocol,
            Completion &completion);
  /// Sends eagerly if that needs no waiting; otherwise returns false.
  bool sendAtOnce(int peer, const Header &header, const Data &data) {
    return isOverTcp[peer] ? ucx.sendShort(peer, header, data)
                           : local.sendAtOnce(peer, header, data);
  }
  /// `destination` has the whole size of the offer.
  void fetch(Offer *offer, const Data &destination, Completion &completion);
  void decline(Offer *offer);
  /// Whether the offer's data will come through host memory, in pieces whose offsets are multiples
  /// of 128. Otherwise UCX moves it.
  bool comesInPieces(Offer *offer) const { return local.owns(offer) || streams.owns(offer); }

  /// Whether UCX reports that it can read and write such memory.
  bool carries(DeviceMemory::Vendor vendor) const { return ucx.carries(vendor); }

  /// Runs listeners and completions. Returns whether anything happened. Every rank must have
  /// stopped calling this before any destroys its transport.
  bool progress();
  /// Spins for a moment, or until a message from this host has come. Such a message is seen
  /// sooner so than between rounds of progress().
  void linger() const { local.linger(); }
  /// Returns a descriptor that becomes readable when there is work, or -1 if there already is.
  int prepareToSleep();

private:
  /// Before `ucx`, whose end completes the pieces that are still under way.
  Streams streams;
  UcxWorker ucx;
  LocalTransfers local;
  bool useRings;
  /// By peer.
  std::vector<bool> isOverTcp;
  int turnsMissed = 0;
};

} // namespace hpcm::transport

#endif
