#include "checkpoint/folder.h"

#include "checkpoint/format/layout.h"
#include "checkpoint/format/manifest.h"
#include "checkpoint/format/part_file.h"
#include "checkpoint/heap.h"
#include "checkpoint/launch.h"

#include <filesystem>

namespace hpcm::checkpoint {

int rankInJob() { return launch().rank; }
int ranksInJob() { return launch().ranks; }
std::string journalFolder() { return std::string(launch().folder) + "/" + journalName; }
std::string privateFolder() { return launch().privateFolder; }
std::string nameOfRun() { return std::to_string(launch().run); }
bool isResumed() { return launch().resumed != 0; }

std::vector<std::uint64_t> keptIterations() {
  std::vector<std::uint64_t> iterations;
  for (const auto &entry : std::filesystem::directory_iterator(launch().folder)) {
    if (!entry.path().filename().native().starts_with(checkpointPrefix))
      continue;
    try {
      iterations.push_back(Manifest::decode(readWhole(entry.path() / manifestName)).iteration);
    } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): no run can resume that one.
    }
  }
  return iterations;
}

std::shared_ptr<Reader> resumedSection(int rank, std::string_view name) {
  if (launch().resumed == 0)
    return nullptr;
  const heap::Unrecorded guard;
  const std::string path =
      numberedFolder(launch().folder, checkpointPrefix, launch().resumed) + "/" + partName(rank);
  try {
    if (auto section = PartReader(path).section(name))
      return section;
  } catch (const Refusal &reason) {
    throw Refusal("cannot read " + path + ": " + reason.what());
  }
  throw Refusal(path + " has no section '" + std::string(name) + "'");
}

} // namespace hpcm::checkpoint
