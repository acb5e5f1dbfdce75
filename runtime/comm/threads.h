// Whether the threads of this process that are outside the runtime could ever come into it.
#ifndef HPCM_COMM_THREADS_H
#define HPCM_COMM_THREADS_H

#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace hpcm::comm {

using ThreadIds = std::set<int>;

/// Empty if the kernel does not tell.
ThreadIds currentThreads();
/// The threads that the runtime and UCX have started since `before` was taken.
ThreadIds runtimeThreadsSince(const ThreadIds &before);

/// How often each thread has left its processor.
using SwitchCounts = std::map<int, std::uint64_t>;

/// Nothing unless each thread, but for those in `except`, is in a wait that only another thread of
/// this process can end. If two calls give the same counts, none of them ran in between.
std::optional<SwitchCounts> parkedThreads(const ThreadIds &except);

} // namespace hpcm::comm

#endif
