#include "device/cpu/strict_memory.h"

#include "device/cpu/streams.h"

#include <hpcm/cpu/runtime.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

bool hpcm::cpu::isStrict = false;

namespace hpcm::cpu::strict {
namespace {

using device::Allocation;

size_t pageBytes() { return sysconf(_SC_PAGESIZE); }
size_t roundUp(size_t bytes) { return (bytes + pageBytes() - 1) / pageBytes() * pageBytes(); }

[[noreturn]] void refuse(const std::string &action) {
  fail(("HPCM_CPU_STRICT: cannot " + action + ": " + std::strerror(errno)).c_str());
}

// A file that grows as it is needed.
struct Zone {
  int file = -1;
  size_t used = 0;
  // Sizes by offset.
  std::map<size_t, size_t> taken, holes;
};

struct Arena {
  // One zone each for device, managed and pinned memory, which is the order of their kinds.
  std::array<Zone, 3> zones;
  size_t zoneBytes = sysconf(_SC_PHYS_PAGES) * pageBytes();
  char *guarded = nullptr, *open = nullptr;
  // -1 where the protection of pages is changed instead.
  int key = -1;
  bool protects = true;
  unsigned openings = 0;
  struct sigaction otherHandler = {};

  size_t offsetOf(const void *pointer) const {
    return reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(guarded);
  }
};

// Never destroyed, since programs free memory from the destructors of their own globals.
Arena *arena = nullptr;

char *mapZones(int deviceProtection) {
  const size_t size = arena->zoneBytes;
  void *whole =
      mmap(nullptr, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (whole == MAP_FAILED)
    refuse("reserve addresses for device memory");
  for (size_t zone = 0; zone < 3; ++zone)
    if (mmap(static_cast<char *>(whole) + zone * size, size,
             zone == 0 ? deviceProtection : PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             arena->zones[zone].file, 0) == MAP_FAILED)
      refuse("map device memory");
  madvise(whole, 3 * size, MADV_DONTDUMP);
  return static_cast<char *>(whole);
}

void protectDevicePages() {
  if (arena->protects && arena->key < 0 &&
      mprotect(arena->guarded, arena->zones[0].used,
               arena->openings != 0 ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
    refuse("protect device memory");
}

// The fault comes from the program's own code, so it is safe to take locks and to print.
void onFault(int signal, siginfo_t *details, void *context) {
  const size_t offset = arena->offsetOf(details->si_addr), zone = offset / arena->zoneBytes;
  if (zone == 2 && inKernel()) {
    mprotect(arena->guarded + offset / pageBytes() * pageBytes(), 1, PROT_READ | PROT_WRITE);
    return;
  }
  if (zone == 0 || zone == 2) {
    const std::string where = hpcm_call_site ? std::string(hpcm_call_site) : "hpcm";
    std::fflush(stdout);
    std::fprintf(stderr,
                 zone == 0 ? "%s: error: the host touched device memory, in %s; copy it first "
                             "[missing-copy]\n"
                           : "%s: error: the host touched pinned memory, in %s, while a copy into "
                             "it was under way; wait for its stream first [missing-sync]\n",
                 where.c_str(), describeAllocation(details->si_addr).c_str());
  } else if (arena->otherHandler.sa_flags & SA_SIGINFO) {
    return arena->otherHandler.sa_sigaction(signal, details, context);
  }
  // The access is made again, so that a debugger or a core file has its line.
  sigaction(SIGSEGV, &arena->otherHandler, nullptr);
  if (details->si_code <= 0)
    raise(signal);
}

// Not when the library is loaded, since UCX and others set their own handlers then.
void watchFaults() {
  struct sigaction action = {};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &arena->otherHandler);
}

[[gnu::constructor(101)]] void start() {
  const char *setting = std::getenv("HPCM_CPU_STRICT");
  const std::string_view mode = setting ? setting : "";
  if (mode.empty() || mode == "0")
    return;
  if (mode != "1" && mode != "pages" && mode != "unprotected") {
    std::fprintf(stderr,
                 "hpcm: error: HPCM_CPU_STRICT is '%s'; it must be 0, 1, pages or unprotected\n",
                 setting);
    std::_Exit(1);
  }
  arena = new Arena;
  arena->protects = mode != "unprotected";
  for (Zone &zone : arena->zones) {
    zone.file = memfd_create("hpcm-device", MFD_CLOEXEC);
    if (zone.file < 0)
      refuse("create a file for device memory");
  }
  arena->open = mapZones(PROT_READ | PROT_WRITE);
  arena->guarded = arena->protects ? mapZones(PROT_NONE) : arena->open;
  if (mode == "1")
    arena->key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
  if (arena->key >= 0 &&
      pkey_mprotect(arena->guarded, arena->zoneBytes, PROT_READ | PROT_WRITE, arena->key) != 0)
    arena->key = -1;
  isStrict = true;
}

} // namespace

void *allocate(size_t bytes, Allocation::Kind kind) {
  const auto turn = takeTurn();
  static const bool isWatched = arena->protects && (watchFaults(), true);
  static_cast<void>(isWatched);
  Zone &zone = arena->zones[size_t(kind)];
  const size_t size = roundUp(std::min(bytes, arena->zoneBytes + 1));
  size_t offset = zone.used;
  const auto fits = [&](const auto &hole) { return hole.second >= size; };
  if (const auto hole = std::ranges::find_if(zone.holes, fits); hole != zone.holes.end()) {
    offset = hole->first;
    if (const size_t rest = zone.holes.extract(hole).mapped() - size)
      zone.holes[offset + size] = rest;
  } else {
    if (size > arena->zoneBytes - offset || ftruncate(zone.file, offset + size) != 0)
      return nullptr;
    zone.used += size;
    if (arena->openings != 0)
      protectDevicePages();
  }
  zone.taken[offset] = size;
  return arena->guarded + size_t(kind) * arena->zoneBytes + offset;
}

void release(void *start) {
  const auto turn = takeTurn();
  const size_t place = arena->offsetOf(start);
  Zone &zone = arena->zones[place / arena->zoneBytes];
  size_t offset = place % arena->zoneBytes, size = zone.taken.extract(offset).mapped();
  if (&zone == &arena->zones[2])
    mprotect(start, size, PROT_READ | PROT_WRITE);
  if (fallocate(zone.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size) != 0)
    std::memset(unguarded(start), 0, size);
  if (const auto after = zone.holes.extract(offset + size))
    size += after.mapped();
  if (auto next = zone.holes.upper_bound(offset);
      next != zone.holes.begin() && std::prev(next)->first + std::prev(next)->second == offset)
    std::prev(next)->second += size;
  else
    zone.holes[offset] = size;
}

char *unguarded(const void *pointer) {
  if (arena && arena->offsetOf(pointer) < 3 * arena->zoneBytes)
    return arena->open + arena->offsetOf(pointer);
  return static_cast<char *>(const_cast<void *>(pointer));
}

std::span<char> deviceZone() { return {arena->guarded, arena->zoneBytes}; }

std::span<char> managedZone() { return {arena->guarded + arena->zoneBytes, arena->zoneBytes}; }

int deviceFile() { return arena->zones[0].file; }

// The caller holds the turn, so one thread at a time counts.
void openDevice() {
  if (!arena || arena->openings++ != 0)
    return;
  admitWorker();
  protectDevicePages();
}

void closeDevice() {
  if (!arena || --arena->openings != 0)
    return;
  if (arena->key >= 0)
    pkey_set(arena->key, PKEY_DISABLE_ACCESS);
  protectDevicePages();
}

void admitWorker() {
  if (arena && arena->key >= 0)
    pkey_set(arena->key, 0);
}

void guardPinned(void *start, size_t bytes, bool isGuarded) {
  const std::optional<Allocation> known = device::findAllocation(start);
  if (!arena->protects || !known || known->kind != Allocation::Kind::pinned)
    return;
  const size_t begin = arena->offsetOf(start), end = begin + bytes;
  // Nothing follows an allocation in its last page.
  const size_t last = end == arena->offsetOf(known->start) + known->bytes
                          ? roundUp(end)
                          : end / pageBytes() * pageBytes();
  if (roundUp(begin) < last)
    mprotect(arena->guarded + roundUp(begin), last - roundUp(begin),
             isGuarded ? PROT_NONE : PROT_READ | PROT_WRITE);
}

std::string describeAllocation(const void *pointer) {
  const std::optional<Allocation> known = device::findAllocation(pointer);
  if (!known)
    return "a part that is not allocated";
  return "the " + std::to_string(known->bytes) + " bytes allocated " +
         (known->site ? std::string("at ") + known->site : "by a library");
}

} // namespace hpcm::cpu::strict
