// What the launcher has told this process through its environment.
#pragma once

#include <climits>
#include <cstdint>

namespace hpcm::checkpoint {

struct Launch {
  /// To the coordinator; -1 in a job without a checkpoint folder.
  int socket = -1;
  /// Holds the folder's lock for as long as this process lives.
  int lock = -1;
  int rank = 0;
  int ranks = 1;
  /// The number of the checkpoint that this run resumes, or 0.
  std::uint64_t resumed = 0;
  std::uint64_t run = 0;
  std::uint64_t lease = 0;
  char folder[PATH_MAX] = "";
  char privateFolder[PATH_MAX] = "";
};

/// It allocates nothing, and keeps its answer when the program changes its environment.
const Launch &launch();

} // namespace hpcm::checkpoint
