// MPI's objects, as a checkpoint holds them. docs/checkpoint-files.md has the layout.
#ifndef HPCM_COMM_SAVED_OBJECTS_H
#define HPCM_COMM_SAVED_OBJECTS_H

#include "comm/info.h"
#include "comm/io/file.h"
#include "comm/reduction.h"
#include "comm/saved/archive.h"

namespace hpcm::comm::saved {

/// A resumed run numbers its communicators from here up, apart from all that its set-up has made.
inline constexpr std::uint32_t resumedContexts = 1U << 31;

/// The set-up is over. Its error handlers are the only ones that an object can be given.
void noteErrorHandlers();

// Each passes what never changes of an object that the loop has made. Reading makes the object.
void passObject(Archive &archive, Ref<Group> &group);
void passObject(Archive &archive, Ref<Communicator> &comm);
void passObject(Archive &archive, Ref<Datatype> &type);
void passObject(Archive &archive, Ref<Op> &op);
void passObject(Archive &archive, Ref<Info> &info);
/// It has no window yet. Its descriptor is opened with the program's other files.
void passObject(Archive &archive, Ref<File> &file);

// Each passes what calls may change of any object.
void passState(Archive &archive, Communicator &comm);
void passState(Archive &archive, Datatype &type);
void passState(Archive &archive, Info &info);
void passState(Archive &archive, Window &window);
void passState(Archive &archive, File &file);

} // namespace hpcm::comm::saved

#endif
