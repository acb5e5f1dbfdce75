#include "bootstrap/pmix_job.h"

#include "bootstrap/pmix_client.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sched.h>
#include <unistd.h>

namespace hpcm::bootstrap {
namespace {

/// The launcher has bound the ranks, so only their masks together show whether they share cores.
Place findPlace(PmixClient &client) {
  cpu_set_t mask{};
  const bool known = sched_getaffinity(0, sizeof mask, &mask) == 0;
  if (!known)
    std::memset(&mask, 0xff, sizeof mask);
  const std::string host = hostName() + '\0';
  const std::string mine = host + std::string(reinterpret_cast<char *>(&mask), sizeof mask);

  Place place{.rank = client.rank(), .size = client.size(), .localSize = 0};
  for (const std::string &card : client.exchange(mine, {})) {
    if (!card.starts_with(host))
      continue;
    cpu_set_t other{};
    card.copy(reinterpret_cast<char *>(&other), sizeof other, host.size());
    CPU_OR(&mask, &mask, &other);
    ++place.localSize;
  }
  place.crowded = place.localSize > CPU_COUNT(&mask);
  return place;
}

/// Nobody sees the whole job here, so deadlocks go unreported.
class PmixJob final : public Job {
public:
  explicit PmixJob(std::unique_ptr<PmixClient> connected)
      : Job(findPlace(*connected)), client(std::move(connected)) {
    on_exit(exiting, this);
  }

  std::vector<std::string> exchange(const std::string &mine, const Idle &idle) override {
    return client->exchange(mine, idle);
  }
  void leave() override {
    member = 0;
    client->finalize();
  }
  void abort(int status, const std::string &cause) override {
    const std::string message =
        "rank " + std::to_string(place.rank) + " on " + hostName() + " " + cause;
    std::fprintf(stderr, "hpcm: %s\n", message.c_str());
    if (member == getpid())
      client->abort(status, message);
  }

  bool reportStall(const Stall &) override { return true; }
  void confirmStall() override {}
  bool mustBuffer() override { return false; }

private:
  /// srun would leave the other ranks waiting for ever.
  static void exiting(int status, void *address) {
    auto &job = *static_cast<PmixJob *>(address);
    if (job.member != getpid())
      return;
    std::fflush(nullptr);
    status &= 0xff;
    job.abort(status != 0 ? status : 1,
              "exited with status " + std::to_string(status) + " without calling HPCM_Finalize");
    if (status == 0)
      _exit(1);
  }

  std::unique_ptr<PmixClient> client;
  /// The process that must leave the job, which one forked from it need not. 0 once it has.
  pid_t member = getpid();
};

} // namespace

std::unique_ptr<Job> joinPmixJob() {
  auto job = std::make_unique<PmixJob>(std::make_unique<PmixClient>());
  // A program that this rank starts must not take its place.
  unsetenv(pmixVariable);
  return job;
}

} // namespace hpcm::bootstrap
