#include "bootstrap/pmix_client.h"

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <mutex>
#include <optional>
#include <pmix.h>
#include <stdexcept>
#include <utility>

// Only what the standard fixes for all versions is used: no macro that hides a call.
#define PMIX_FUNCTION(name) symbol<decltype(::name)>(#name)

namespace hpcm::bootstrap {
namespace {

void *library() {
  static void *const handle = [] {
    // The loader's path comes first, so that a site's module decides which PMIx is used.
    void *found = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
    if (!found)
      found = dlopen(HPCM_PMIX_FOLDER "/libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
    if (!found)
      throw std::runtime_error("libpmix.so.2 cannot be loaded");
    return found;
  }();
  return handle;
}

template <class Function>
Function *symbol(const char *name) {
  void *address = dlsym(library(), name);
  if (!address)
    throw std::runtime_error(std::string("libpmix.so.2 has no ") + name);
  return reinterpret_cast<Function *>(address);
}

void check(pmix_status_t status, const char *call) {
  if (status != PMIX_SUCCESS)
    throw std::runtime_error(std::string(call) +
                             " failed: " + PMIX_FUNCTION(PMIx_Error_string)(status));
}

/// Threads that start meanwhile never take one of the program's signals.
class SignalsBlocked {
public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
  }
  SignalsBlocked(const SignalsBlocked &) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

private:
  sigset_t before{};
};

/// The outcome of a call that PMIx completes in its own thread.
class Completion {
public:
  static void complete(pmix_status_t status, void *address) {
    auto &self = *static_cast<Completion *>(address);
    const std::lock_guard lock(self.mutex);
    self.status = status;
    self.changed.notify_one();
  }

  pmix_status_t wait(const Job::Idle &idle) {
    std::unique_lock lock(mutex);
    while (!status) {
      if (!idle) {
        changed.wait(lock);
        continue;
      }
      lock.unlock();
      const bool busy = idle();
      lock.lock();
      if (!busy && !status)
        changed.wait_for(lock, std::chrono::milliseconds(1));
    }
    return *std::exchange(status, std::nullopt);
  }

private:
  std::mutex mutex;
  std::condition_variable changed;
  std::optional<pmix_status_t> status;
};

struct ValueDeleter {
  void operator()(pmix_value_t *value) const {
    if (value->type == PMIX_BYTE_OBJECT)
      std::free(value->data.bo.bytes);
    std::free(value);
  }
};
using Value = std::unique_ptr<pmix_value_t, ValueDeleter>;

} // namespace

struct PmixClient::Connection {
  Value get(pmix_rank_t rank, const char *key, pmix_data_type_t type) const {
    pmix_proc_t owner = self;
    owner.rank = rank;
    pmix_value_t *found = nullptr;
    check(PMIX_FUNCTION(PMIx_Get)(&owner, key, nullptr, 0, &found), "PMIx_Get");
    Value value(found);
    if (!value || value->type != type)
      throw std::runtime_error(std::string("PMIx gave a value of another type for ") + key);
    return value;
  }

  void fence(const Job::Idle &idle) {
    const pmix_status_t status =
        PMIX_FUNCTION(PMIx_Fence_nb)(&everyone, 1, &collect, 1, Completion::complete, &fenced);
    if (status != PMIX_OPERATION_SUCCEEDED)
      check(status == PMIX_SUCCESS ? fenced.wait(idle) : status, "PMIx_Fence");
  }

  pmix_proc_t self{};
  int size = 0;
  int exchanges = 0;
  // A fence uses these until it completes, which may be after `idle` has thrown.
  pmix_proc_t everyone{};
  pmix_info_t collect{};
  Completion fenced;
};

PmixClient::PmixClient() : connection(std::make_unique<Connection>()) {
  Connection &made = *connection;
  {
    const SignalsBlocked blocked;
    check(PMIX_FUNCTION(PMIx_Init)(&made.self, nullptr, 0), "PMIx_Init");
  }
  made.size =
      static_cast<int>(made.get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32)->data.uint32);
  made.everyone = made.self;
  made.everyone.rank = PMIX_RANK_WILDCARD;
  std::string_view(PMIX_COLLECT_DATA).copy(made.collect.key, PMIX_MAX_KEYLEN);
  made.collect.value.type = PMIX_BOOL;
  made.collect.value.data.flag = true;
}

PmixClient::~PmixClient() = default;

int PmixClient::rank() const { return static_cast<int>(connection->self.rank); }
int PmixClient::size() const { return connection->size; }

std::vector<std::string> PmixClient::exchange(const std::string &mine, const Job::Idle &idle) {
  const std::string key = "hpcm." + std::to_string(++connection->exchanges);
  // The first byte keeps the value from being empty.
  std::string bytes = '=' + mine;
  pmix_value_t value{};
  value.type = PMIX_BYTE_OBJECT;
  value.data.bo = {bytes.data(), bytes.size()};
  check(PMIX_FUNCTION(PMIx_Put)(PMIX_GLOBAL, key.c_str(), &value), "PMIx_Put");
  check(PMIX_FUNCTION(PMIx_Commit)(), "PMIx_Commit");
  connection->fence(idle);

  std::vector<std::string> all;
  all.reserve(size());
  for (int peer = 0; peer < size(); ++peer) {
    const Value given = connection->get(peer, key.c_str(), PMIX_BYTE_OBJECT);
    all.emplace_back(std::string_view(given->data.bo.bytes, given->data.bo.size).substr(1));
  }
  return all;
}

void PmixClient::finalize() {
  connection->fence({});
  check(PMIX_FUNCTION(PMIx_Finalize)(nullptr, 0), "PMIx_Finalize");
}

void PmixClient::abort(int status, const std::string &message) {
  PMIX_FUNCTION(PMIx_Abort)(status, message.c_str(), nullptr, 0);
}

} // namespace hpcm::bootstrap
