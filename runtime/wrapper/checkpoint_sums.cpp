#include "wrapper/checkpoint_sums.h"

#include <xxhash.h>

#include <fstream>
#include <set>
#include <sstream>

namespace hpcm::wrapper {
namespace {

namespace fs = std::filesystem;

constexpr const char *sumsFile = "hpcm-checkpoint.sums";

void compareSums(const fs::path &root) {
  std::ifstream sums(root / sumsFile);
  XXH64_hash_t sum = 0;
  for (std::string path; sums >> std::hex >> sum && sums.ignore() && std::getline(sums, path);) {
    // A build may remove what it has made, or not yet have made it.
    const std::ifstream source(root / path, std::ios::binary);
    std::ostringstream text;
    if (source && text << source.rdbuf() &&
        XXH3_64bits(text.view().data(), text.view().size()) != sum)
      refuse((root / path).string() + " has changed since the checkpoints were made for it: edit "
                                      "the original, and migrate again");
  }
}

} // namespace

void refuseChangedCheckpointSources(const CommandLine &line) {
  std::set<fs::path> seen;
  std::error_code ignored;
  for (const Input &input : line.inputs)
    for (fs::path folder = fs::weakly_canonical(fs::absolute(input.path), ignored).parent_path();
         seen.insert(folder).second; folder = folder.parent_path())
      if (fs::exists(folder / sumsFile, ignored)) {
        compareSums(folder);
        break;
      }
}

} // namespace hpcm::wrapper
