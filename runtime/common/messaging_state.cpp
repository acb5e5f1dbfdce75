#include "common/messaging_state.h"

namespace hpcm {

MessagingState *messagingState = nullptr;
bool talliesMessages = false;

} // namespace hpcm
