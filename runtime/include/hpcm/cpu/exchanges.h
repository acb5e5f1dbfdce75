// Calls that wait for other threads, in a block form. One loop over threads puts each thread's
// part, the block runs the exchange, and a later loop gets each thread's result.
#ifndef HPCM_CPU_EXCHANGES_H
#define HPCM_CPU_EXCHANGES_H

#include <hpcm/cpu/cooperation.h>
#include <hpcm/cpu/per_thread.h>

namespace hpcm {
namespace cpu {

// `Both` has the type of a part, and that of the call as it was written.
template <class Both>
using ExchangeFor = typename Both::first::template Exchange<typename Both::second>;

// A bit for each thread, in a word for each warp.
struct WarpBits {
  // With `votes`, only those of the lanes whose vote is not 0.
  HPCM_EXPORT void assign(const Lanes &lanes, const int *votes = nullptr);
  bool has(int t) const { return (words[t / warpSize] >> t % warpSize & 1) != 0; }

  unsigned words[mostThreads / warpSize];
};

template <class T, unsigned (*sourceOf)(unsigned, unsigned, unsigned)>
struct Shuffle {
  template <class>
  class Exchange {
  public:
    explicit Exchange(const Blocks &blocks) : values(blocks), sources(blocks) {}
    HPCM_ALWAYS void put(int t, const Shuffle &part) {
      const unsigned source = sourceOf(unsigned(t) % warpSize, part.which, part.width);
      values[t] = part.value;
      sources[t] = part.mask >> source & 1 ? (t & -warpSize) + int(source) : t;
    }
    // A lane whose source takes no part gets its own value.
    HPCM_ALWAYS void run(const Blocks &, bool, const Lanes &lanes) {
      if (lanes.isWholeWarps())
        return;
      WarpBits present;
      present.assign(lanes);
      for (const Run &run : lanes)
        for (int t = run.first; t < run.first + run.count; ++t)
          sources[t] = present.has(sources[t]) ? sources[t] : t;
    }
    HPCM_ALWAYS T get(int t) { return values[sources[t]]; }

  private:
    PerThread<T> values;
    PerThread<int> sources;
  };

  unsigned mask;
  T value;
  unsigned which, width;
};

enum class Tally { ballot, any, all };

template <Tally tally>
struct WarpVote {
  template <class Result>
  class Exchange {
  public:
    explicit Exchange(const Blocks &blocks) : masks(blocks), votes(blocks) {}
    HPCM_ALWAYS void put(int t, const WarpVote &part) {
      masks[t] = part.mask;
      votes[t] = tally == Tally::all ? !part.vote : part.vote;
    }
    void run(const Blocks &, bool, const Lanes &lanes) { ballots.assign(lanes, &votes[0]); }
    HPCM_ALWAYS Result get(int t) {
      const unsigned ballot = ballots.words[t / warpSize] & masks[t];
      return Result(tally == Tally::ballot ? ballot : (ballot != 0) == (tally == Tally::any));
    }

  private:
    PerThread<unsigned> masks;
    PerThread<int> votes;
    WarpBits ballots;
  };

  unsigned mask;
  int vote;
};

template <Tally tally>
struct BlockVote {
  template <class>
  class Exchange {
  public:
    HPCM_ALWAYS explicit Exchange(const Blocks &) {}
    HPCM_ALWAYS void put(int, const BlockVote &part) {
      count += tally == Tally::all ? part.vote == 0 : part.vote != 0;
    }
    HPCM_ALWAYS void run(const Blocks &, bool, const Lanes &) {}
    HPCM_ALWAYS int get(int) const {
      return tally == Tally::ballot ? count : (count != 0) == (tally == Tally::any);
    }

  private:
    int count = 0;
  };

  int vote;
};

// A call of a device function that waits. `body` is that function in block form.
template <class Given, class Body>
struct Call {
  template <class Result>
  class Exchange {
  public:
    explicit Exchange(const Blocks &blocks) : given(blocks), bodies(blocks), results(blocks) {}
    HPCM_ALWAYS void put(int t, const Call &part) {
      given.set(t, part.given);
      bodies.set(0, part.body);
    }
    HPCM_ALWAYS void run(Blocks &blocks, bool fast, const Lanes &lanes) {
      Lanes inside(lanes);
      bodies[0](blocks, fast, inside, given, results);
      blocks.resume(lanes, returnCode);
    }
    HPCM_ALWAYS Result get(int t) { return results[t]; }

  private:
    enum { returnCode = 1 };
    PerThread<Given> given;
    PerThread<Body> bodies;
    PerThread<Result> results;
  };

  Given given;
  Body body;
};

template <class Given, class Body>
HPCM_ALWAYS Call<Given, Body> callOf(const Given &given, const Body &body) {
  return {given, body};
}

// Each gives a thread's part in the function of its name.
namespace parts {

#define HPCM_SHUFFLE(name, Which, source)                                                          \
  template <class T>                                                                               \
  HPCM_ALWAYS auto name##_sync(unsigned mask, T value, Which which, int width = warpSize)          \
      -> Shuffle<decltype(+value), source> {                                                       \
    return {mask, +value, unsigned(which), unsigned(width)};                                       \
  }                                                                                                \
  template <class T>                                                                               \
  HPCM_ALWAYS auto name(T value, Which which, int width = warpSize)                                \
      -> Shuffle<decltype(+value), source> {                                                       \
    return {~0U, +value, unsigned(which), unsigned(width)};                                        \
  }
HPCM_SHUFFLE(__shfl, int, laneAt)
HPCM_SHUFFLE(__shfl_up, unsigned, laneBelow)
HPCM_SHUFFLE(__shfl_down, unsigned, laneAbove)
HPCM_SHUFFLE(__shfl_xor, int, laneAcross)
#undef HPCM_SHUFFLE

#define HPCM_VOTE(name, tally)                                                                     \
  HPCM_ALWAYS WarpVote<Tally::tally> name##_sync(unsigned mask, int vote) { return {mask, vote}; } \
  HPCM_ALWAYS WarpVote<Tally::tally> name(int vote) { return {~0U, vote}; }
HPCM_VOTE(__ballot, ballot)
HPCM_VOTE(__any, any)
HPCM_VOTE(__all, all)
#undef HPCM_VOTE

HPCM_ALWAYS WarpVote<Tally::ballot> __activemask() { return {~0U, 1}; }
HPCM_ALWAYS BlockVote<Tally::ballot> __syncthreads_count(int vote) { return {vote}; }
HPCM_ALWAYS BlockVote<Tally::any> __syncthreads_or(int vote) { return {vote}; }
HPCM_ALWAYS BlockVote<Tally::all> __syncthreads_and(int vote) { return {vote}; }

} // namespace parts
} // namespace cpu
} // namespace hpcm

#endif
