#include "launcher/rendezvous.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sys/wait.h>
#include <utility>

namespace hpcm::launcher {

using bootstrap::Kind;

namespace {

bool isProgramsFault(int signal) {
  return std::ranges::count(std::initializer_list<int>{SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL,
                                                       SIGTRAP, SIGSYS, SIGPIPE, SIGALRM, SIGXFSZ},
                            signal) != 0;
}

} // namespace

std::string Rendezvous::heard(int rank, const bootstrap::Frame &frame) {
  if (frame.kind == Kind::Abort) {
    fail({rank, frame.code > 0 && frame.code < 256 ? frame.code : 1, frame.text, true,
          frame.text.starts_with(bootstrap::lostTouch)});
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
          "was killed by signal " + std::to_string(signal) + " (" + strsignal(signal) + ")", true,
          !isProgramsFault(signal)});
    return;
  }
  const int status = WEXITSTATUS(waitStatus);
  const std::string cause = "exited with status " + std::to_string(status);
  // This is how a script between us and the program reports that it was killed.
  const bool isLoss = status == 128 + SIGKILL || status == 128 + SIGTERM;
  if (member.stage == Stage::Joined)
    fail({rank, status != 0 ? status : 1, cause + " without calling HPCM_Finalize", true, isLoss});
  else if (status != 0)
    fail({rank, status, cause, member.stage == Stage::Started, isLoss});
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
