#include "launcher/engines/kubernetes/plan.h"

#include "launcher/engine.h"

#include <algorithm>

namespace hpcm::launcher::kubernetes {
namespace {

void checkOptions(const Options &options) {
  if (options.image.empty())
    throw LaunchError("--on kubernetes needs --image: one that holds hpcm-run and the program");
  if (options.leastRanks != options.ranks)
    throw LaunchError("a Kubernetes Job has a fixed size; give -n one number");
  if (!options.address.empty())
    throw LaunchError("--on kubernetes takes no --address; choose the cluster with "
                      "--engine-option context=NAME");
  const batch::Words known{"context",       "gpu-resource",  "grace",           "name", "namespace",
                           "node-selector", "ranks-per-pod", "service-account", "user", "volume"};
  for (const auto &[name, value] : options.engineOptions) {
    if (name != batch::roleOption && std::ranges::find(known, name) == known.end()) {
      std::string message = "unknown engine option '" + name + "'; Kubernetes has";
      for (const std::string &each : known)
        message += ' ' + each;
      throw LaunchError(message);
    }
    if (value.empty())
      throw LaunchError("--engine-option " + name + " needs a value");
  }
}

void checkName(const std::string &name) {
  // A pod's host name adds a dash and its index, and may have 63 characters.
  constexpr size_t longest = 58;
  if (name.size() > longest || !std::islower(static_cast<unsigned char>(name[0])) ||
      name.ends_with('-') ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
    throw LaunchError("'" + name + "' cannot name a job: use up to 58 lower-case letters, digits " +
                      "and dashes, start with a letter, and do not end with a dash");
}

} // namespace

Plan::Plan(const Options &options) : options(options), run(drawSecret().substr(0, 12)) {
  checkOptions(options);
  name = batch::engineOption(options, "name")
             .value_or(batch::plainName(options) + '-' + run.substr(0, 6));
  checkName(name);
  ranksPerPod =
      std::min(batch::engineNumber(options, "ranks-per-pod", 1, mostRanks, 1), options.ranks);
  pods = (options.ranks + ranksPerPod - 1) / ranksPerPod;

  const std::string volume = batch::engineOption(options, "volume").value_or("");
  claim = volume.substr(0, volume.find(':'));
  if (claim.size() < volume.size())
    mountPath = volume.substr(claim.size() + 1);
  if (!volume.empty() && (claim.empty() || !mountPath.starts_with('/')))
    throw LaunchError("--engine-option volume needs CLAIM or CLAIM:/PATH, not '" + volume + "'");
  for (const auto &[option, folder] : {std::pair("--checkpoint-dir", options.checkpointFolder),
                                       std::pair("--profile", options.profile)})
    if (!folder.empty() && !isOnVolume(folder))
      throw LaunchError(std::string(option) + " would be lost with its pod; give --engine-option " +
                        "volume=CLAIM, and a folder under " + mountPath);
}

bool Plan::isOnVolume(const std::filesystem::path &path) const {
  const std::filesystem::path way = path.lexically_normal().lexically_relative(mountPath);
  return !claim.empty() && !way.empty() && *way.begin() != "..";
}

int Plan::ranksIn(int pod) const {
  return std::min(ranksPerPod, options.ranks - pod * ranksPerPod);
}

} // namespace hpcm::launcher::kubernetes
