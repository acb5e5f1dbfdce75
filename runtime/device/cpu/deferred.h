// The work of streams in strict mode, which runs only when something waits for it. The caller of
// each function holds the turn.
#pragma once

#include "common/device_memory.h"
#include "device/cpu/graph.h"

#include <vector>

namespace hpcm::cpu::deferred {

// Rises from 1 with each piece of work.
using Ticket = std::uint64_t;

struct Piece {
  Work work;
  std::vector<Ticket> after;
  // Of the call that issued it, or null.
  const char *site;
  bool isForMessage;
};

Ticket add(Piece piece);
bool isPending(Ticket ticket);

// Runs that piece and all that it follows, and nothing else.
void runUpTo(Ticket ticket);
void runAll();

// Whether the program has work that it has not waited for.
bool hasProgramWork();
// A message has used this memory. If work that is pending now changes it later, the program has
// forgotten to wait, and the process ends.
void noteUse(const Box &box, const std::string &call);

} // namespace hpcm::cpu::deferred
