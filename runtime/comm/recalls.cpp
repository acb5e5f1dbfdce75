#include "comm/recalls.h"

#include "comm/note.h"
#include "comm/process.h"

#include <algorithm>

namespace hpcm::comm {

using transport::Kind;

Task Recalls::recall(Receipt message, Operation &send) {
  Operation question;
  unanswered.emplace_back(message, &question);
  if (message.peer == process().rank())
    answered(message, process().mailbox.drop(message.peer, message.sequence));
  else
    sendNote(message.peer, Kind::Recall, message.sequence);
  co_await question;
  co_await send;
  co_yield question.status;
}

void Recalls::answered(Receipt message, bool dropped) {
  const auto entry =
      std::ranges::find(unanswered, message, &std::pair<Receipt, Operation *>::first);
  entry->second->status.hpcm_cancelled = dropped ? 1 : 0;
  entry->second->finish();
  unanswered.erase(entry);
}

void Recalls::answer() {
  Mailbox &mailbox = process().mailbox;
  std::erase_if(toAnswer, [&](const Receipt &message) {
    // The question may have overtaken its message.
    if (!mailbox.hasSeen(message.peer, message.sequence))
      return false;
    const bool dropped = mailbox.drop(message.peer, message.sequence);
    sendNote(message.peer, dropped ? Kind::Recalled : Kind::TooLate, message.sequence);
    return true;
  });
}

} // namespace hpcm::comm
