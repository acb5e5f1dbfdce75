#include "device/cpu/deferred.h"

#include "device/cpu/strict_memory.h"
#include "device/shared/errors.h"

#include <hpcm/cpu/runtime.h>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

namespace hpcm::cpu::deferred {
namespace {

// Each is read twice for every piece that it outlasts.
constexpr size_t mostUses = 256;

struct Use {
  Box box;
  std::string call;
  // The last piece that was issued before it.
  Ticket after;
};

struct Backlog {
  Ticket last = 0;
  std::map<Ticket, Piece> pieces;
  std::set<Ticket> programs;
  std::vector<Use> uses;
};

// Never destroyed, since programs make calls from the destructors of their own globals.
Backlog &backlog() {
  static Backlog &instance = *new Backlog;
  return instance;
}

size_t digestOf(const Box &box) {
  size_t digest = 0;
  const char *start = strict::unguarded(box.start);
  for (size_t plane = 0; plane < box.planes; ++plane)
    for (size_t row = 0; row < box.rows; ++row)
      digest = 31 * digest + std::hash<std::string_view>()(
                                 {start + plane * box.planePitch + row * box.rowPitch, box.width});
  return digest;
}

[[noreturn]] void reportRace(const Piece &piece, const Use &use) {
  hpcm_call_site = piece.site;
  fail(("this changed device memory that " + use.call + " had already used, in " +
        strict::describeAllocation(use.box.start) +
        "; wait for its stream before that call [missing-sync]")
           .c_str());
}

void run(Ticket ticket) {
  // A host function may have run it meanwhile.
  const auto entry = backlog().pieces.extract(ticket);
  if (!entry)
    return;
  const Piece &piece = entry.mapped();
  std::vector<std::pair<Use, size_t>> watched;
  if (backlog().programs.erase(ticket) != 0) {
    for (const Use &use : backlog().uses)
      if (ticket <= use.after)
        watched.emplace_back(use, digestOf(use.box));
    std::erase_if(backlog().uses, [](const Use &use) {
      return backlog().programs.empty() || *backlog().programs.begin() > use.after;
    });
  }
  piece.work();
  for (const auto &[use, digest] : watched)
    if (digestOf(use.box) != digest)
      reportRace(piece, use);
}

} // namespace

Ticket add(Piece piece) {
  const Ticket ticket = ++backlog().last;
  if (!piece.isForMessage)
    backlog().programs.insert(ticket);
  std::erase_if(piece.after, std::not_fn(isPending));
  backlog().pieces.emplace(ticket, std::move(piece));
  return ticket;
}

bool isPending(Ticket ticket) { return backlog().pieces.contains(ticket); }

void runUpTo(Ticket ticket) {
  std::set<Ticket> needed;
  for (std::vector<Ticket> unseen = {ticket}; !unseen.empty();) {
    const auto piece = backlog().pieces.find(unseen.back());
    unseen.pop_back();
    if (piece != backlog().pieces.end() && needed.insert(piece->first).second)
      unseen.insert(unseen.end(), piece->second.after.begin(), piece->second.after.end());
  }
  std::ranges::for_each(needed, run);
}

void runAll() {
  while (!backlog().pieces.empty())
    run(backlog().pieces.begin()->first);
}

bool hasProgramWork() { return !backlog().programs.empty(); }

void noteUse(const Box &box, const std::string &call) {
  std::vector<Use> &uses = backlog().uses;
  const Ticket after = *backlog().programs.rbegin();
  // A long message comes in pieces.
  if (Use *last = uses.empty() ? nullptr : &uses.back();
      last && last->after == after && last->call == call && last->box.size() == last->box.width &&
      box.size() == box.width && last->box.start + last->box.width == box.start)
    last->box.width += box.width;
  else if (uses.size() < mostUses)
    uses.push_back({box, call, after});
}

} // namespace hpcm::cpu::deferred
