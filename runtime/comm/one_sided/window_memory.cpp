#include "comm/one_sided/window_memory.h"

#include "comm/collective/collective.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hpcm::comm {
namespace {

WindowMemory map(std::size_t size, int flags, int descriptor) {
  void *address = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  if (address == MAP_FAILED)
    fail(HPCM_ERR_NO_MEM, "cannot map %zu bytes: %s", size, std::strerror(errno));
  return {static_cast<std::byte *>(address), [size](std::byte *start) { munmap(start, size); }};
}

struct Descriptor {
  ~Descriptor() {
    if (number >= 0)
      close(number);
  }
  int number = -1;
};

} // namespace

WindowMemory allocatePrivate(std::size_t size) {
  return size == 0 ? nullptr : map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

// A file with no name leaves nothing behind, and does not count against the size of /dev/shm.
WindowMemory allocateShared(Communicator &comm, std::size_t size) {
  if (size == 0)
    return nullptr;
  Descriptor file;
  struct stat facts{};
  together(comm, [&] {
    if (comm.rank != 0)
      return;
    file.number = memfd_create("hpcm-window", MFD_CLOEXEC);
    if (file.number < 0 || ftruncate(file.number, static_cast<off_t>(size)) != 0 ||
        fstat(file.number, &facts) != 0)
      fail(HPCM_ERR_NO_MEM, "cannot create %zu bytes of shared memory: %s", size,
           std::strerror(errno));
  });
  struct {
    pid_t process;
    int descriptor;
    dev_t device;
    ino_t inode;
  } source{getpid(), file.number, facts.st_dev, facts.st_ino};
  run(broadcast(Team(comm), Buffer::ofBytes(&source, sizeof source), 0));

  WindowMemory memory;
  together(comm, [&] {
    const std::string path =
        "/proc/" + std::to_string(source.process) + "/fd/" + std::to_string(source.descriptor);
    // In another process namespace, the path may lead to something else.
    if (comm.rank != 0 && stat(path.c_str(), &facts) == 0 && facts.st_dev == source.device &&
        facts.st_ino == source.inode)
      file.number = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (file.number < 0)
      fail(HPCM_ERR_RMA_SHARED, "cannot reach the memory of rank 0 through %s", path.c_str());
    memory = map(size, MAP_SHARED, file.number);
  });
  return memory;
}

} // namespace hpcm::comm
