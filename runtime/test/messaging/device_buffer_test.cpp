// Runs on the cpu device in strict mode, where the host faults if it touches device memory.
#include "world.h"

#include <hpcm/cuda.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <unistd.h>

namespace {

enum class Memory { host, device, managed, pinned };
constexpr Memory everyMemory[] = {Memory::host, Memory::device, Memory::managed, Memory::pinned};

template <class T = int>
class Array {
public:
  explicit Array(const std::vector<T> &values, Memory memory = Memory::device)
      : count(values.size()), memory(memory) {
    const size_t bytes = count * sizeof(T);
    if (memory == Memory::host)
      start = new T[count];
    else
      EXPECT_EQ(memory == Memory::device    ? hpcmMalloc(&start, bytes)
                : memory == Memory::managed ? hpcmMallocManaged(&start, bytes)
                                            : hpcmMallocHost(&start, bytes),
                hpcmSuccess);
    hpcmMemcpy(start, values.data(), bytes, hpcmMemcpyDefault);
  }
  Array(const Array &) = delete;
  ~Array() {
    if (memory == Memory::host)
      delete[] start;
    else
      EXPECT_EQ(memory == Memory::pinned ? hpcmFreeHost(start) : hpcmFree(start), hpcmSuccess);
  }

  operator T *() const { return start; }
  std::vector<T> values() const {
    std::vector<T> copy(count);
    hpcmMemcpy(copy.data(), start, count * sizeof(T), hpcmMemcpyDefault);
    return copy;
  }

private:
  T *start = nullptr;
  size_t count;
  Memory memory;
};

class DeviceBuffers : public testing::TestWithParam<int> {
protected:
  const int n = GetParam();
  const Array<> in{sequence(n, me *n)}, out{Ints(n)};
};

// One copy; one chunk; and several, of which the last is short.
INSTANTIATE_TEST_SUITE_P(Sizes, DeviceBuffers, testing::Values(2, 20000, 200003));

TEST_P(DeviceBuffers, GoBetweenAllKindsOfMemory) {
  EXPECT_EQ(HPCMX_Query_cuda_support(), 1);
  for (const Memory from : everyMemory)
    for (const Memory to : everyMemory) {
      const Array<> source(sequence(n, me), from), target(Ints(n), to);
      HPCM_Sendrecv(source, n, HPCM_INT, right, 0, target, n, HPCM_INT, left, 0, world,
                    HPCM_STATUS_IGNORE);
      EXPECT_TRUE(target.values() == sequence(n, left));
    }
  EXPECT_EQ(hpcmGetLastError(), hpcmSuccess);
}

TEST_P(DeviceBuffers, ReachTheirOwnRankBeforeTheReceive) {
  HPCM_Request request = HPCM_REQUEST_NULL;
  HPCM_Issend(in, n, HPCM_INT, me, 0, world, &request);
  HPCM_Recv(out, n, HPCM_INT, me, 0, world, HPCM_STATUS_IGNORE);
  HPCM_Wait(&request, HPCM_STATUS_IGNORE);
  EXPECT_TRUE(out.values() == in.values());
}

TEST_P(DeviceBuffers, AreTruncatedOrPartlyFilled) {
  const ReturnErrors quiet;
  Ints wanted = sequence(n, left * n);
  wanted.back() = 0;
  EXPECT_EQ(HPCM_Sendrecv(in, n, HPCM_INT, right, 0, out, n - 1, HPCM_INT, left, 0, world,
                          HPCM_STATUS_IGNORE),
            HPCM_ERR_TRUNCATE);
  EXPECT_TRUE(out.values() == wanted);
  const Array<> fresh{Ints(n)};
  HPCM_Sendrecv(in, n - 1, HPCM_INT, right, 0, fresh, n, HPCM_INT, left, 0, world,
                HPCM_STATUS_IGNORE);
  EXPECT_TRUE(fresh.values() == wanted);
}

TEST_P(DeviceBuffers, JoinCollectives) {
  HPCM_Scan(in, out, n, HPCM_INT, HPCM_MIN, world);
  EXPECT_TRUE(out.values() == sequence(n));
  HPCM_Reduce_local(in, out, n, HPCM_INT, HPCM_MAX);
  HPCM_Exscan(HPCM_IN_PLACE, out, n, HPCM_INT, HPCM_MAX, world);
  EXPECT_TRUE(out.values() == sequence(n, std::max(me - 1, 0) * n));
  HPCM_Reduce(in, out, n, HPCM_INT, HPCM_MAX, 0, world);
  HPCM_Bcast(out, n, HPCM_INT, 0, world);
  EXPECT_TRUE(out.values() == sequence(n, (ranks - 1) * n));

  const Array<> all{Ints(n * ranks)};
  HPCM_Allgather(in, n, HPCM_INT, all, n, HPCM_INT, world);
  EXPECT_TRUE(all.values() == sequence(n * ranks));
  HPCM_Reduce_scatter_block(all, out, n, HPCM_INT, HPCM_MIN, world);
  EXPECT_TRUE(out.values() == in.values());
  HPCM_Alltoall(HPCM_IN_PLACE, 0, HPCM_INT, all, n, HPCM_INT, world);
  HPCM_Scatter(all, n, HPCM_INT, out, n, HPCM_INT, ranks - 1, world);
  EXPECT_TRUE(out.values() == sequence(n, (ranks - 1) * n));
  HPCM_Gather(in, n, HPCM_INT, all, n, HPCM_INT, 0, world);
  EXPECT_TRUE(me != 0 || all.values() == sequence(n * ranks));
}

TEST_P(DeviceBuffers, ServeAsWindowsAndOrigins) {
  HPCM_Win window = ask<HPCM_Win>(HPCM_Win_create, static_cast<int *>(out), n * sizeof(int),
                                  int(sizeof(int)), HPCM_INFO_NULL, world);
  const Array<> fetched{Ints(n)};
  HPCM_Win_fence(0, window);
  HPCM_Put(in, n, HPCM_INT, right, 0, n, HPCM_INT, window);
  HPCM_Win_fence(0, window);
  HPCM_Accumulate(in, n, HPCM_INT, right, 0, n, HPCM_INT, HPCM_SUM, window);
  HPCM_Win_fence(0, window);
  HPCM_Get(fetched, n, HPCM_INT, right, 0, n, HPCM_INT, window);
  HPCM_Win_fence(0, window);
  HPCM_Win_free(&window);
  Ints doubled = in.values();
  for (int &value : doubled)
    value *= 2;
  EXPECT_TRUE(fetched.values() == doubled);
}

TEST_P(DeviceBuffers, AreWrittenToFilesAndReadBack) {
  int owner = getpid();
  HPCM_Bcast(&owner, 1, HPCM_INT, 0, world);
  const auto path =
      std::filesystem::temp_directory_path() / ("hpcm-device-" + std::to_string(owner));
  HPCM_File file =
      ask<HPCM_File>(HPCM_File_open, world, path.c_str(),
                     HPCM_MODE_CREATE | HPCM_MODE_RDWR | HPCM_MODE_DELETE_ON_CLOSE, HPCM_INFO_NULL);
  HPCM_File_write_at_all(file, me * n * sizeof(int), in, n, HPCM_INT, HPCM_STATUS_IGNORE);
  HPCM_Barrier(world);
  HPCM_File_read_at(file, left * n * sizeof(int), out, n, HPCM_INT, HPCM_STATUS_IGNORE);
  HPCM_File_close(&file);
  EXPECT_TRUE(out.values() == sequence(n, left * n));
}

template <class T>
void expectBitsOfHost(HPCM_Datatype type, std::initializer_list<HPCM_Op> ops, int n) {
  std::mt19937_64 random(me);
  std::vector<T> input(n), wanted(n);
  for (T &value : input)
    value = std::is_integral_v<T> ? T(random() % 3 ? random() : 0)
                                  : T(double(random() % 4001) - 2000) / T(997);
  const Array<T> source(input), target(wanted);
  for (const HPCM_Op op : ops) {
    HPCM_Allreduce(input.data(), wanted.data(), n, type, op, world);
    HPCM_Allreduce(source, target, n, type, op, world);
    EXPECT_TRUE(target.values() == wanted) << "type " << type << ", op " << op;
  }
}

TEST(DeviceReductions, HaveTheBitsOfTheHosts) {
  const auto numeric = {HPCM_MAX, HPCM_MIN, HPCM_SUM, HPCM_PROD};
  const auto all = {HPCM_MAX, HPCM_MIN,  HPCM_SUM,  HPCM_PROD, HPCM_LAND,
                    HPCM_LOR, HPCM_LXOR, HPCM_BAND, HPCM_BOR,  HPCM_BXOR};
  for (const int n : {5, 17001}) {
    expectBitsOfHost<float>(HPCM_FLOAT, numeric, n);
    expectBitsOfHost<double>(HPCM_DOUBLE, numeric, n);
    expectBitsOfHost<long double>(HPCM_LONG_DOUBLE, {HPCM_SUM}, n);
    expectBitsOfHost<int8_t>(HPCM_INT8_T, all, n);
    expectBitsOfHost<uint8_t>(HPCM_UINT8_T, numeric, n);
    expectBitsOfHost<int16_t>(HPCM_SHORT, numeric, n);
    expectBitsOfHost<uint16_t>(HPCM_UINT16_T, numeric, n);
    expectBitsOfHost<int32_t>(HPCM_INT, all, n);
    expectBitsOfHost<uint32_t>(HPCM_UNSIGNED, numeric, n);
    expectBitsOfHost<int64_t>(HPCM_LONG, numeric, n);
    expectBitsOfHost<uint64_t>(HPCM_UINT64_T, all, n);
  }
}

TEST(DeviceReductions, GiveAUsersFunctionHostMemory) {
  HPCM_User_function *keepFirst = [](void *first, void *second, int *count, HPCM_Datatype *) {
    std::memcpy(second, first, *count * sizeof(int));
  };
  HPCM_Op op = ask<HPCM_Op>(HPCM_Op_create, keepFirst, 0);
  const int n = 30000;
  const Array<> values(sequence(n, me)), other(sequence(n, 7));
  HPCM_Allreduce(HPCM_IN_PLACE, values, n, HPCM_INT, op, world);
  EXPECT_TRUE(values.values() == sequence(n));
  HPCM_Reduce_local(other, values, n, HPCM_INT, op);
  EXPECT_TRUE(values.values() == sequence(n, 7));
  HPCM_Op_free(&op);
}

/// Lies within its extent, and has no byte twice.
HPCM_Datatype randomType(std::mt19937 &random) {
  const auto upTo = [&](int most) { return 1 + int(random() % most); };
  const HPCM_Datatype basis = std::array{HPCM_CHAR, HPCM_INT, HPCM_DOUBLE}[random() % 3];
  const int form = upTo(4);
  if (form == 1) {
    const int length = upTo(40);
    return ask<HPCM_Datatype>(HPCM_Type_vector, upTo(3000), length, length + upTo(9), basis);
  }
  if (form == 2) {
    const int part[] = {upTo(20), upTo(30), upTo(90)}, start[] = {upTo(2), upTo(3) - 1, upTo(4)};
    const int whole[] = {part[0] + 2, part[1] + 2, part[2] + 4};
    return ask<HPCM_Datatype>(HPCM_Type_create_subarray, 3, whole, part, start, HPCM_ORDER_C,
                              basis);
  }
  Ints lengths(upTo(form == 3 ? 4 : 900)), places;
  int end = 0;
  for (int &length : lengths) {
    length = upTo(30);
    places.push_back(end);
    end += length + upTo(5);
  }
  std::ranges::reverse(lengths);
  std::ranges::reverse(places);
  return ask<HPCM_Datatype>(HPCM_Type_indexed, int(lengths.size()), lengths.data(), places.data(),
                            basis);
}

TEST(DeviceDatatypes, MoveWhatTheyDoOnTheHost) {
  std::mt19937 random(6); // NOLINT(bugprone-random-generator-seed): all ranks make the same types.
  for (int round = 0; round < 40; ++round) {
    HPCM_Datatype type = randomType(random);
    HPCM_Type_commit(&type);
    HPCM_Aint lower = 0, extent = 0;
    HPCM_Type_get_extent(type, &lower, &extent);
    const int count = round % 2 ? 1 : 1 + int(random() % (1 + 500000 / extent));
    const int size = ask(HPCM_Type_size, type) * count;
    std::vector<char> input(extent * count), wanted(input.size(), -1);
    for (size_t at = 0; at < input.size(); ++at)
      input[at] = char(at * 31 + at / 251 + me);
    const Array<char> source(input, round % 5 == 0 ? Memory::managed : Memory::device);
    const Array<char> target(wanted), second(wanted), gapless{std::vector<char>(size)};
    HPCM_Sendrecv(input.data(), count, type, right, 0, wanted.data(), count, type, left, 0, world,
                  HPCM_STATUS_IGNORE);
    HPCM_Sendrecv(source, count, type, right, 0, target, count, type, left, 0, world,
                  HPCM_STATUS_IGNORE);
    EXPECT_TRUE(target.values() == wanted) << "round " << round;

    int position = 0;
    HPCM_Pack(source, count, type, gapless, size, &position, world);
    HPCM_Sendrecv(gapless, size, HPCM_PACKED, right, 0, second, count, type, left, 0, world,
                  HPCM_STATUS_IGNORE);
    EXPECT_TRUE(second.values() == wanted) << "round " << round;
    HPCM_Type_free(&type);
  }
}

size_t mappingsOfDeviceMemory() {
  std::ifstream maps("/proc/self/maps");
  size_t count = 0;
  for (std::string line; std::getline(maps, line);)
    count +=
        line.find("r--s") != std::string::npos && line.find("hpcm-device") != std::string::npos;
  return count;
}

TEST(DeviceHandles, AreDroppedWhenTheirMemoryIsFreed) {
  const int n = 50000;
  const Array<> target{Ints(n)};
  const size_t before = mappingsOfDeviceMemory();
  for (int round = 0; round < 20; ++round) {
    const Array<> source(sequence(n, round + me));
    HPCM_Sendrecv(source, n, HPCM_INT, right, 0, target, n, HPCM_INT, left, 0, world,
                  HPCM_STATUS_IGNORE);
    EXPECT_TRUE(target.values() == sequence(n, round + left));
  }
  EXPECT_LE(mappingsOfDeviceMemory(), before + 2);
}

TEST(DeviceStaging, ServesMoreMessagesThanItHasChunks) {
  const int n = 100000, messages = 40;
  const Array<> source(sequence(n * messages, me)), target{Ints(n * messages)};
  std::vector<HPCM_Request> requests(2 * messages);
  for (int each = 0; each < messages; ++each) {
    HPCM_Irecv(target + each * n, n, HPCM_INT, left, each, world, &requests[each]);
    HPCM_Isend(source + each * n, n, HPCM_INT, right, each, world, &requests[messages + each]);
  }
  HPCM_Waitall(2 * messages, requests.data(), HPCM_STATUSES_IGNORE);
  EXPECT_TRUE(target.values() == sequence(n * messages, left));
}

TEST(DeviceReset, LeavesMessagesWorking) {
  for (int round = 0; round < 2; ++round) {
    expectBitsOfHost<double>(HPCM_DOUBLE, {HPCM_SUM}, 100000);
    HPCM_Barrier(world);
    EXPECT_EQ(hpcmDeviceReset(), hpcmSuccess);
  }
}

} // namespace
