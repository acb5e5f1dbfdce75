// Lets a sender go on by fetching its offer before any receive has asked for it. That costs memory
// and a copy, so it is done only where the program has shown that it needs it.
#ifndef HPCM_COMM_BUFFERING_H
#define HPCM_COMM_BUFFERING_H

#include "comm/call.h"
#include "comm/mailbox.h"

#include <chrono>
#include <cstdint>
#include <vector>

namespace hpcm::comm {

class Buffering {
public:
  explicit Buffering(int ranks) : senders(ranks) {}

  /// The offer has met no receive, and its send is not synchronous.
  void consider(Arrival &offer) { offers.push_front(offer); }
  /// A buffered message has been received or dropped.
  void release(const Arrival &arrival);

  bool hasOffers() const { return !offers.empty(); }
  /// Whether fetchAll() would fetch anything.
  bool canHelp() const;
  /// For when the job is known to be stuck.
  void fetchAll();
  /// From now on, `call` fetches the offers that it finds without delay.
  void trust(const Call &call);
  /// For when a wait or a test has found nothing to do. It fetches what this call is known to need
  /// and, sparingly, old offers: a job with a rank that polls is never known to be stuck.
  /// Returns whether it fetched any.
  bool tend();

private:
  struct Sender {
    /// Bytes of its long messages that are buffered, and how many may be without proof of need.
    std::size_t held = 0;
    std::size_t allowance = 0;
  };
  struct Lesson {
    Call call;
    bool proven;
  };

  bool fits(const Arrival &offer) const;
  bool isAllowed(const Arrival &offer) const;
  void fetch(Arrival &offer);
  bool fetchOld();
  Lesson &lessonFor(const Call &call);

  /// The newest first: a sender that is blocked is blocked on its last.
  List<Arrival> offers;
  std::vector<Sender> senders;
  std::size_t held = 0;
  std::vector<Lesson> lessons;
  std::chrono::steady_clock::time_point nextSweep;
};

} // namespace hpcm::comm

#endif
