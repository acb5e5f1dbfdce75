// Every test here runs on all ranks at once, at any rank count.
#ifndef HPCM_TEST_MESSAGING_WORLD_H
#define HPCM_TEST_MESSAGING_WORLD_H

#include <gtest/gtest.h>
#include <hpcm/mpi.h>

#include <array>
#include <numeric>
#include <vector>

using Ints = std::vector<int>;

inline constexpr HPCM_Comm world = HPCM_COMM_WORLD;
inline int me = 0;
inline int ranks = 1;
/// The neighbours on a ring of all ranks.
inline int left = 0;
inline int right = 0;

/// `count` numbers from `first` on.
inline Ints sequence(int count, int first = 0) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// What a call writes through its last argument.
template <class Result = int, class Function, class... Arguments>
Result ask(Function function, Arguments... arguments) {
  Result result{};
  // NOLINTNEXTLINE(bugprone-multi-level-implicit-pointer-conversion): MPI has such parameters.
  EXPECT_EQ(function(arguments..., &result), HPCM_SUCCESS);
  return result;
}

/// The ranks whose processor name is that of this one.
inline Ints ranksOfThisHost() {
  using Name = std::array<char, HPCM_MAX_PROCESSOR_NAME>;
  Name mine{};
  ask(HPCM_Get_processor_name, mine.data());
  std::vector<Name> names(ranks);
  HPCM_Allgather(&mine, sizeof mine, HPCM_BYTE, names.data(), sizeof mine, HPCM_BYTE, world);
  Ints found = sequence(ranks);
  std::erase_if(found, [&](int rank) { return names[rank] != mine; });
  return found;
}

/// While this lives, errors on the world are returned.
struct ReturnErrors {
  ReturnErrors() { HPCM_Comm_set_errhandler(world, HPCM_ERRORS_RETURN); }
  ~ReturnErrors() { HPCM_Comm_set_errhandler(world, HPCM_ERRORS_ARE_FATAL); }
};

#endif
