#include "common/handle_state.h"

namespace hpcm {

checkpoint::Keeper *handleState = nullptr;

} // namespace hpcm
