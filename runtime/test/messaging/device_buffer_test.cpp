// A stand-in for a GPU: memory that faults when touched, and is copied through a second mapping.
#include "world.h"

#include "common/device_memory.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace {

constexpr size_t capacity = 1 << 22;
char *forbidden = nullptr;
char *reachable = nullptr;

bool isOnDevice(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(forbidden) < capacity;
}

template <class T>
T *reach(T *pointer) {
  return isOnDevice(pointer)
             ? reinterpret_cast<T *>(reachable +
                                     (reinterpret_cast<const char *>(pointer) - forbidden))
             : pointer;
}

const hpcm::DeviceMemory standIn{[](const void *pointer) {
                                   return isOnDevice(pointer) ? hpcm::MemoryKind::device
                                                              : hpcm::MemoryKind::host;
                                 },
                                 [](void *to, const void *from, size_t bytes) -> const char * {
                                   std::memcpy(reach(to), reach(from), bytes);
                                   return nullptr;
                                 }};

class DeviceBuffers : public testing::TestWithParam<int> {
protected:
  DeviceBuffers() {
    const int file = memfd_create("device", 0);
    EXPECT_EQ(ftruncate(file, capacity), 0);
    forbidden = static_cast<char *>(mmap(nullptr, capacity, PROT_NONE, MAP_SHARED, file, 0));
    reachable =
        static_cast<char *>(mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    close(file);
    hpcm::deviceMemory = &standIn;
    in = reinterpret_cast<int *>(forbidden);
    out = in + n;
    std::iota(reach(in), reach(in) + n, me * n);
  }
  ~DeviceBuffers() override {
    hpcm::deviceMemory = nullptr;
    munmap(forbidden, capacity);
    munmap(reachable, capacity);
  }

  Ints result(int count) const { return {reach(out), reach(out) + count}; }

  const int n = GetParam();
  int *in;
  int *out;
};

INSTANTIATE_TEST_SUITE_P(ShortAndLong, DeviceBuffers, testing::Values(2, 20000));

TEST_P(DeviceBuffers, AreSentAndReceived) {
  EXPECT_EQ(HPCMX_Query_cuda_support(), 1);
  HPCM_Sendrecv(in, n, HPCM_INT, right, 0, out, n, HPCM_INT, left, 0, world, HPCM_STATUS_IGNORE);
  EXPECT_EQ(result(n), sequence(n, left * n));
  HPCM_Datatype ends = ask(HPCM_Type_vector, 2, 1, n - 1, HPCM_INT);
  HPCM_Type_commit(&ends);
  HPCM_Sendrecv(in, 1, ends, me, 0, out, 1, ends, me, 0, world, HPCM_STATUS_IGNORE);
  Ints expected = sequence(n, left * n);
  expected.front() = me * n;
  expected.back() = me * n + n - 1;
  EXPECT_EQ(result(n), expected);
}

TEST_P(DeviceBuffers, JoinCollectives) {
  HPCM_Allreduce(in, out, n, HPCM_INT, HPCM_MAX, world);
  EXPECT_EQ(result(n), sequence(n, (ranks - 1) * n));
  HPCM_Scan(in, out, n, HPCM_INT, HPCM_MIN, world);
  EXPECT_EQ(result(n), sequence(n));
  HPCM_Reduce_local(in, out, n, HPCM_INT, HPCM_MAX);
  EXPECT_EQ(result(n), sequence(n, me * n));
  HPCM_Reduce(in, out, n, HPCM_INT, HPCM_MAX, 0, world);
  HPCM_Bcast(out, n, HPCM_INT, 0, world);
  EXPECT_EQ(result(n), sequence(n, (ranks - 1) * n));
  HPCM_Allgather(in, n, HPCM_INT, out, n, HPCM_INT, world);
  EXPECT_EQ(result(n * ranks), sequence(n * ranks));
  HPCM_Scatter(out, n, HPCM_INT, in, n, HPCM_INT, 0, world);
  HPCM_Gather(in, n, HPCM_INT, out, n, HPCM_INT, ranks - 1, world);
  EXPECT_EQ(result(n * ranks), sequence(n * ranks));
}

} // namespace
