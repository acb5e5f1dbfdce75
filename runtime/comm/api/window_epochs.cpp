// The calls that open and close access to a window.
#include "comm/api/envelope.h"
#include "comm/collective/collective.h"
#include "comm/one_sided/window.h"

#include <algorithm>
#include <atomic>

using namespace hpcm::comm;

namespace {

/// Operations that have failed are reported by the next of these calls.
template <class Body>
int synchronize(const char *function, HPCM_Win win, Body body) {
  return call(function, win, [&] {
    Window &window = windows[win];
    std::atomic_thread_fence(std::memory_order_seq_cst);
    body(window, window.epochs);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    window.throwIfFailed();
  });
}

void checkAssertion(int assertion, int allowed) {
  if (assertion & ~allowed)
    fail(HPCM_ERR_ASSERT, "%d is no assertion for this call", assertion);
}

void expect(bool inOrder, const char *complaint) {
  if (!inOrder)
    fail(HPCM_ERR_RMA_SYNC, "%s", complaint);
}

void expectNoAccess(const Epochs &epochs) {
  expect(epochs.locks.empty(), "this rank still holds a lock on the window");
  expect(!epochs.started, "HPCM_Win_start has had no HPCM_Win_complete");
}

/// Sorted.
std::vector<int> ranksIn(const Window &window, HPCM_Group group) {
  std::vector<int> ranks;
  for (const int member : groups[group].members()) {
    if (!window.comm->group->contains(member))
      fail(HPCM_ERR_GROUP, "the group holds a process that the window does not");
    ranks.push_back(window.comm->group->rankOf(member));
  }
  std::ranges::sort(ranks);
  return ranks;
}

/// Empty for HPCM_PROC_NULL.
std::vector<int> oneRank(const Window &window, int rank) {
  if (rank < 0 || rank >= window.comm->size()) {
    specialRank(*window.comm, rank, Direction::Send);
    return {};
  }
  return {rank};
}

void lock(Window &window, const std::vector<int> &ranks, Action kind, int assertion) {
  checkAssertion(assertion, HPCM_MODE_NOCHECK);
  const bool asks = !(assertion & HPCM_MODE_NOCHECK);
  for (const int rank : ranks)
    expect(window.epochs.locks.emplace(rank, asks).second, "this rank already holds that lock");
  // A fence that a lock follows opened no epoch.
  window.epochs.fenced = false;
  if (asks)
    window.lock(ranks, kind);
}

void unlock(Window &window, const std::vector<int> &ranks) {
  bool asked = false;
  for (const int rank : ranks) {
    const auto held = window.epochs.locks.extract(rank);
    expect(!held.empty(), "this rank does not hold that lock");
    asked = held.mapped();
  }
  if (asked)
    window.unlock(ranks);
  else
    window.flush(ranks);
  pollOnce();
}

/// No `rank` stands for all.
int flush(const char *function, HPCM_Win win, std::optional<int> rank,
          void (Window::*how)(Window::Ranks)) {
  return synchronize(function, win, [&](Window &window, const Epochs &epochs) {
    const std::vector<int> ranks = rank ? oneRank(window, *rank) : window.comm->ranks();
    expect(rank ? ranks.empty() || epochs.locks.contains(*rank) : !epochs.locks.empty(),
           "a flush needs a lock on its target");
    (window.*how)(ranks);
    // A program may be polling its own memory for another rank's operation.
    pollOnce();
  });
}

bool originsCompleted(const Epochs &epochs) {
  expect(epochs.posted.has_value(), "there has been no HPCM_Win_post");
  return std::ranges::all_of(*epochs.posted, &Receive::done);
}

} // namespace

int HPCM_Win_fence(int assertion, HPCM_Win win) {
  return synchronize(__func__, win, [&](Window &window, Epochs &epochs) {
    checkAssertion(assertion,
                   HPCM_MODE_NOSTORE | HPCM_MODE_NOPUT | HPCM_MODE_NOPRECEDE | HPCM_MODE_NOSUCCEED);
    expectNoAccess(epochs);
    expect(!epochs.posted, "HPCM_Win_post has had no HPCM_Win_wait");
    window.flush(window.comm->ranks());
    run(barrier(Team(*window.comm)));
    epochs.fenced = !(assertion & HPCM_MODE_NOSUCCEED);
  });
}

int HPCM_Win_post(HPCM_Group group, int assertion, HPCM_Win win) {
  return synchronize(__func__, win, [&](Window &window, Epochs &epochs) {
    checkAssertion(assertion, HPCM_MODE_NOCHECK | HPCM_MODE_NOSTORE | HPCM_MODE_NOPUT);
    expect(!epochs.posted, "HPCM_Win_post has had no HPCM_Win_wait");
    const std::vector<int> origins = ranksIn(window, group);
    epochs.posted.emplace();
    for (const int origin : origins) {
      epochs.posted->emplace_back(Buffer(),
                                  windowEnvelope(*window.comm, origin, WindowTag::Complete));
      window.server.send({}, origin, WindowTag::Post);
    }
  });
}

int HPCM_Win_start(HPCM_Group group, int assertion, HPCM_Win win) {
  return synchronize(__func__, win, [&](Window &window, Epochs &epochs) {
    checkAssertion(assertion, HPCM_MODE_NOCHECK);
    expectNoAccess(epochs);
    epochs.started = ranksIn(window, group);
    epochs.fenced = false;
    for (const int target : *epochs.started)
      wait(Receive(Buffer(), windowEnvelope(*window.comm, target, WindowTag::Post)));
  });
}

int HPCM_Win_complete(HPCM_Win win) {
  return synchronize(__func__, win, [&](Window &window, Epochs &epochs) {
    expect(epochs.started.has_value(), "there has been no HPCM_Win_start");
    window.flush(*epochs.started);
    std::list<Send> sends;
    for (const int target : *epochs.started)
      sends.emplace_back(Buffer(), windowEnvelope(*window.comm, target, WindowTag::Complete));
    for (const Send &send : sends)
      wait(send);
    epochs.started.reset();
  });
}

int HPCM_Win_wait(HPCM_Win win) {
  return synchronize(__func__, win, [&](Window &, Epochs &epochs) {
    waitUntil([&] { return originsCompleted(epochs); });
    epochs.posted.reset();
  });
}

int HPCM_Win_test(HPCM_Win win, int *flag) {
  return synchronize(__func__, win, [&](Window &, Epochs &epochs) {
    pollOnce();
    required(flag, "flag") = originsCompleted(epochs);
    if (*flag)
      epochs.posted.reset();
  });
}

int HPCM_Win_lock(int lock_type, int rank, int assertion, HPCM_Win win) {
  return synchronize(__func__, win, [&](Window &window, const Epochs &epochs) {
    if (lock_type != HPCM_LOCK_SHARED && lock_type != HPCM_LOCK_EXCLUSIVE)
      fail(HPCM_ERR_LOCKTYPE, "%d is no kind of lock", lock_type);
    expect(!epochs.started, "HPCM_Win_start has had no HPCM_Win_complete");
    lock(window, oneRank(window, rank),
         lock_type == HPCM_LOCK_SHARED ? Action::LockShared : Action::LockExclusive, assertion);
  });
}

int HPCM_Win_unlock(int rank, HPCM_Win win) {
  return synchronize(__func__, win, [&](Window &window, const Epochs &epochs) {
    expect(!epochs.lockedAll, "HPCM_Win_lock_all ends with HPCM_Win_unlock_all");
    unlock(window, oneRank(window, rank));
  });
}

int HPCM_Win_lock_all(int assertion, HPCM_Win win) {
  return synchronize(__func__, win, [&](Window &window, Epochs &epochs) {
    expectNoAccess(epochs);
    lock(window, window.comm->ranks(), Action::LockAll, assertion);
    epochs.lockedAll = true;
  });
}

int HPCM_Win_unlock_all(HPCM_Win win) {
  return synchronize(__func__, win, [&](Window &window, Epochs &epochs) {
    expect(std::exchange(epochs.lockedAll, false), "there has been no HPCM_Win_lock_all");
    unlock(window, window.comm->ranks());
  });
}

int HPCM_Win_flush(int rank, HPCM_Win win) { return flush(__func__, win, rank, &Window::flush); }

int HPCM_Win_flush_all(HPCM_Win win) { return flush(__func__, win, std::nullopt, &Window::flush); }

int HPCM_Win_flush_local(int rank, HPCM_Win win) {
  return flush(__func__, win, rank, &Window::flushLocally);
}

int HPCM_Win_flush_local_all(HPCM_Win win) {
  return flush(__func__, win, std::nullopt, &Window::flushLocally);
}

int HPCM_Win_sync(HPCM_Win win) {
  return synchronize(__func__, win, [](Window &, Epochs &) { pollOnce(); });
}
