// The files that a rank reads and writes, and its streams.
#pragma once

#include "checkpoint/part.h"

#include <optional>

namespace hpcm::checkpoint {

/// The launcher has admitted the job. In a run from the beginning, this undoes what earlier runs
/// have done to files; in a resumed one, it refuses if the set-up would damage them.
void startKeepingFiles();

/// Its section is "files". It saves after the memory's keeper and restores before it.
Keeper &fileKeeper();

/// If `pointer` is an open `FILE *`, a number that the keeper's next `save` gives a meaning.
std::optional<std::uint64_t> numberOfFile(const void *pointer);
/// After the keeper's `restore`: the `FILE *` that now stands for it.
void *fileWithNumber(std::uint64_t number);

/// The classes of libstdc++ for `char`. A pointer to a base class may lead to any of them, or to
/// `std::cout` and its like, which the keeper looks after by itself.
enum class StreamKind { ifstream, ofstream, fstream, istringstream, ostringstream, stringstream };

/// Flushes a stream, and writes its file or text, its position, its state and its format.
void saveStream(StreamKind kind, void *object, Writer &section);
/// After the keeper's `restore`. Unless `isConstructed`, `object` is raw memory.
void restoreStream(StreamKind kind, void *object, bool isConstructed, Reader &section);

} // namespace hpcm::checkpoint
