// What happens when a message cannot be delivered. It is process-wide, like UCX's log.
#ifndef HPCM_TRANSPORT_LOSS_H
#define HPCM_TRANSPORT_LOSS_H

#include <string>

namespace hpcm::transport {

/// With null, losses are ignored, as they must be while connections close.
void reportLossTo(void (*fail)(const std::string &reason));

/// Pauses, the first time. The usual cause of an error is that a peer has died. The launcher then
/// ends this rank within the pause, so its report is not displaced by the errors that follow.
void awaitLauncher();

void lose(const std::string &what, const char *why);

} // namespace hpcm::transport

#endif
