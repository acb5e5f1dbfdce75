// Where a rank is in its time-step loop, and what it does there for the launcher. Only one thread
// at a time calls these.
#pragma once

#include "checkpoint/part.h"

#include <chrono>
#include <functional>
#include <span>

namespace hpcm::checkpoint {

/// Whether the job has a checkpoint folder. It may be called at any time, even from `malloc`
/// before any constructor has run.
bool isEnabled();

/// Before `main`. `fingerprint` tells this program from all others, whatever it is built for.
void announce(std::string_view fingerprint);

/// The program comes to the loop, perhaps not for the first time.
void enterLoop();
/// Counts an iteration, at its top. If it is due, `act` must follow. It never waits, and costs a
/// few nanoseconds.
bool isDue();
/// Enters, restores or saves, as is due. Keepers enter, save and check in this order, and restore
/// in the opposite one. Returns whether it restored. A refused restart does not return; a failed
/// save is reported, and the program goes on.
bool act(std::span<Keeper *const> keepers);
/// The loop is over. A `return` from within it does not call this.
void leaveLoop();

/// Counted from 1, over all visits to the loop. Any thread may ask.
std::uint64_t currentIteration();
/// Within a keeper's `save`: serves the other ranks until `isDone`. Returns false at the deadline,
/// or if the launcher has called the checkpoint off.
bool waitInSave(const std::function<bool()> &isDone,
                std::chrono::steady_clock::time_point deadline);
/// Ends a resumed run at any point of its set-up.
[[noreturn]] void refuseRestart(const char *reason);

} // namespace hpcm::checkpoint
