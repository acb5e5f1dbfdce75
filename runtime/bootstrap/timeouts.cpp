#include "bootstrap/timeouts.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <stdexcept>
#include <string>

namespace hpcm::bootstrap {
namespace {

using namespace std::chrono_literals;

Seconds parse(const char *variable, const char *setting, Seconds usual) {
  if (!setting || !*setting)
    return usual;
  double value = 0;
  const char *end = setting + std::strlen(setting);
  const auto [stop, error] = std::from_chars(setting, end, value);
  if (error == std::errc() && stop == end && value >= 0.1)
    return Seconds(value);
  throw std::runtime_error(std::string(variable) + " is '" + setting +
                           "'; it must be a number of seconds from 0.1 up, or inf");
}

} // namespace

Seconds deadlockTimeout(const char *setting) { return parse(deadlockVariable, setting, 5s); }
Seconds freezeTimeout(const char *setting) { return parse(freezeVariable, setting, 8s); }
Seconds checkpointTimeout(const char *setting) { return parse(checkpointVariable, setting, 10s); }
Seconds agentTimeout(const char *setting) { return parse(agentVariable, setting, 300s); }

std::chrono::milliseconds heartbeatInterval(Seconds freezeTimeout) {
  return std::chrono::ceil<std::chrono::milliseconds>(std::min<Seconds>(freezeTimeout / 16, 1s));
}

} // namespace hpcm::bootstrap
