// How an agent and its coordinator show that they know the job's secret, without sending it.
#pragma once

#include <string>
#include <string_view>

namespace hpcm::launcher {

/// The 32 bytes of HMAC-SHA-256. It is written out here so that hpcm-run needs no library on the
/// hosts that it is shipped to.
std::string authenticate(std::string_view key, std::string_view message);

enum class Prover { Agent, Coordinator };

/// `nonces` holds one from each side, so that a proof is good for one connection.
std::string proofOf(Prover prover, std::string_view secret, const std::string &nonces);

/// Takes the same time wherever they differ.
bool areSame(std::string_view first, std::string_view second);

/// Takes it out of the environment. Throws LaunchError if it is missing or short.
std::string takeSecret();

inline constexpr std::size_t shortestSecret = 16;

} // namespace hpcm::launcher
