#include "launcher/rendezvous.h"

#include <cstring>
#include <sys/wait.h>
#include <utility>

namespace hpcm::launcher {

using bootstrap::Kind;

std::string Rendezvous::heard(int rank, const bootstrap::Frame &frame) {
  if (frame.kind == Kind::Abort) {
    fail({rank, frame.code > 0 && frame.code < 256 ? frame.code : 1, frame.text});
    return "";
  }
  Member &member = members[rank];
  if ((frame.kind != Kind::Exchange && frame.kind != Kind::Leave) || member.contribution) {
    fail({rank, 1, "spoke to the launcher out of turn; it may have started two programs at once"});
    return "";
  }
  member.stage = frame.kind == Kind::Leave ? Stage::Left : Stage::Joined;
  member.contribution = frame.text;
  if (++waiting < members.size()) {
    failIfWaitingForTheGone();
    return "";
  }
  waiting = 0;
  std::string answers;
  for (Member &each : members)
    answers += bootstrap::encode({Kind::Answer, 0, *std::exchange(each.contribution, {})});
  return answers;
}

void Rendezvous::exited(int rank, int waitStatus) {
  Member &member = members[rank];
  member.gone = true;
  if (WIFSIGNALED(waitStatus)) {
    const int signal = WTERMSIG(waitStatus);
    fail({rank, 128 + signal,
          "was killed by signal " + std::to_string(signal) + " (" + strsignal(signal) + ")"});
    return;
  }
  const int status = WEXITSTATUS(waitStatus);
  const std::string cause = "exited with status " + std::to_string(status);
  if (member.stage == Stage::Joined)
    fail({rank, status != 0 ? status : 1, cause + " without calling HPCM_Finalize"});
  else if (status != 0)
    fail({rank, status, cause, member.stage == Stage::Started});
  failIfWaitingForTheGone();
}

void Rendezvous::fail(Failure failure) {
  if (!firstFailure || (failure.stopsJob && !firstFailure->stopsJob))
    firstFailure = std::move(failure);
}

void Rendezvous::failIfWaitingForTheGone() {
  for (int rank = 0; waiting > 0 && rank < std::ssize(members); ++rank)
    if (members[rank].gone)
      fail({rank, 1, "exited without calling HPCM_Init, where other ranks wait for it"});
}

} // namespace hpcm::launcher
