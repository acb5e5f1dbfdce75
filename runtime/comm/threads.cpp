#include "comm/threads.h"

#include "bootstrap/launcher_link.h"
#include "comm/progress.h"

#include <csignal>
#include <cstdlib>
#include <dirent.h>
#include <fstream>
#include <limits>
#include <linux/futex.h>
#include <memory>
#include <string>
#include <sys/syscall.h>

namespace hpcm::comm {
namespace {

/// The program's locale might group digits.
std::ifstream openPlain(const std::string &path) {
  std::ifstream file;
  file.imbue(std::locale::classic());
  file.open(path);
  return file;
}

std::ifstream fileOf(int thread, const char *name) {
  return openPlain("/proc/self/task/" + std::to_string(thread) + "/" + name);
}

bool isPrivateMemory(std::uintptr_t address) {
  std::ifstream maps = openPlain("/proc/self/maps");
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  for (std::string access; (maps >> std::hex >> start).ignore() >> end >> access;) {
    if (address >= start && address < end)
      return access.ends_with('p');
    maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return false;
}

/// Mutexes, condition variables, joins and OpenMP's barriers all wait on a futex.
bool isParked(int thread) {
  long call = 0;
  std::uintptr_t address = 0, operation = 0, value = 0, timeout = 0;
  if (!(fileOf(thread, "syscall") >> call >> std::hex >> address >> operation >> value >> timeout))
    return false;
  const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  return call == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
         timeout == 0 && !RuntimeLock::isAt(address) &&
         ((operation & FUTEX_PRIVATE_FLAG) != 0 || isPrivateMemory(address));
}

std::optional<std::uint64_t> switchesOf(int thread) {
  std::ifstream status = fileOf(thread, "status");
  std::uint64_t count = 0;
  for (std::string word; status >> word;)
    if (word == "voluntary_ctxt_switches:" && status >> count)
      return count;
  return std::nullopt;
}

/// A handler may post a semaphore. Those for faults and for ending the job do not count.
bool handlesWakingSignals() {
  const auto handled = [](int signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  };
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal)
    if (handled(signal))
      return true;
  return handled(SIGALRM) || handled(SIGUSR1) || handled(SIGUSR2) || handled(SIGCHLD) ||
         handled(SIGIO);
}

} // namespace

ThreadIds currentThreads() {
  ThreadIds threads;
  const std::unique_ptr<DIR, int (*)(DIR *)> folder(opendir("/proc/self/task"), closedir);
  while (const dirent *entry = folder ? readdir(folder.get()) : nullptr)
    if (const long thread = std::strtol(entry->d_name, nullptr, 10); thread > 0)
      threads.insert(static_cast<int>(thread));
  return threads;
}

ThreadIds runtimeThreadsSince(const ThreadIds &before) {
  ThreadIds threads = currentThreads();
  std::erase_if(threads, [&](int thread) {
    std::string name;
    fileOf(thread, "comm") >> name;
    if (name == bootstrap::checkpointThreadName)
      return false;
    return before.contains(thread) || (name != bootstrap::backgroundThreadName && name != "async");
  });
  return threads;
}

std::optional<SwitchCounts> parkedThreads(const ThreadIds &except) {
  const ThreadIds threads = currentThreads();
  SwitchCounts counts;
  for (const int thread : threads) {
    if (except.contains(thread))
      continue;
    const auto switches = isParked(thread) ? switchesOf(thread) : std::nullopt;
    if (!switches)
      return std::nullopt;
    counts[thread] = *switches;
  }
  if (threads.empty() || (!counts.empty() && handlesWakingSignals()))
    return std::nullopt;
  return counts;
}

} // namespace hpcm::comm
