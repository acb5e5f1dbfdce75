#include "transport/loss.h"

#include <atomic>
#include <unistd.h>

namespace hpcm::transport {
namespace {

void (*failJob)(const std::string &) = nullptr;

} // namespace

void reportLossTo(void (*fail)(const std::string &)) { failJob = fail; }

void awaitLauncher() {
  static std::atomic_flag paused;
  if (!paused.test_and_set())
    sleep(1);
}

void lose(const std::string &what, const char *why) {
  if (!failJob)
    return;
  awaitLauncher();
  failJob(what + ": " + why);
}

} // namespace hpcm::transport
