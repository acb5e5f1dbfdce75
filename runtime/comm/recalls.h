// Cancelling a send: the sender asks the receiver to drop the message, if nothing has matched it.
#ifndef HPCM_COMM_RECALLS_H
#define HPCM_COMM_RECALLS_H

#include "comm/task.h"

#include <vector>

namespace hpcm::comm {

/// Names a message between this rank and another of the world.
struct Receipt {
  bool operator==(const Receipt &) const = default;

  int peer = HPCM_PROC_NULL;
  std::uint32_t sequence = 0;
};

class Recalls {
public:
  /// Ends once the receiver has answered and `send` is done, with a status that gives the answer.
  Task recall(Receipt message, Operation &send);

  void asked(Receipt message) { toAnswer.push_back(message); }
  void answered(Receipt message, bool dropped);
  /// Sends the answers that are due. Not for use inside the transport's callbacks.
  void settle() {
    if (!toAnswer.empty())
      answer();
  }

private:
  void answer();

  std::vector<Receipt> toAnswer;
  std::vector<std::pair<Receipt, Operation *>> unanswered;
};

} // namespace hpcm::comm

#endif
