// The section "library".
#include "checkpoint/heap.h"
#include "checkpoint/hidden.h"
#include "common/device_state.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <span>

namespace hpcm::checkpoint {
namespace {

/// In the order of the format.
constexpr std::array roundingModes = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};

/// While one lives, the state of `rand` and `random` is set aside, with all of it in its words.
class RandomState {
public:
  RandomState() : words(initstate(1, reinterpret_cast<char *>(spare.data()), sizeof spare)) {}
  RandomState(const RandomState &) = delete;
  ~RandomState() { setstate(words); }

  std::span<std::uint32_t> all() const {
    return {reinterpret_cast<std::uint32_t *>(words),
            lengthFor(*reinterpret_cast<std::uint32_t *>(words))};
  }
  /// The first word gives the kind of generator, and its position.
  static std::size_t lengthFor(std::uint32_t first) { return lengths[first % lengths.size()]; }
  static bool isValid(std::uint32_t first) { return first / lengths.size() + 1 < lengthFor(first); }

private:
  static constexpr std::array<std::size_t, 5> lengths = {2, 8, 16, 32, 64};

  std::array<std::uint32_t, 2> spare = {};
  char *words;
};

/// The value, the factor and the addend of `drand48` and its kin, as `lcong48` takes them.
using Congruence = std::array<unsigned short, 7>;

Congruence currentCongruence() {
  // A step from 0 gives the addend, and one from 1 adds the factor to it.
  const auto stepFrom = [](unsigned short start) {
    std::array<unsigned short, 3> value = {start, 0, 0};
    nrand48(value.data());
    return std::uint64_t{value[2]} << 32 | std::uint64_t{value[1]} << 16 | value[0];
  };
  const std::uint64_t addend = stepFrom(0), factor = stepFrom(1) - addend;
  Congruence found = {};
  std::copy_n(seed48(found.data()), 3, found.begin());
  for (std::size_t part = 0; part < 3; ++part)
    found[3 + part] = static_cast<unsigned short>(factor >> 16 * part);
  found[6] = static_cast<unsigned short>(addend);
  lcong48(found.data());
  return found;
}

struct Saved {
  explicit Saved(Reader &section) : random(section.count()) {
    for (std::uint32_t &word : random)
      word = section.numberBelow(std::uint64_t{1} << 32);
    if (random.empty() || !RandomState::isValid(random[0]) ||
        random.size() != RandomState::lengthFor(random[0]))
      throw Refusal("the checkpoint holds a malformed state of random()");
    for (unsigned short &part : congruence)
      part = section.numberBelow(1 << 16);
    rounding = roundingModes[section.numberBelow(roundingModes.size())];
    folder = section.text();
  }

  std::vector<std::uint32_t> random;
  Congruence congruence = {};
  int rounding = 0;
  /// Empty if the loop has not changed it.
  std::string folder;
};

class LibraryKeeper final : public Keeper {
public:
  std::string_view name() const override { return "library"; }

  void enter() override {
    randomOfSetUp = RandomState().all();
    folderOfSetUp = std::filesystem::current_path();
  }

  void save(Writer &section) override {
    const RandomState random;
    if (random.all().data() != randomOfSetUp.data() || random.all().size() != randomOfSetUp.size())
      throw Refusal("the loop has given random() another state, with initstate or setstate");
    section.number(random.all().size());
    for (const std::uint32_t word : random.all())
      section.number(word);
    for (const unsigned short part : currentCongruence())
      section.number(part);
    section.number(std::ranges::find(roundingModes, std::fegetround()) - roundingModes.begin());
    const std::string folder = std::filesystem::current_path();
    section.text(folder == folderOfSetUp ? "" : folder);
  }

  void check(Reader &section) override {
    if (Saved(section).random.size() != randomOfSetUp.size())
      throw Refusal("its set-up has given random() a state of another size");
  }

  void restore(Reader &section) override {
    Saved saved(section);
    std::ranges::copy(saved.random, RandomState().all().begin());
    lcong48(saved.congruence.data());
    std::fesetround(saved.rounding);
    if (!saved.folder.empty() && chdir(saved.folder.c_str()) != 0)
      throw Refusal("cannot enter " + saved.folder + ": " + std::strerror(errno));
    if (deviceState)
      deviceState->recordUnusedEvents();
  }

private:
  std::span<std::uint32_t> randomOfSetUp;
  std::string folderOfSetUp;
};

} // namespace

Keeper &libraryKeeper() {
  const heap::Unrecorded guard;
  static LibraryKeeper &keeper = *new LibraryKeeper;
  return keeper;
}

} // namespace hpcm::checkpoint
