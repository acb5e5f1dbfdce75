// nvcc compiles a CUDA source twice, and defines __CUDA_ARCH__ only for the device. The cpu device
// has one program for both, so the two preprocessed texts are merged.
#pragma once

#include <stdexcept>
#include <string>

namespace hpcm::wrapper {

/// The sides define something in ways that one program cannot hold. The text is a diagnostic.
class SidesDisagree : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The host's text, in which device functions have the device's body and `__host__ __device__`
/// functions have both, along with what only the device declares. Both texts were preprocessed with
/// HPCM_MARK_SIDES, whose marks stay. Throws `SidesDisagree`.
std::string mergeSides(const std::string &host, const std::string &device);

} // namespace hpcm::wrapper
