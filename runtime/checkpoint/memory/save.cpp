#include "checkpoint/heap.h"
#include "checkpoint/memory/section.h"
#include "checkpoint/memory/symbols.h"
#include "common/device_state.h"

#include <array>
#include <bit>

namespace hpcm::checkpoint::memory {
namespace {

StreamKind streamKindOf(const Type &type) {
  constexpr std::array names = {"_ifstream",      "_ofstream",      "_fstream",
                                "_istringstream", "_ostringstream", "_stringstream"};
  return static_cast<StreamKind>(std::ranges::find_if(names,
                                                      [&](const char *name) {
                                                        return type.runtimeName.find(name) !=
                                                               std::string::npos;
                                                      }) -
                                 names.begin());
}

class Saver {
public:
  Saver(const Plan &plan, const Baseline &baseline, std::span<const Root> roots, Writer &section)
      : baseline(baseline), roots(roots), section(section), regions(roots),
        lives(baseline.recognize(regions)), survey(plan, roots, regions, baseline.entries.size()) {}

  void run() {
    std::vector<Fate> fates;
    fates.reserve(lives.size());
    for (const bool isAlive : lives)
      fates.push_back(isAlive ? Fate::unused : Fate::freed);
    for (const Region *region : survey.reached) {
      byId.resize(std::max<std::size_t>(byId.size(), region->id + 1));
      byId[region->id] = region;
      if (!isNew(*region) && region->isLive)
        fates[region->id] = Fate::kept;
      if (region->isLive)
        findPieces(*region);
    }
    writeChecks(fates);
    section.number(byId.size() - std::min(byId.size(), fates.size()));
    for (std::size_t id = fates.size(); id < byId.size(); ++id) {
      const Region &region = *byId[id];
      section.number(std::uint64_t(region.kind));
      section.number(region.size);
      section.number(region.isAligned ? std::min(std::countr_zero(Address(region.start)), 21) : 0);
    }
    for (const Piece &piece : pieces)
      writePiece(piece);
    section.number(streams.size());
    for (const auto &[region, offset, kind] : streams) {
      section.number(region->id);
      section.number(offset);
      section.number(std::uint64_t(kind));
      saveStream(kind, region->start + offset, section);
    }
  }

private:
  bool isNew(const Region &region) const { return region.id >= baseline.entries.size(); }

  bool isLeftToSetUp(const Region &region, std::size_t offset, std::span<const std::byte> chunk,
                     std::span<const Cell> cells) const {
    if (isNew(region) || baseline.entries[region.id].firstChunk == SIZE_MAX)
      return false;
    const Baseline::Chunk &before = baseline.chunkAt(region.id, offset);
    return before.firstWord == wordAt(chunk, 0) && !Survey::mustSave(region, offset) &&
           before.contents == hashOfContents(chunk, cells);
  }

  void findPieces(const Region &region) {
    bool mayJoin = false;
    for (std::size_t offset = 0; offset < region.size; offset += chunkSize) {
      const std::span<const std::byte> chunk = region.read(offset, chunkSize, buffer);
      const std::vector<Cell> cells = survey.cellsOf(region, offset, chunk);
      for (const Cell &cell : cells)
        if (cell.kind == Cell::Kind::stream && wordAt(chunk, cell.offset))
          streams.emplace_back(&region, offset + cell.offset, streamKindOf(*cell.type));
      const bool isSaved = !isLeftToSetUp(region, offset, chunk, cells);
      if (isSaved && mayJoin && cells.empty())
        pieces.back().size += chunk.size();
      else if (isSaved)
        pieces.push_back({region.id, offset, chunk.size()});
      mayJoin = isSaved && cells.empty();
    }
  }

  void writeChecks(std::span<const Fate> fates) {
    section.number(roots.size());
    for (const std::uint64_t hash : baseline.shapes())
      section.number(hash);
    section.number(baseline.settings.size());
    for (const auto &[id, offset, size, isReal, bits] : baseline.settings) {
      const bool stands =
          fates[id] == Fate::kept && wordAt({byId[id]->start + offset, size}, 0) == bits;
      section.number(stands);
      if (stands)
        section.number(bits);
    }
    section.number(fates.size());
    section.bytes(fates.data(), fates.size());
    section.number(pieces.size());
    for (const Piece &piece : pieces)
      for (const std::uint64_t number : {std::size_t{piece.id}, piece.offset, piece.size})
        section.number(number);
    for (const std::uint64_t hash : hashesOfRest(baseline, fates, pieces))
      section.number(hash);
  }

  void writePiece(const Piece &piece) {
    const Region &region = *byId[piece.id];
    std::vector<Cell> cells;
    if (piece.size <= chunkSize)
      cells = survey.cellsOf(region, piece.offset, region.read(piece.offset, piece.size, buffer));
    section.number(cells.size());
    if (cells.empty()) {
      const std::size_t step = region.isRemote ? 256 * chunkSize : piece.size;
      for (std::size_t done = 0; done < piece.size; done += step) {
        const auto bytes =
            region.read(piece.offset + done, std::min(step, piece.size - done), buffer);
        section.bytes(bytes.data(), bytes.size());
      }
      return;
    }
    const auto bytes = region.read(piece.offset, piece.size, buffer);
    std::vector<std::byte> blanked(bytes.begin(), bytes.end());
    for (const Cell &cell : cells)
      std::fill_n(blanked.begin() + std::ptrdiff_t(cell.offset), cell.size, std::byte{});
    section.bytes(blanked.data(), blanked.size());
    for (const Cell &cell : cells) {
      section.number(cell.offset);
      writePatch(region, cell);
    }
  }

  void write(Patch patch, std::initializer_list<std::uint64_t> numbers = {}) {
    section.number(std::uint64_t(patch));
    for (const std::uint64_t number : numbers)
      section.number(number);
  }

  void writePatch(const Region &region, const Cell &cell) {
    if (cell.kind == Cell::Kind::ignored || cell.kind == Cell::Kind::stream)
      return write(Patch::leave, {cell.size});
    const auto *pointer = reinterpret_cast<const void *>(cell.value); // NOLINT(*-no-int-to-ptr)
    const bool isSure = cell.kind == Cell::Kind::pointer;
    if (isSure && cell.type->kind == Type::Kind::file)
      if (const std::optional<std::uint64_t> number = numberOfFile(pointer))
        return write(Patch::file, {*number});
    if (isSure && cell.target)
      return write(Patch::pointer,
                   {cell.target->id, cell.value + heap::leadingGap - Address(cell.target->start)});
    if (const auto known = baseline.placeOfWord.find(Baseline::wordOf(cell));
        known != baseline.placeOfWord.end() && !(cell.target && isNew(*cell.target)))
      return write(Patch::wordOfSetUp, {known->second.first, known->second.second});
    if (!isSure && (cell.target || !isInModule(pointer, 1)))
      refuse(region, "a union, a number or memory of unknown type that seems to hold an address");
    if (!writeNamed(cell, pointer))
      writeUnnamed(region, cell, pointer);
  }

  bool writeNamed(const Cell &cell, const void *pointer) {
    if (const std::optional<Symbol> symbol = symbolAt(pointer)) {
      write(Patch::symbol, {symbol->offset});
      section.text(symbol->file);
      section.text(symbol->name);
      return true;
    }
    if (const auto text = constantTextAt(pointer); text && cell.type && cell.type->size == 1) {
      write(Patch::text);
      section.text(*text);
      return true;
    }
    const auto description = deviceState && cell.type && cell.type->kind == Type::Kind::handle
                                 ? deviceState->describeHandle(pointer)
                                 : std::nullopt;
    if (!description)
      return false;
    write(Patch::deviceHandle, {handles.try_emplace(cell.value, handles.size()).first->second});
    section.text(*description);
    return true;
  }

  void writeUnnamed(const Region &region, const Cell &cell, const void *pointer) {
    if (cell.kind == Cell::Kind::unsure || isInProgramOrCode(pointer))
      refuse(region,
             "a pointer to code or a constant that has no symbol (is the program stripped?)");
    if (const Region *block = regions.find(cell.value);
        block && Address(block->start) == cell.value && cell.type->kind == Type::Kind::handle)
      refuse(region, "an object that a library has made within the loop");
    // It dangles. Or, if the block's type is a guess, it is a number after all.
    const bool isCertain =
        region.kind == Extent::Kind::variable ||
        (region.isTyped && region.parts.size() == 1 && region.parts[0].count == 1);
    write(Patch::word, {isCertain && regions.isMapped(cell.value) ? nowhere : cell.value});
  }

  [[noreturn]] void refuse(const Region &region, const std::string &what) const {
    throw Refusal(roots[region.root].variable->name + " leads to " + what +
                  "; see \"State that cannot be saved\" in checkpoints.md");
  }

  const Baseline &baseline;
  std::span<const Root> roots;
  Writer &section;
  Regions regions;
  std::vector<bool> lives;
  Survey survey;
  std::vector<const Region *> byId;
  std::vector<Piece> pieces;
  std::vector<std::tuple<const Region *, std::size_t, StreamKind>> streams;
  std::map<Address, std::size_t> handles;
  std::vector<std::byte> buffer;
};

} // namespace

std::vector<std::uint64_t> hashesOfRest(const Baseline &baseline, std::span<const Fate> fates,
                                        std::span<const Piece> pieces) {
  std::vector<bool> isSaved(baseline.chunks.size());
  for (const Piece &piece : pieces)
    if (piece.id < fates.size() && baseline.entries[piece.id].firstChunk != SIZE_MAX)
      std::fill_n(isSaved.begin() + std::ptrdiff_t(baseline.entries[piece.id].firstChunk +
                                                   piece.offset / chunkSize),
                  (piece.size + chunkSize - 1) / chunkSize, true);
  std::vector<std::uint64_t> hashes(baseline.roots.size());
  for (std::size_t id = 0; id < fates.size(); ++id) {
    const Baseline::Entry &entry = baseline.entries[id];
    if (fates[id] != Fate::kept || entry.firstChunk == SIZE_MAX)
      continue;
    for (std::size_t chunk = entry.firstChunk; chunk < entry.firstChunk + entry.chunks(); ++chunk)
      if (!isSaved[chunk])
        hashes[entry.root] = combined(hashes[entry.root], baseline.chunks[chunk].check);
  }
  return hashes;
}

void saveMemory(const Plan &plan, const Baseline &baseline, std::span<const Root> roots,
                Writer &section) {
  if (!std::ranges::equal(roots, baseline.roots, {}, &Root::variable, &Root::variable))
    throw Refusal("the loop has other threads or variables than in its first iteration");
  Saver(plan, baseline, roots, section).run();
}

} // namespace hpcm::checkpoint::memory
