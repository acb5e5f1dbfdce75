#include "comm/settings.h"

#include "comm/error.h"

#include <charconv>
#include <cstdint>
#include <cstdlib>

namespace hpcm::comm {
namespace {

// Each covers a power of two, the sizes that programs tend to choose.
constexpr std::size_t sharedMemoryEagerLimit = 16 * 1024 + 1;
constexpr std::size_t networkEagerLimit = 64 * 1024 + 1;

std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

std::size_t parseLimit(const char *name, const std::string &text) {
  if (text == "inf")
    return SIZE_MAX;
  std::size_t value = 0;
  const char *end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end)
    fail(HPCM_ERR_OTHER, "%s is '%s'; it must be a number of bytes, or inf", name, text.c_str());
  return value;
}

} // namespace

Settings Settings::fromEnvironment(bool oneHost) {
  Settings settings;
  const std::string transport = variable("HPCM_TRANSPORT");
  settings.tcpOnly = transport == "tcp";
  if (!settings.tcpOnly && !transport.empty() && transport != "auto")
    fail(HPCM_ERR_OTHER, "HPCM_TRANSPORT is '%s'; it must be auto or tcp", transport.c_str());

  if (const std::string limit = variable("HPCM_EAGER_LIMIT"); !limit.empty())
    settings.eagerLimit = parseLimit("HPCM_EAGER_LIMIT", limit);
  else
    settings.eagerLimit = oneHost && !settings.tcpOnly ? sharedMemoryEagerLimit : networkEagerLimit;
  if (const std::string limit = variable("HPCM_BUFFER_LIMIT"); !limit.empty())
    settings.bufferLimit = parseLimit("HPCM_BUFFER_LIMIT", limit);
  settings.deadlockTimeout = bootstrap::deadlockTimeout(std::getenv(bootstrap::deadlockVariable));

  const std::string meaning = variable("HPCM_RANK_MINUS_ONE");
  if (meaning == "nobody")
    settings.rankMinusOne = MinusOne::Nobody;
  else if (meaning == "anybody")
    settings.rankMinusOne = MinusOne::Anybody;
  else if (!meaning.empty() && meaning != "error")
    fail(HPCM_ERR_OTHER, "HPCM_RANK_MINUS_ONE is '%s'; it must be error, nobody or anybody",
         meaning.c_str());
  return settings;
}

} // namespace hpcm::comm
