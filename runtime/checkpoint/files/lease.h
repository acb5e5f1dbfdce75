// A rank's side of launcher/restart/lease.h. It keeps a host that the job has given up, and that
// later thaws, away from the files of the runs after it. Use it within `OwnCalls`.
#pragma once

#include "checkpoint/files/history.h"

namespace hpcm::checkpoint::files {

bool hasLease();
/// Kills this process if its run has been given up.
void requireLease();

/// If such a run may hold `path` open, leaves it the old file and gives the name to a new one, from
/// which `putBack` can make what the note says.
void takeFromAbandoned(const std::string &path, const Note &note);
/// All files have been taken from it.
void forgetAbandoned();

} // namespace hpcm::checkpoint::files
