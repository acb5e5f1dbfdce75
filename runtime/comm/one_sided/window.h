// A window, and the origin's side of the operations on it.
#ifndef HPCM_COMM_ONE_SIDED_WINDOW_H
#define HPCM_COMM_ONE_SIDED_WINDOW_H

#include "comm/one_sided/server.h"
#include "comm/one_sided/window_memory.h"
#include "comm/request.h"

#include <span>

namespace hpcm::comm {

/// The checked arguments of a put, get or atomic operation.
struct Access {
  Action action;
  int rank;
  /// Never empty. Its address is one of the target's.
  Buffer target;
  Buffer data;
  std::optional<Buffer> result;
  HPCM_Op op = HPCM_OP_NULL;
};

/// Which ranks this one may access, and which may access it.
struct Epochs {
  bool fenced = false;
  bool lockedAll = false;
  /// The locked ranks, each with whether it was asked for the lock and so must be told of its end.
  std::map<int, bool> locks;
  /// Sorted.
  std::optional<std::vector<int>> started;
  /// A receive for the word that each origin has completed.
  std::optional<std::list<Receive>> posted;
};

class Window : public Counted<Window> {
public:
  struct Region {
    std::uintptr_t base;
    HPCM_Aint size;
    int unit;
  };
  using Ranks = std::span<const int>;

  /// Collective over `own`, a communicator that nothing else uses.
  Window(Ref<Communicator> own, int flavor, Region mine);

  /// The buffer `displacement` units into a rank's region. Throws if it does not fit there.
  Buffer locate(int rank, HPCM_Aint displacement, std::size_t count, const Datatype &type) const;
  /// The request is done when the origin's buffers are free. Null if they already are.
  Ref<Request> start(const Access &access);

  /// `kind` is one of the actions that lock.
  void lock(Ranks ranks, Action kind);
  /// Also does what flush() does.
  void unlock(Ranks ranks);
  /// Waits until the operations on these ranks have taken effect.
  void flush(Ranks ranks);
  /// Waits until their buffers here are free.
  void flushLocally(Ranks ranks);
  /// Throws the first error that an operation has had since the last call.
  void throwIfFailed();
  /// Whether this rank has an epoch open. A fence opens one only once an operation follows it.
  bool isInUse() const;
  /// Collective.
  void close();

  const Ref<Communicator> comm;
  int flavor;
  std::vector<Region> regions;
  WindowMemory memory;
  /// In a shared window, where each rank's region is in this process.
  std::vector<std::byte *> sharedBases;
  Epochs epochs;
  WindowServer server;

private:
  struct Target {
    std::list<Ref<Request>> pending;
    /// Whether it has been sent a change that it has not confirmed.
    bool unconfirmed = false;
  };

  Ref<Request> submit(int rank, Task task);
  void retireFinished(Target &target);

  std::vector<Target> targets;
  std::optional<Error> error;
};

extern HandleTable<Window> windows;

} // namespace hpcm::comm

#endif
