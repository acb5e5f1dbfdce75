#include "comm/process.h"

#include "bootstrap/wire.h"
#include "comm/background.h"
#include "comm/communicator.h"
#include "comm/progress.h"
#include "comm/reduction.h"
#include "comm/request.h"
#include "optimize/setting.h"

#include <hpcm/optimize.h>

#include <cstdio>
#include <map>
#include <unistd.h>

namespace hpcm::comm {

std::atomic<Stage> stage = Stage::Unstarted;
// Neither is destroyed at exit, when a program's own destructors and threads may still call us.
Process *currentProcess = nullptr;

namespace {

bootstrap::Job *currentJob = nullptr;

bootstrap::Job &job() {
  if (!currentJob)
    currentJob = bootstrap::joinJob().release();
  return *currentJob;
}

void onLostMessage(const std::string &reason) {
  abortJob(1, std::string(bootstrap::lostTouch) + reason);
}

Deferring whatToDefer(const bootstrap::Place &place, const Settings &settings) {
  const bool usesNetwork = place.size > 1 && (settings.tcpOnly || place.localSize != place.size);
  if (optimize::setting() == optimize::Setting::Always || usesNetwork)
    return Deferring::Everything;
  // Shared memory answers sooner than a call can be deferred, unless ranks take turns on a core.
  return place.crowded && place.size > 1 ? Deferring::ShortReductions : Deferring::Nothing;
}

} // namespace

Process::Process(bootstrap::Job &job, int threadLevel)
    : job(job), settings(Settings::fromEnvironment(job.place.localSize == job.place.size)),
      threadLevel(threadLevel), deferring(whatToDefer(job.place, settings)),
      mailbox(job.place.size), flow(job.place.size, settings.eagerLimit), buffering(job.place.size),
      messagesSent(job.place.size) {
  const bootstrap::Place &place = job.place;
  if (place.size > 1)
    transport = std::make_unique<transport::Transport>(
        transport::Settings{
            place.size, place.localSize == place.size, settings.tcpOnly, onLostMessage,
            deviceMemory && settings.devicePaths.route == DevicePaths::Route::Network,
            place.localSize},
        mailbox);

  // A card is a host's name, a zero byte, and an address.
  const std::string ownHost = bootstrap::hostName();
  const std::vector<std::string> cards =
      job.exchange(ownHost + '\0' + (transport ? transport->address() : ""));
  std::map<std::string, int> firstOnHost;
  for (int peer = 0; peer < place.size; ++peer) {
    const std::string host = cards[peer].substr(0, cards[peer].find('\0'));
    hostOf.push_back(firstOnHost.try_emplace(host, peer).first->second);
    if (transport)
      transport->setPeer(peer, cards[peer].substr(host.size() + 1), host == ownHost);
  }
}

void initialize(int threadLevel) {
  if (stage != Stage::Unstarted)
    fail(HPCM_ERR_OTHER, "messaging can be initialized only once");
  const bool threaded = threadLevel == HPCM_THREAD_MULTIPLE;
  const ThreadIds programThreads = threaded ? currentThreads() : ThreadIds();
  currentProcess = new Process(job(), threadLevel);
  if (threaded)
    process().stalls.watchThreadsOtherThan(runtimeThreadsSince(programThreads));
  if (deviceMemory)
    deviceMemory->fail = [](const std::string &reason) { abortJob(1, reason); };
  if (process().deferring == Deferring::Nothing)
    hpcm_overlapping = 0;
  defineErrorHandlers();
  defineBasicDatatypes();
  defineOps();
  defineCommunicators(job().place.rank, job().place.size);
  defineRequests();
  if (threaded)
    RuntimeLock::form = RuntimeLock::Form::Mutex;
  messagingState = &process().inFlight;
  stage = Stage::Running;
}

void finalize() {
  background::stop();
  for (const HPCM_Comm comm : {HPCM_COMM_SELF, HPCM_COMM_WORLD})
    communicators[comm].attributes.clear(comm);
  Process &self = process();
  // A rank may still be waiting for a send of ours whose request was freed.
  Patience patience;
  self.job.exchange("", [&] {
    const bool moved = progress();
    if (moved)
      patience.reset();
    else
      patience.idleElsewhere();
    return moved;
  });
  patience.reset();
  if (self.transport)
    self.mailbox.discard(*self.transport);
  // Nobody polls after this, so nobody sees a connection close.
  self.job.leave();
  // The transport's memory may be pinned.
  if (deviceMemory)
    deviceMemory->release();
  self.transport.reset();
  messagingState = nullptr;
  stage = Stage::Finished;
}

void abortJob(int status, const std::string &cause) noexcept {
  std::fflush(stdout);
  std::fflush(stderr);
  // A job that was aborted has not succeeded, whatever the low byte of its code.
  status = (status & 0xff) != 0 ? status & 0xff : 1;
  try {
    job().abort(status, cause);
  } catch (const std::exception &) {
    std::fprintf(stderr, "hpcm: this process %s\n", cause.c_str());
  }
  _exit(status);
}

} // namespace hpcm::comm
