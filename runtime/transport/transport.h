// Moves messages between ranks. It knows nothing of matching, and does not promise their order.
#ifndef HPCM_TRANSPORT_TRANSPORT_H
#define HPCM_TRANSPORT_TRANSPORT_H

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

struct ucp_context;
struct ucp_worker;
struct ucp_ep;

namespace hpcm::transport {

/// With 16 bytes here, an 8-byte message fits one cache line of UCX's shared-memory queue.
struct Header {
  std::uint32_t context;
  std::int32_t tag;
  std::int32_t sender;
  std::uint32_t sequence;
};

/// Data that is still at its sender. It must be fetched or declined, once.
struct Offer;

/// A message's data: either `offer`, or `data`, which lasts only until the listener returns.
struct Payload {
  std::size_t size = 0;
  const void *data = nullptr;
  Offer *offer = nullptr;
};

enum class Protocol {
  /// The data travels with the header.
  Eager,
  /// The receiver gets an offer, and the send completes only once that has been fetched.
  Rendezvous,
};

class Completion {
public:
  /// Called once, perhaps before the call that started the transfer returns.
  virtual void transferred() noexcept = 0;

protected:
  ~Completion() = default;
};

class Listener {
public:
  virtual void arrived(const Header &header, const Payload &payload) noexcept = 0;

protected:
  ~Listener() = default;
};

struct Settings {
  int ranks = 1;
  /// Whether the whole job is on this host, and so needs no outside address.
  bool oneHost = true;
  bool tcpOnly = false;
  /// Ends the job when a message is lost. It must not return.
  void (*fail)(const std::string &reason) = nullptr;
};

/// For one thread at a time.
class Transport {
public:
  /// Throws std::runtime_error.
  Transport(const Settings &settings, Listener &listener);
  Transport(const Transport &) = delete;
  /// No rank may still be calling progress().
  ~Transport();

  std::string address() const;
  /// Takes every rank's address. A connection is made when it is first used.
  void setPeers(std::vector<std::string> peerAddresses);

  /// `header` and `data` must last until the completion.
  void send(int peer, const Header &header, const void *data, std::size_t size, Protocol protocol,
            Completion &completion);
  /// `size` is the whole size of the offer.
  void fetch(Offer *offer, void *destination, std::size_t size, Completion &completion);
  void decline(Offer *offer);

  /// Runs listeners and completions. Returns whether anything happened.
  bool progress();
  /// Returns a descriptor that becomes readable when there is work, or -1 if there already is.
  int prepareToSleep();

private:
  ucp_ep *connect(int peer);

  ucp_context *context = nullptr;
  ucp_worker *worker = nullptr;
  int wakeDescriptor = -1;
  std::vector<std::string> addresses;
  std::vector<ucp_ep *> endpoints;
};

} // namespace hpcm::transport

#endif
