#include "comm/device/paths.h"

#include "comm/process.h"

#include <cstdio>
#include <cstdlib>
#include <set>

namespace hpcm::comm {
namespace {

/// The place of the variable's value among `names`; 0 if it is not set.
int choiceOf(const char *variable, std::initializer_list<std::string_view> names) {
  const char *value = std::getenv(variable);
  if (!value || !*value)
    return 0;
  if (const auto *found = std::ranges::find(names, value); found != names.end())
    return static_cast<int>(found - names.begin());
  std::string known;
  for (const std::string_view name : names)
    known.append(known.empty() ? "" : ", ").append(name);
  fail(HPCM_ERR_OTHER, "%s is '%s'; it must be one of %s", variable, value, known.c_str());
}

} // namespace

DevicePaths DevicePaths::fromEnvironment() {
  return {Route(choiceOf("HPCM_DEVICE_PATH", {"auto", "network", "ipc", "shared", "staged"})),
          Packing(choiceOf("HPCM_DEVICE_PACK", {"auto", "strided", "kernel", "blocks"})),
          Reducing(choiceOf("HPCM_DEVICE_REDUCE", {"auto", "device", "host"})),
          choiceOf("HPCM_DEVICE_LOG", {"0", "1"}) == 1};
}

const DevicePaths &devicePaths() { return process().settings.devicePaths; }

void logPath(const Call &call, const char *step, const char *path, std::size_t size) {
  if (!devicePaths().logs)
    return;
  // Never destroyed, like the process.
  static auto &logged = *new std::set<std::string>;
  const std::string line = call.text() + ": " + step + " " + path;
  if (logged.insert(line).second)
    std::fprintf(stderr, "hpcm: rank %d: %s (%zu bytes)\n", process().rank(), line.c_str(), size);
}

} // namespace hpcm::comm
