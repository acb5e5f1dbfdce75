// Whether a message of middling length comes sooner through a ring or by reading the sender's
// memory. The ring wins between cores that share a cache, and loses between those that do not. A
// virtual machine's processors move from one case to the other, so the two are timed as messages
// come.
#ifndef HPCM_TRANSPORT_COPY_CHOICE_H
#define HPCM_TRANSPORT_COPY_CHOICE_H

#include <algorithm>
#include <array>

namespace hpcm::transport {

/// For one sender, and sizes within a factor of two.
class CopyChoice {
public:
  bool nextReads() {
    // The other way has two turns in a row, since the first finds the caches cold.
    const bool tries = ++count % trialEvery < 2;
    return (cost[1] < cost[0]) != tries;
  }

  /// A delay may have any cause, so a low cost counts at once and a high one only by degrees.
  void note(bool read, float nanosecondsPerByte) {
    float &known = cost[read ? 1 : 0];
    known = known == 0 ? nanosecondsPerByte : std::min(nanosecondsPerByte, 1.25F * known);
  }

private:
  static constexpr unsigned trialEvery = 64;

  /// Through the ring, and by reading; 0 until it is known.
  std::array<float, 2> cost{};
  unsigned count = 1;
};

} // namespace hpcm::transport

#endif
