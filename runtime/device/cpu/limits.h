// Launch limits. They are those of CUDA's devices, so what launches there launches here.
#pragma once

#include <climits>

namespace hpcm::cpu::limits {

constexpr unsigned threadsPerBlock = 1024;
constexpr unsigned blockDepth = 64;
constexpr unsigned gridWidth = INT_MAX;
constexpr unsigned gridHeight = 65535;
constexpr unsigned defaultSharedBytes = 48 * 1024;
constexpr unsigned sharedBytes = 227 * 1024;
constexpr unsigned localBytes = 512 * 1024;
constexpr unsigned residentThreads = 1024;
constexpr unsigned residentBlocks = 16;
constexpr unsigned alignment = 256;

} // namespace hpcm::cpu::limits
