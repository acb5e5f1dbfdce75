#ifndef HPCM_LAUNCHER_DESCRIPTOR_H
#define HPCM_LAUNCHER_DESCRIPTOR_H

#include <unistd.h>
#include <utility>

namespace hpcm::launcher {

/// Owns a file descriptor; -1 when it has none, which poll() skips.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number(number) {}
  Descriptor(Descriptor &&other) noexcept : number(std::exchange(other.number, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number; }
  explicit operator bool() const { return number >= 0; }
  void close() {
    if (number >= 0)
      ::close(std::exchange(number, -1));
  }

private:
  int number;
};

} // namespace hpcm::launcher

#endif
