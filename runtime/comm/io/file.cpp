#include "comm/io/file.h"

#include "comm/collective/collective.h"
#include "comm/derivation.h"
#include "profile/recorder.h"

#include <bit>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace hpcm::comm {

HandleTable<File> files(HandleKind::File, HPCM_ERR_FILE, "file");

namespace {

int classOf(int number) {
  switch (number) {
  case ENOENT:
    return HPCM_ERR_NO_SUCH_FILE;
  case EEXIST:
    return HPCM_ERR_FILE_EXISTS;
  case EACCES:
  case EPERM:
    return HPCM_ERR_ACCESS;
  case ENOSPC:
    return HPCM_ERR_NO_SPACE;
  case EDQUOT:
    return HPCM_ERR_QUOTA;
  case EROFS:
    return HPCM_ERR_READ_ONLY;
  case EBUSY:
  case ETXTBSY:
    return HPCM_ERR_FILE_IN_USE;
  case ENAMETOOLONG:
  case ENOTDIR:
  case EISDIR:
  case ELOOP:
    return HPCM_ERR_BAD_FILE;
  default:
    return HPCM_ERR_IO;
  }
}

int openFlags(int mode) {
  constexpr int directions = HPCM_MODE_RDONLY | HPCM_MODE_WRONLY | HPCM_MODE_RDWR;
  constexpr int creation = HPCM_MODE_CREATE | HPCM_MODE_EXCL;
  constexpr int others =
      HPCM_MODE_DELETE_ON_CLOSE | HPCM_MODE_UNIQUE_OPEN | HPCM_MODE_APPEND | HPCM_MODE_SEQUENTIAL;
  if ((mode & ~(directions | creation | others)) ||
      !std::has_single_bit(static_cast<unsigned>(mode & directions)) ||
      ((mode & HPCM_MODE_RDONLY) && (mode & creation)) ||
      ((mode & HPCM_MODE_RDWR) && (mode & HPCM_MODE_SEQUENTIAL)))
    fail(HPCM_ERR_AMODE, "%d is no valid combination of modes", mode);
  if (mode & HPCM_MODE_RDONLY)
    return O_RDONLY;
  return mode & HPCM_MODE_WRONLY ? O_WRONLY : O_RDWR;
}

} // namespace

void failOnFile(const char *action, const std::string &path) {
  const int number = errno;
  fail(classOf(number), "cannot %s %s: %s", action, path.c_str(), std::strerror(number));
}

std::string plainPath(const char *name) {
  if (!name || !*name)
    fail(HPCM_ERR_BAD_FILE, "the file's name is empty");
  const std::string_view path = name;
  for (const std::string_view prefix : {"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:"})
    if (path.starts_with(prefix))
      return name + prefix.size();
  return name;
}

File &fileDefaults() {
  if (!files.find(noFile)) {
    const Ref<File> defaults(new File);
    defaults->comm = new Communicator(communicators[HPCM_COMM_SELF].group, {},
                                      &errorHandlers[HPCM_ERRORS_RETURN]);
    files.define(noFile, defaults);
  }
  return files[noFile];
}

Ref<File> File::open(Communicator &parent, const char *name, int mode) {
  Ref<File> file(new File);
  file->mode = mode;
  int firstMode = mode;
  run(broadcast(Team(parent), Buffer::ofBytes(&firstMode, sizeof mode), 0));
  int flags = 0;
  together(parent, [&] {
    flags = openFlags(mode) | O_CLOEXEC;
    if (mode != firstMode)
      fail(HPCM_ERR_NOT_SAME, "the mode is %d here and %d on rank 0", mode, firstMode);
    // The program may change its directory before the file is deleted.
    std::error_code unknown;
    const std::string path = plainPath(name);
    const std::string absolute = std::filesystem::absolute(path, unknown);
    file->path = unknown ? path : absolute;
  });
  // Only rank 0 creates the file, so ranks that share no file system fail, and do not each write
  // their part to a file of their own.
  if (parent.rank == 0 && (mode & HPCM_MODE_CREATE))
    flags |= O_CREAT | (mode & HPCM_MODE_EXCL ? O_EXCL : 0);
  for (const bool first : {true, false})
    together(parent, [&] {
      if (first != (parent.rank == 0))
        return;
      file->descriptor = ::open(file->path.c_str(), flags, 0666);
      if (file->descriptor < 0)
        failOnFile("open", file->path);
      if (mode & HPCM_MODE_APPEND)
        file->pointer = file->sharedPointer = file->size();
    });
  file->comm = split(parent, 0, 0);
  file->comm->errorHandler = fileDefaults().comm->errorHandler;
  file->warns = fileDefaults().warnsOnNewFiles;
  file->exposeSharedPointer(parent);
  return file;
}

void File::exposeSharedPointer(Communicator &parent) {
  window = new Window(split(parent, 0, 0), HPCM_WIN_FLAVOR_CREATE,
                      {reinterpret_cast<std::uintptr_t>(&sharedPointer), sizeof(HPCM_Offset), 1});
}

void File::abandon() {
  window->close();
  descriptor = -1;
}

File::~File() {
  if (descriptor >= 0)
    ::close(descriptor);
}

void File::close() {
  window->close();
  // A network file system may report a failed write only now.
  together(*comm, [&] {
    if (::close(std::exchange(descriptor, -1)) != 0 && errno != EINTR)
      failOnFile("close", path);
  });
  if (mode & HPCM_MODE_DELETE_ON_CLOSE)
    together(*comm, [&] {
      if (comm->rank == 0 && unlink(path.c_str()) != 0)
        failOnFile("delete", path);
    });
}

HPCM_Offset File::size() const {
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0)
    failOnFile("measure", path);
  return facts.st_size;
}

const View &File::view() const {
  if (!currentView)
    fail(HPCM_ERR_IO, "%s has no view, because the last HPCM_File_set_view failed", path.c_str());
  return *currentView;
}

void File::checkAccess(Flow flow, const Buffer &data) const {
  if (flow == Flow::Write && (mode & HPCM_MODE_RDONLY))
    fail(HPCM_ERR_READ_ONLY, "%s is open only for reading", path.c_str());
  if (flow == Flow::Read && (mode & HPCM_MODE_WRONLY))
    fail(HPCM_ERR_ACCESS, "%s is open only for writing", path.c_str());
  view().positionsIn(data.size());
}

std::size_t File::move(Flow flow, HPCM_Offset position, std::byte *bytes, std::size_t size) const {
  if (flow == Flow::Read && view().tile->size == 0)
    return 0;
  std::size_t done = 0;
  view().visit(position, size, [&](HPCM_Offset offset, std::size_t length) {
    while (length > 0) {
      const ssize_t moved = flow == Flow::Read ? pread(descriptor, bytes + done, length, offset)
                                               : pwrite(descriptor, bytes + done, length, offset);
      if (moved < 0 && errno == EINTR)
        continue;
      if (moved < 0)
        failOnFile(flow == Flow::Read ? "read" : "write", path);
      if (moved == 0 && flow == Flow::Read)
        return false;
      if (moved == 0)
        fail(HPCM_ERR_IO, "%s takes no more data", path.c_str());
      done += moved;
      offset += moved;
      length -= moved;
    }
    return true;
  });
  return done;
}

std::size_t File::access(Flow flow, HPCM_Offset position, const Buffer &data) {
  auto *bytes = static_cast<std::byte *>(data.direct());
  Bytes packed;
  if (!bytes) {
    packed = allocateBytes(data.size());
    bytes = packed.get();
    if (flow == Flow::Write)
      data.pack(bytes);
  }
  constexpr int keeper[] = {0};
  const bool locks = atomic && data.size() != 0;
  if (locks)
    window->lock(keeper, flow == Flow::Write ? Action::LockExclusive : Action::LockShared);
  std::size_t moved = 0;
  std::optional<Error> failure;
  try {
    moved = move(flow, position, bytes, data.size());
    profile::noteBytes(moved);
  } catch (const Error &error) {
    failure = error;
  }
  if (locks)
    window->unlock(keeper);
  if (failure)
    throw Error(*failure);
  if (packed && flow == Flow::Read)
    data.unpack(bytes, moved);
  return moved;
}

HPCM_Offset File::changeSharedPointer(HPCM_Op op, HPCM_Offset operand) {
  const Datatype &type = datatypes[HPCM_OFFSET];
  HPCM_Offset former = 0;
  const Ref<Request> request = window->start({Action::Accumulate,
                                              0,
                                              window->locate(0, 0, 1, type),
                                              {&operand, 1, type},
                                              Buffer(&former, 1, type),
                                              op});
  complete(*request->operation());
  return former;
}

} // namespace hpcm::comm
