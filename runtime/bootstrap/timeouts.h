// The times after which a job is given up. The ranks and the launcher read the same variables.
#ifndef HPCM_BOOTSTRAP_TIMEOUTS_H
#define HPCM_BOOTSTRAP_TIMEOUTS_H

#include <chrono>

namespace hpcm::bootstrap {

/// May be infinite.
using Seconds = std::chrono::duration<double>;

inline constexpr const char *deadlockVariable = "HPCM_DEADLOCK_TIMEOUT";
inline constexpr const char *freezeVariable = "HPCM_FREEZE_TIMEOUT";
inline constexpr const char *checkpointVariable = "HPCM_CHECKPOINT_TIMEOUT";
inline constexpr const char *agentVariable = "HPCM_AGENT_TIMEOUT";

/// Each takes its variable's value, which may be null. They throw std::runtime_error.
Seconds deadlockTimeout(const char *setting);
Seconds freezeTimeout(const char *setting);
Seconds checkpointTimeout(const char *setting);
Seconds agentTimeout(const char *setting);

std::chrono::milliseconds heartbeatInterval(Seconds freezeTimeout);

} // namespace hpcm::bootstrap

#endif
