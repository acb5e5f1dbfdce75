// The target's side of a window.
#ifndef HPCM_COMM_ONE_SIDED_SERVER_H
#define HPCM_COMM_ONE_SIDED_SERVER_H

#include "comm/one_sided/order.h"
#include "comm/task.h"

#include <list>
#include <map>
#include <set>

namespace hpcm::comm {

/// Carries out orders one at a time, whenever this rank makes progress. That alone makes
/// accumulations atomic and keeps them in order.
class WindowServer {
public:
  /// The origins of a `dynamic` window cannot check addresses, so the server does.
  WindowServer(const Communicator &comm, bool dynamic)
      : comm(comm), dynamic(dynamic), loop(serve()) {}

  void attach(std::uintptr_t base, std::size_t size);
  /// Sizes by address.
  const std::map<std::uintptr_t, std::size_t> &attachments() const { return attached; }
  void detach(std::uintptr_t base);
  /// Starts a send that only stop() waits for.
  void send(const Buffer &data, int peer, WindowTag tag, SendMode mode = SendMode::Standard);
  /// Call when no rank has an order outstanding.
  void stop();

private:
  struct Claim {
    int origin;
    Action kind;
  };

  Task serve();
  /// `body` is null if it comes in messages of its own.
  Task access(Order order, int origin, const std::byte *body);
  void synchronize(Action action, int origin);
  bool tryToGrant(Claim claim);
  bool isAttached(const Buffer &buffer) const;

  const Communicator &comm;
  const bool dynamic;
  /// Sizes by address.
  std::map<std::uintptr_t, std::size_t> attached;
  /// The origins whose next flush is to fail.
  std::set<int> strayed;
  int lockHolders = 0;
  bool lockedExclusively = false;
  std::list<Claim> claims;
  std::list<Send> outbox;
  std::size_t sweepAt = 0;
  /// Last, because it starts at once.
  Task loop;
};

} // namespace hpcm::comm

#endif
