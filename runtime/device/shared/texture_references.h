#pragma once

namespace hpcm::device {

// For a reset, which has destroyed the objects of the device's texture references.
void forgetTextureBindings(int device);

} // namespace hpcm::device
