#include "checkpoint/heap.h"
#include "checkpoint/memory/section.h"
#include "checkpoint/memory/symbols.h"
#include "common/device_state.h"

#include <cxxabi.h>

#include <bit>
#include <cmath>
#include <ios>

namespace hpcm::checkpoint::memory {
namespace {

[[noreturn]] void refuseMalformed() { throw Refusal("the checkpoint's memory is malformed"); }

/// Sums may be taken in another order, by threads or on another device.
bool isSameSetting(const Baseline::Setting &setting, std::uint64_t saved) {
  const bool isShort = setting.size == sizeof(float);
  const auto valueOf = [&](std::uint64_t bits) -> double {
    return isShort ? std::bit_cast<float>(std::uint32_t(bits)) : std::bit_cast<double>(bits);
  };
  return setting.bits == saved ||
         (setting.isReal && std::abs(valueOf(setting.bits) - valueOf(saved)) <=
                                (isShort ? 1e-5 : 1e-11) * std::abs(valueOf(saved)));
}

class Restorer {
public:
  Restorer(const Baseline &baseline, Reader &section) : baseline(baseline), section(section) {}

  void check() {
    if (section.number() != baseline.roots.size())
      throw Refusal("the program has another number of threads in its loop than when it was saved");
    compare(baseline.shapes());
    if (section.number() != baseline.settings.size())
      throw Refusal("the set-up has made other data than when the checkpoint was saved");
    for (const Baseline::Setting &setting : baseline.settings)
      if (section.number() && !isSameSetting(setting, section.number()))
        refuseRoot(baseline.entries[setting.id].root);
    if (section.number() != baseline.entries.size())
      refuseMalformed();
    for (const Baseline::Entry &entry : baseline.entries) {
      fates.push_back(static_cast<Fate>(section.numberBelow(std::uint64_t(Fate::count))));
      if (fates.back() == Fate::freed && entry.kind == Extent::Kind::variable)
        refuseMalformed();
      extents.push_back(fates.back() == Fate::freed ? Extent{} : Extent(entry));
    }
    pieces.resize(section.count());
    for (Piece &piece : pieces) {
      piece = {std::uint32_t(section.numberBelow(noId)), section.number(), section.number()};
      if (piece.id < extents.size())
        within(piece.id, piece.offset, piece.size);
      if (piece.offset % chunkSize)
        refuseMalformed();
    }
    compare(hashesOfRest(baseline, fates, pieces));
  }

  void restore() {
    for (std::size_t id = 0; id < fates.size(); ++id)
      if (fates[id] == Fate::freed)
        release(baseline.entries[id]);
    for (std::size_t left = section.count(); left > 0; --left)
      extents.push_back(allocate());
    std::vector<const Root *> unmade;
    for (const Root &root : baseline.roots)
      if (root.destroy && *root.start == std::byte{})
        unmade.push_back(&root);
    for (const Piece &piece : pieces)
      readPiece(piece);
    for (std::size_t left = section.count(); left > 0; --left) {
      const Baseline::Place place = {section.numberBelow(extents.size()), section.number()};
      const auto kind = section.numberBelow(std::uint64_t(StreamKind::stringstream) + 1);
      restoreStream(static_cast<StreamKind>(kind),
                    within(place.first, place.second, sizeof(std::ios)).start + place.second,
                    baseline.streams.contains(place), section);
    }
    for (const Root *guard : unmade)
      if (*guard->start != std::byte{})
        abi::__cxa_atexit(guard->destroy, nullptr, nullptr);
  }

private:
  [[noreturn]] void refuseRoot(std::uint32_t root) const {
    throw Refusal("the set-up has given " + baseline.roots[root].variable->name +
                  ", or what it leads to, another value than when the checkpoint was saved; has "
                  "an input changed, or is a seed taken from the time?");
  }

  void compare(const std::vector<std::uint64_t> &hashes) {
    for (std::uint32_t root = 0; root < hashes.size(); ++root)
      if (section.number() != hashes[root])
        refuseRoot(root);
  }

  const Extent &within(std::size_t id, std::size_t offset, std::size_t size) const {
    if (id >= extents.size() || offset > extents[id].size || size > extents[id].size - offset)
      refuseMalformed();
    return extents[id];
  }

  static void release(const Extent &extent) {
    if (extent.kind == Extent::Kind::heap)
      heap::release(extent.start);
    else
      deviceState->release(static_cast<DeviceState::Kind>(extent.kind), extent.start);
  }

  Extent allocate() {
    const auto kind =
        static_cast<Extent::Kind>(section.numberBelow(std::uint64_t(Extent::Kind::variable)));
    const std::size_t size = section.number(), alignment = section.numberBelow(32);
    void *start = nullptr;
    if (kind == Extent::Kind::heap)
      start = heap::allocateForProgram(size, alignment ? std::size_t{1} << alignment : 0);
    else if (deviceState)
      start = deviceState->allocate(static_cast<DeviceState::Kind>(kind), size);
    if (!start)
      throw Refusal("there is no memory for a block of " + std::to_string(size) + " bytes");
    return {static_cast<std::byte *>(start), size, kind,
            kind == Extent::Kind::device && !deviceState->isOnHost()};
  }

  void readPiece(const Piece &piece) {
    const Extent &extent = within(piece.id, piece.offset, piece.size);
    const std::size_t patches = section.number();
    if (patches && piece.size > chunkSize)
      refuseMalformed();
    if (!patches && !extent.isRemote && extent.kind != Extent::Kind::variable)
      return section.bytes(extent.start + piece.offset, piece.size);
    for (std::size_t done = 0; done < piece.size; done += bytes.size()) {
      bytes.resize(std::min(piece.size - done, 256 * chunkSize));
      section.bytes(bytes.data(), bytes.size());
      for (std::size_t left = patches; left > 0; --left)
        readPatch(piece, extent);
      extent.write(piece.offset + done, bytes);
    }
  }

  void readPatch(const Piece &piece, const Extent &extent) {
    const std::size_t offset = section.numberBelow(bytes.size());
    const auto patch = static_cast<Patch>(section.numberBelow(std::uint64_t(Patch::count)));
    const std::size_t size = patch == Patch::leave ? section.number() : sizeof(Address);
    if (size > bytes.size() - offset)
      refuseMalformed();
    if (patch != Patch::leave) {
      const Address word = readWord(patch);
      std::memcpy(&bytes[offset], &word, size);
    } else if (std::vector<std::byte> buffer; piece.id < fates.size()) {
      std::ranges::copy(extent.read(piece.offset + offset, size, buffer), &bytes[offset]);
    }
  }

  Address readWord(Patch patch) {
    switch (patch) {
    case Patch::pointer: {
      const Extent &target = extents[section.numberBelow(extents.size())];
      return Address(target.start) + section.numberBelow(target.size + heap::leadingGap + 1) -
             heap::leadingGap;
    }
    case Patch::wordOfSetUp: {
      const Baseline::Place place = {section.numberBelow(fates.size()), section.number()};
      // What was left over in one run need not be an address in another.
      const auto found = baseline.wordAtPlace.find(place);
      if (found != baseline.wordAtPlace.end())
        return found->second;
      return nowhere;
    }
    case Patch::symbol: {
      const std::size_t offset = section.number();
      const Symbol symbol = {section.text(), section.text(), offset};
      if (const void *found = addressOf(symbol))
        return Address(found);
      throw Refusal("the checkpoint points to " + symbol.name + ", which this build lacks");
    }
    case Patch::text: {
      const auto [known, isNew] = texts.try_emplace(section.text());
      return Address(isNew ? known->second = constantFor(known->first) : known->second);
    }
    case Patch::file:
      return Address(fileWithNumber(section.number()));
    case Patch::deviceHandle: {
      void *&handle = handles[section.number()];
      const std::string description = section.text();
      if (!deviceState)
        refuseMalformed();
      return Address(handle ? handle : handle = deviceState->makeHandle(description));
    }
    default:
      return section.number();
    }
  }

  const Baseline &baseline;
  Reader &section;
  std::vector<Fate> fates;
  std::vector<Piece> pieces;
  /// By id.
  std::vector<Extent> extents;
  std::vector<std::byte> bytes;
  std::map<std::string, const char *> texts;
  std::map<std::uint64_t, void *> handles;
};

} // namespace

void checkMemory(const Baseline &baseline, Reader &section) { Restorer(baseline, section).check(); }

void restoreMemory(const Baseline &baseline, Reader &section) {
  Restorer restorer(baseline, section);
  restorer.check();
  restorer.restore();
}

} // namespace hpcm::checkpoint::memory
