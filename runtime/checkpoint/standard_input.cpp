#include "checkpoint/standard_input.h"

#include "checkpoint/part.h"

#include <ext/stdio_filebuf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <vector>

namespace hpcm::checkpoint {
namespace {

std::uint64_t bufferedInC() {
  std::uint64_t size = stdin->_IO_read_end - stdin->_IO_read_ptr;
  // After an `ungetc` that did not fit, the C library reads from a second buffer first.
  constexpr int inBackup = 0x100;
  if (stdin->_flags & inBackup)
    size += stdin->_IO_save_end - stdin->_IO_save_base;
  return size;
}

/// `std::cin` has a buffer of its own after `sync_with_stdio(false)`.
std::uint64_t bufferedInCxx() {
  struct Access : std::streambuf {
    static std::uint64_t unread(const std::streambuf &buffer) {
      return (buffer.*&Access::egptr)() - (buffer.*&Access::gptr)();
    }
  };
  const auto *buffer = dynamic_cast<__gnu_cxx::stdio_filebuf<char> *>(std::cin.rdbuf());
  return buffer ? Access::unread(*buffer) : 0;
}

} // namespace

StandardInput::StandardInput() {
  if (struct stat status{}; fstat(STDIN_FILENO, &status) == 0) {
    device = status.st_dev;
    inode = status.st_ino;
  }
}

bool StandardInput::isInPlace() const {
  const StandardInput current;
  return current.device == device && current.inode == inode;
}

std::uint64_t StandardInput::buffered() const {
  return isInPlace() ? bufferedInC() + bufferedInCxx() : 0;
}

void StandardInput::skip(std::uint64_t size) const {
  if (!isInPlace())
    return;
  for (; size > 0 && bufferedInC() > 0; --size)
    std::getc(stdin);
  for (; size > 0 && bufferedInCxx() > 0; --size)
    std::cin.rdbuf()->sbumpc();
  // A seek goes past the end of a file or of /dev/null, so the last byte is read.
  if (size > 1 && lseek(STDIN_FILENO, static_cast<off_t>(size - 1), SEEK_CUR) >= 0)
    size = 1;
  std::vector<char> chunk(64 << 10);
  while (size > 0) {
    const ssize_t length =
        read(STDIN_FILENO, chunk.data(), std::min<std::uint64_t>(size, chunk.size()));
    if (length > 0)
      size -= length;
    else if (length == 0 || errno != EINTR)
      throw Refusal("its standard input is shorter than in the saved run");
  }
}

} // namespace hpcm::checkpoint
