// Moves messages between ranks. It knows nothing of matching, and does not promise their order.
#ifndef HPCM_TRANSPORT_TRANSPORT_H
#define HPCM_TRANSPORT_TRANSPORT_H

#include "transport/shared_rings.h"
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

  /// `header` and `data` must last until the completion.
  void send(int peer, const Header &header, const void *data, std::size_t size, Protocol protocol,
            Completion &completion);
  /// `size` is the whole size of the offer.
  void fetch(Offer *offer, void *destination, std::size_t size, Completion &completion);
  void decline(Offer *offer);

  /// Runs listeners and completions. Returns whether anything happened. Every rank must have
  /// stopped calling this before any destroys its transport.
  bool progress();
  /// Returns a descriptor that becomes readable when there is work, or -1 if there already is.
  int prepareToSleep();

private:
  struct Copying {
    JointCopy *copy;
    JointCopy::Side side;
    int peer;
    Completion *completion;
  };

  void wake(int peer);
  bool advanceCopies();

  UcxWorker ucx;
  SharedRings rings;
  std::vector<Copying> copying;
  bool useRings;
  bool ucxIsDue = false;
};

} // namespace hpcm::transport

#endif
