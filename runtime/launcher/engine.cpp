#include "launcher/engine.h"

#include <array>
#include <cstring>
#include <filesystem>
#include <set>
#include <sstream>
#include <unistd.h>

namespace hpcm::launcher {
namespace {

constinit const EngineEntry *firstEntry = nullptr;

} // namespace

EngineEntry::EngineEntry(const char *name, Maker maker) noexcept
    : name(name), maker(maker), next(std::exchange(firstEntry, this)) {}

std::unique_ptr<Engine> chooseEngine(const Options &options) {
  std::set<std::string> names;
  for (const EngineEntry *entry = firstEntry; entry; entry = entry->next) {
    if (options.engine == entry->name)
      return entry->maker(options);
    names.insert(entry->name);
  }
  std::string known = "local";
  for (const std::string &name : names)
    known += ", " + name;
  throw LaunchError("unknown engine '" + options.engine + "'; --on takes " + known);
}

std::string Engine::fetchCheckpoints(const std::string &given) {
  if (given.find("://") != std::string::npos)
    throw LaunchError("this engine keeps checkpoints only in a folder, not at '" + given + "'");
  return given;
}

Engine::Remedy Engine::lacks(int missing, bootstrap::Seconds waited) {
  if (waited < agentTimeout())
    return Remedy::Wait;
  std::ostringstream message;
  message << "no agent has offered room for " << missing << " of the ranks in "
          << agentTimeout().count() << " s; to wait longer, set " << bootstrap::agentVariable;
  throw LaunchError(message.str(), 1);
}

std::string ownExecutable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string drawSecret() {
  std::array<unsigned char, 32> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw LaunchError(std::string("cannot draw a secret: ") + std::strerror(errno), 1);
  std::string text;
  for (const unsigned char byte : bytes)
    for (const int digit : {byte / 16, byte % 16})
      text += "0123456789abcdef"[digit];
  return text;
}

bootstrap::Seconds agentTimeout() {
  try {
    return bootstrap::agentTimeout(std::getenv(bootstrap::agentVariable));
  } catch (const std::runtime_error &error) {
    throw LaunchError(error.what(), 1);
  }
}

} // namespace hpcm::launcher
