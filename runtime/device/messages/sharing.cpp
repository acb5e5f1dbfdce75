#include "device/messages/sharing.h"

#include "device/messages/backend.h"
#include "device/shared/allocations.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <fcntl.h>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>
#include <utility>

namespace hpcm::device {
namespace {

// One for each shared allocation, in memory that its owner and its users all map. So a free sends
// no message and waits for nobody.
struct Notice {
  // 0 once the program has freed the allocation.
  std::atomic<std::uint32_t> serial;
  std::atomic<int> users;
};
using Board = std::array<Notice, 1024>;

struct Address {
  std::int32_t process, descriptor;
  // Tells the board from that of a process with the same number in another container.
  std::uint64_t token;
};

struct Description {
  Address board;
  std::uint32_t notice, serial;
  std::uint64_t offset;
  backend::IpcHandle handle;
};

struct Opened {
  // Null if it could not be opened.
  void *start;
  Notice *notice;
  std::uint32_t serial;
};

struct State {
  std::mutex mutex;
  Address own = {};
  Board *board = nullptr;
  std::uint32_t lastSerial = 0;
  // With a serial of 0 where the device refused.
  std::map<void *, Description> shared;
  std::map<void *, Notice *> kept;
  // By token.
  std::map<std::uint64_t, Board *> boards;
  // By token, serial and device.
  std::map<std::tuple<std::uint64_t, std::uint32_t, int>, Opened> opened;
};

std::atomic<bool> inUse = false;

// Never destroyed, since programs free memory from the destructors of their own globals.
State &state() {
  static State &instance = *new State;
  return instance;
}

std::string nameOf(std::uint64_t token) { return "hpcm-ipc-" + std::to_string(token); }

Board *mapBoard(int descriptor) {
  void *memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<Board *>(memory);
}

Board *ownBoard() {
  Address &own = state().own;
  if (own.process == 0 && getrandom(&own.token, sizeof own.token, 0) == sizeof own.token) {
    own.process = getpid();
    own.descriptor = memfd_create(nameOf(own.token).c_str(), MFD_CLOEXEC);
    if (own.descriptor >= 0 && ftruncate(own.descriptor, sizeof(Board)) == 0)
      state().board = mapBoard(own.descriptor);
  }
  return state().board;
}

Board *boardAt(const Address &address) {
  const auto [known, isNew] = state().boards.try_emplace(address.token);
  if (!isNew)
    return known->second;
  const std::string path =
      "/proc/" + std::to_string(address.process) + "/fd/" + std::to_string(address.descriptor);
  std::array<char, 128> target{};
  if (readlink(path.c_str(), target.data(), target.size() - 1) < 0 ||
      !std::string_view(target.data()).starts_with("/memfd:" + nameOf(address.token)))
    return nullptr;
  if (const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC); descriptor >= 0) {
    known->second = mapBoard(descriptor);
    close(descriptor);
  }
  return known->second;
}

Description describe(void *start) {
  Description description = {};
  Board *board = ownBoard();
  if (!board)
    return description;
  const auto isFree = [](const Notice &notice) { return notice.serial == 0 && notice.users == 0; };
  auto *const notice = std::ranges::find_if(*board, isFree);
  if (notice != board->end() &&
      succeedsQuietly([&] { return backend::exportMemory(description.handle, start); })) {
    description.board = state().own;
    description.notice = notice - board->begin();
    description.serial = notice->serial = ++state().lastSerial;
  }
  return description;
}

void closeOpened(const Opened &opened, int device) {
  if (!opened.start)
    return;
  const OnDevice there(device);
  succeedsQuietly([&] { return backend::closeImported(opened.start); });
  --opened.notice->users;
}

void sweep(bool closesAll, bool freesAll) {
  std::erase_if(state().opened, [&](const auto &entry) {
    const bool isStale = closesAll || entry.second.notice->serial != entry.second.serial;
    if (isStale)
      closeOpened(entry.second, std::get<2>(entry.first));
    return isStale;
  });
  std::erase_if(state().kept, [&](const auto &entry) {
    const bool isUnused = freesAll || entry.second->users == 0;
    if (isUnused)
      succeedsQuietly([&] { return backend::free(entry.first); });
    return isUnused;
  });
}

} // namespace

bool share(const void *pointer, Passport &passport) {
  const std::optional<Allocation> allocation = findAllocation(pointer);
  if (!allocation || allocation->kind != Allocation::Kind::device)
    return false;
  inUse = true;
  const std::scoped_lock lock(state().mutex);
  // First, so that no notice is given out again while memory is kept under it.
  sweep(false, false);
  auto known = state().shared.find(allocation->start);
  if (known == state().shared.end()) {
    const OnDevice there(allocation->device);
    known = state().shared.emplace(allocation->start, describe(allocation->start)).first;
  }
  Description description = known->second;
  description.offset = static_cast<const char *>(pointer) - static_cast<char *>(allocation->start);
  passport = std::bit_cast<Passport>(description);
  return description.serial != 0;
}

const void *openShared(const Passport &passport, int device) {
  const auto description = std::bit_cast<Description>(passport);
  inUse = true;
  const std::scoped_lock lock(state().mutex);
  // The owner may have the same address for new memory, whose handle opens only after the old one.
  sweep(false, false);
  Board *board = boardAt(description.board);
  if (!board)
    return nullptr;
  const auto [entry, isNew] = state().opened.try_emplace(
      {description.board.token, description.serial, device},
      Opened{nullptr, &(*board)[description.notice], description.serial});
  Opened &opened = entry->second;
  if (isNew) {
    if (succeedsQuietly([&] { return backend::importMemory(&opened.start, description.handle); }))
      ++opened.notice->users;
    else
      opened.start = nullptr;
  }
  return opened.start ? static_cast<char *>(opened.start) + description.offset : nullptr;
}

bool keepWhileShared(void *start) {
  if (!inUse)
    return false;
  const std::scoped_lock lock(state().mutex);
  sweep(false, false);
  const auto entry = state().shared.extract(start);
  if (!entry || entry.mapped().serial == 0)
    return false;
  Notice &notice = (*state().board)[entry.mapped().notice];
  notice.serial = 0;
  return notice.users != 0 && state().kept.emplace(start, &notice).second;
}

void sweepShared() {
  if (!inUse)
    return;
  const std::scoped_lock lock(state().mutex);
  sweep(false, false);
}

void stopSharing(bool resets) {
  if (!inUse)
    return;
  const std::scoped_lock lock(state().mutex);
  sweep(true, resets);
  if (resets)
    for (const auto &[start, description] : std::exchange(state().shared, {}))
      if (description.serial != 0)
        (*state().board)[description.notice].serial = 0;
}

} // namespace hpcm::device
