// What a rank knows of its job's checkpoint folder. All of it holds from the start of the process,
// if `isEnabled`.
#pragma once

#include "checkpoint/part.h"

#include <memory>
#include <vector>

namespace hpcm::checkpoint {

int rankInJob();
int ranksInJob();
/// An absolute path, for notes that must outlast a kill. The launcher makes this folder, keeps it
/// through restarts and preemptions, and removes it when the job has finished. All ranks share it.
std::string journalFolder();
/// Where the rank starts, if its host shares no folder with the launcher; otherwise empty. The
/// journal is then that of one agent and one run.
std::string privateFolder();
/// The same on all ranks of this run of the job, and in no other run.
std::string nameOfRun();
bool isResumed();
/// The iterations of the checkpoints that the folder holds now.
std::vector<std::uint64_t> keptIterations();
/// A section of the checkpoint that this run resumes; null if it starts from the beginning.
std::shared_ptr<Reader> resumedSection(int rank, std::string_view name);

} // namespace hpcm::checkpoint
