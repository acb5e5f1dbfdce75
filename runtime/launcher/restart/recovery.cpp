#include "launcher/restart/recovery.h"

#include "launcher/restart/lease.h"

#include <cstring>

namespace hpcm::launcher {
namespace {

using checkpoint::Refusal;
using Cause = Ending::Cause;

bootstrap::Seconds checkpointTimeout(const Options &options) {
  try {
    return bootstrap::checkpointTimeout(options.variable(bootstrap::checkpointVariable));
  } catch (const std::runtime_error &error) {
    throw LaunchError(error.what(), 1);
  }
}

} // namespace

Recovery::Recovery(const Options &options, LineMerger &output, LineMerger &errors)
    : ranks(options.ranks), interval(options.checkpointInterval),
      timeout(checkpointTimeout(options)), store(options.checkpointFolder, options.ranks),
      ledger(options.ranks), input(store.pathOf(inputRecordName), store.pathOf(inputMarkName)),
      output(output), errors(errors), mostRestarts(options.mostRestarts) {
  output.filterWith(&ledger);
  output.outlastTermination(timeout);
  errors.outlastTermination(timeout);
}

std::string Recovery::nextStart() const {
  const auto &last = store.lastGood();
  return last ? "from the checkpoint of iteration " + std::to_string(last->manifest.iteration)
              : "from the beginning";
}

Recovery::Start Recovery::prepareRun() {
  const int lock = store.lock.lockForRanks();
  try {
    revokeLeases(store.root);
  } catch (const Refusal &reason) {
    warn(std::string("cannot shut out the ranks of a lost host, which must not thaw: ") +
         reason.what());
  }
  for (const std::string &complaint : store.findLastGood())
    warn(complaint);
  const auto &last = store.lastGood();
  if (!announcement.empty())
    errors.say("hpcm-run: " + announcement + nextStart());
  isPreempted = hasCommitted = false;
  ledger.startRun(last.has_value());
  for (int rank = 0; rank < ranks; ++rank)
    output.discard(rank);
  try {
    if (announcement.empty() && store.hasCheckpoints())
      input.continueRecord();
    return {store.root, last ? last->number : 0, lock, input.startRun(), input.feeder()};
  } catch (const Refusal &reason) {
    throw LaunchError(std::string("cannot replay the standard input: ") + reason.what(), 1);
  }
}

std::string Recovery::admit(const checkpoint::Identity &job) {
  if (std::string objection = store.objectionTo(job); !objection.empty())
    return objection;
  try {
    const bool wasOurs = store.admit(job);
    if (announcement.empty() && wasOurs)
      errors.say("hpcm-run: resuming " + nextStart());
    // A user who must type the input again needs the prompts too.
    const bool isContinued = wasOurs && (store.lastGood() || !isatty(STDIN_FILENO));
    input.startRecording();
    ledger.keepIn(store.pathOf(outputRecordName), isContinued);
  } catch (const Refusal &reason) {
    return "cannot keep checkpoints in '" + store.given + "': " + reason.what();
  }
  return "";
}

std::string Recovery::admitUnmigrated(int rank) {
  const std::string program = "the program of rank " + std::to_string(rank);
  if (store.hasCheckpoints())
    return store.refusal(program + " was not migrated with --checkpoint");
  input.startRecording();
  if (!std::exchange(hasUnmigratedRank, true))
    warn(program + " was not migrated with --checkpoint, so the job takes no checkpoints and is " +
         "not restarted");
  return "";
}

checkpoint::OutputMark Recovery::markOutput(int rank) const {
  return {ledger.positionOf(rank), output.held(rank)};
}

void Recovery::resumeOutput(int rank) {
  const checkpoint::OutputMark &mark = store.lastGood().value().manifest.parts[rank].output;
  output.discard(rank);
  ledger.resumeAt(rank, mark.position);
  output.add(rank, mark.held);
}

void Recovery::commit(std::int32_t attempt, const checkpoint::Manifest &manifest) {
  // No run will print again what came before the checkpoint.
  if (output.error() != 0)
    throw Refusal("the output before it could not be written");
  fdatasync(STDOUT_FILENO);
  input.sync();
  store.commit(attempt, manifest);
  for (int rank = 0; rank < ranks; ++rank)
    ledger.trust(rank, manifest.parts[rank].output.position);
  hasCommitted = true;
  if (afterCommit)
    afterCommit();
}

bool Recovery::restartsAfter(Ending &ending, const std::function<bool()> &mayResume) {
  if (ending.cause == Cause::Lost && isPreempted)
    ending = {Cause::Preempted, preemptedStatus, "preempted, and " + ending.message};
  // A preemption that has saved nothing counts as a restart, lest it repeat for ever.
  const bool isFree = ending.cause == Cause::Preempted && hasCommitted;
  if ((isFree || restarts < mostRestarts) &&
      (ending.cause == Cause::Lost || (ending.cause == Cause::Preempted && mayResume()))) {
    announcement = isFree ? "resuming "
                          : "restart " + std::to_string(++restarts) + " of " +
                                std::to_string(mostRestarts) + ", ";
    errors.say("hpcm-run: " + ending.message);
    return true;
  }
  if (ending.cause == Cause::Failed)
    showHeldBack();
  leaveFolder(ending);
  if (ending.cause == Cause::Preempted)
    ending.message += "; the same command resumes " + nextStart();
  else if (ending.cause == Cause::Lost)
    errors.say("hpcm-run: no restart is left of " + std::to_string(mostRestarts) +
               "; the same command resumes " + nextStart());
  return false;
}

/// They may be the reason for the failure, and no repeat at all.
void Recovery::showHeldBack() {
  constexpr int mostShown = 4;
  for (int rank = 0, shown = 0; rank < ranks && shown < mostShown; ++rank) {
    std::string text = ledger.heldBack(rank);
    if (text.empty())
      continue;
    if (text.ends_with('\n'))
      text.pop_back();
    errors.say("hpcm-run: the last output of rank " + std::to_string(rank) +
               " was held back as a repeat:\n" + text);
    ++shown;
  }
}

void Recovery::leaveFolder(const Ending &ending) {
  const bool isToBeResumed = ending.isToBeResumed();
  if (store.hasCheckpoints() ? ending.cause == Cause::Finished : !isToBeResumed) {
    store.clear();
    return;
  }
  if (isToBeResumed)
    ledger.trustAll();
  try {
    ledger.close();
    input.sync();
  } catch (const Refusal &reason) {
    warn(std::string("cannot record how far the input and output have come: ") + reason.what());
  }
}

} // namespace hpcm::launcher
