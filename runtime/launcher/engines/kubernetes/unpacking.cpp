#include "launcher/engines/kubernetes/unpacking.h"

#include "checkpoint/format/disk_file.h"
#include "checkpoint/format/layout.h"
#include "launcher/engines/kubernetes/inputs.h"
#include "launcher/restart/store.h"

#include <sys/stat.h>

#include <cstdio>
#include <filesystem>
#include <sstream>

namespace hpcm::launcher::kubernetes {
namespace {

namespace fs = std::filesystem;

struct Input {
  fs::path target;
  mode_t mode = 0;
  std::string contents;
};

std::vector<Input> readInputs(const fs::path &folder) {
  std::istringstream archive(checkpoint::readWhole(fs::path(inputsMount) / inputsKey));
  std::vector<Input> inputs;
  while (archive.peek() != EOF) {
    Input &input = inputs.emplace_back();
    std::streamsize size = 0;
    std::string name;
    std::getline((archive >> input.mode >> size).ignore(), name, '\0');
    input.target = (folder / name).lexically_normal();
    input.contents.resize(size);
    if (!archive.read(input.contents.data(), size))
      throw LaunchError("the Secret of --file is damaged", 1);
  }
  return inputs;
}

/// An earlier run may have changed its inputs, and the next must find them as it left them.
bool isUnderWay(const Options &options) {
  const fs::path folder = options.checkpointFolder;
  return !folder.empty() &&
         (Store::ranksIn(folder) != 0 || fs::exists(folder / checkpoint::journalName / "log"));
}

/// A file on the volume may be a result, or another job's input.
bool isSpared(const Input &input, const Plan &plan) {
  if (S_ISDIR(input.mode) || !fs::exists(input.target) ||
      !plan.isOnVolume(fs::canonical(input.target)))
    return false;
  if (fs::is_regular_file(input.target) && fs::file_size(input.target) == input.contents.size() &&
      checkpoint::readWhole(input.target) == input.contents)
    return true;
  const std::string difference =
      "'" + input.target.string() + "' on the volume differs from that of --file";
  if (!isUnderWay(plan.options))
    throw LaunchError(difference + "; remove or rename one of them, or give another --wdir", 1);
  std::fprintf(stderr, "hpcm-run: warning: %s, and is kept, since the job is resuming\n",
               difference.c_str());
  return true;
}

/// A pod that is killed meanwhile leaves no half of a file under its name.
void place(const Input &input, const Plan &plan) {
  fs::create_directories(S_ISDIR(input.mode) ? input.target : input.target.parent_path());
  if (S_ISDIR(input.mode))
    return;
  const fs::path partial = input.target.parent_path() / (".hpcm-" + plan.run);
  checkpoint::writeWhole(partial, input.contents);
  fs::permissions(partial, static_cast<fs::perms>(input.mode & ACCESSPERMS));
  fs::rename(partial, input.target);
}

} // namespace

void unpackInputs(const Plan &plan) {
  const fs::path folder = fs::current_path() / plan.options.folder;
  std::vector<Input> inputs = readInputs(folder);
  std::erase_if(inputs, [&](const Input &input) { return isSpared(input, plan); });
  for (const Input &input : inputs) {
    try {
      place(input, plan);
    } catch (const std::runtime_error &error) {
      throw LaunchError("cannot put a --file at '" + input.target.string() + "': " + error.what() +
                            "; give --wdir a folder that the pods' user can write",
                        1);
    }
  }
}

} // namespace hpcm::launcher::kubernetes
