// A wrong claim does little harm, since a word that is no address is saved as it is. A missing one
// would lose a pointer. So all claims on a region count, and what no type explains is searched.
#include "checkpoint/memory/survey.h"

#include "checkpoint/memory/symbols.h"
#include "checkpoint/part.h"

namespace hpcm::checkpoint::memory {
namespace {

using Kind = Type::Kind;
constexpr std::size_t word = sizeof(Address);
/// Single records up to this size are always saved, up to that total. They are where the leftovers
/// of the stack and the results of unordered sums end up, which no checksum would survive.
constexpr std::size_t smallRecord = 4096, allSmallRecords = 1 << 16;

bool mayBeAddress(Address value) { return value >= 1 << 16 && value < Address{1} << 48; }

const void *pointerFor(Address value) {
  return reinterpret_cast<const void *>(value); // NOLINT(performance-no-int-to-ptr)
}

/// Whether the region's types have a leaf like each one of the first element of `part`.
bool explains(const Region &region, Part part) {
  bool isExplained = !region.parts.empty();
  part.count = 1;
  forEachLeaf(part, 0, region.size, false, [&](const Part &wanted) {
    bool isFound = false;
    for (const Part &known : region.parts)
      forEachLeaf(known, wanted.offset, wanted.offset + 1, true, [&](const Part &leaf) {
        isFound |= wanted.type->isPlain || (leaf.traits & ignored) ||
                   leaf.type->kind == Kind::stream ||
                   (leaf.type->kind == wanted.type->kind && leaf.offset == wanted.offset) ||
                   (leaf.type->kind == Kind::vector && wanted.type->kind == Kind::pointer);
      });
    isExplained &= isFound;
  });
  return isExplained;
}

void addCells(const Part &leaf, std::size_t offset, std::span<const std::byte> chunk,
              std::vector<Cell> &cells) {
  const std::size_t begin = std::max(leaf.offset, offset) - offset;
  const std::size_t end = std::min(leaf.end() - offset, chunk.size());
  const Kind kind = leaf.type->kind;
  if ((leaf.traits & ignored) || kind == Kind::ignored || kind == Kind::stream) {
    const bool isStream = kind == Kind::stream && !(leaf.traits & ignored) && leaf.offset >= offset;
    cells.push_back({begin, isStream ? Cell::Kind::stream : Cell::Kind::ignored, end - begin,
                     leaf.type, leaf.traits});
    return;
  }
  const bool isPointer = kind == Kind::pointer || kind == Kind::vector;
  if (!isPointer && kind != Kind::overlay && !(leaf.traits & address))
    return;
  if (isPointer && (end - begin) % word)
    throw Refusal("a packed pointer cannot be saved");
  const bool isHandle = isPointer && leaf.type->target->kind == Kind::handle;
  for (std::size_t at = begin; at + word <= end; at += word)
    if (const Address value = wordAt(chunk, at); mayBeAddress(value) || (value && isHandle))
      cells.push_back({at, isPointer ? Cell::Kind::pointer : Cell::Kind::unsure, word,
                       leaf.type->target, leaf.traits, value});
}

} // namespace

Survey::Survey(const Plan &plan, std::span<const Root> roots, Regions &regions,
               std::uint32_t nextId, unsigned passedOver)
    : plan(plan), roots(roots), regions(regions), nextId(nextId), passedOver(passedOver | ignored) {
  for (std::uint32_t index = 0; index < roots.size(); ++index) {
    const Variable &variable = *roots[index].variable;
    if (!(variable.traits & weak))
      follow({{}, noId, index}, Address(roots[index].start), variable.type,
             variable.traits & varies);
  }
  for (std::size_t searched = 0; !claims.empty() || searched < suspects.size();) {
    if (claims.empty()) {
      scanSuspect(*suspects[searched++]);
      continue;
    }
    const Claim next = claims.top();
    claims.pop();
    settle(next);
  }
  std::size_t total = 0;
  for (Region *region : reached)
    if (region->size <= smallRecord && total < allSmallRecords && region->parts.size() == 1 &&
        region->parts[0].count == 1 && region->parts[0].type->kind == Kind::record &&
        (region->kind != Extent::Kind::variable ||
         !(roots[region->id].variable->traits & constant))) {
      region->isAlwaysSaved = true;
      total += region->size;
    }
}

void Survey::reach(Region &region, std::uint32_t root, unsigned traits) {
  region.isRead |= !(traits & unread);
  region.isLive |= !(traits & scratch);
  region.isAlwaysSaved |= (traits & varies) != 0;
  if (std::exchange(region.isReached, true))
    return;
  reached.push_back(&region);
  if (region.kind != Extent::Kind::variable) {
    region.root = root;
    region.id = region.id == noId ? nextId++ : region.id;
    return;
  }
  const Variable &variable = *roots[region.id].variable;
  region.isTyped = region.isLive = true;
  region.isAlwaysSaved |= roots[region.id].isAutomatic && !(variable.traits & constant);
  if (variable.type->size)
    claim(true, region, {0, region.size / variable.type->size, variable.type, variable.traits});
}

void Survey::follow(const Region &from, Address pointer, const Type *type, unsigned traits,
                    std::size_t most) {
  Region *region = mayBeAddress(pointer) ? regions.find(pointer) : nullptr;
  if (!region || (type && (type->kind == Kind::file || type->kind == Kind::handle)))
    return;
  const bool isOfNumbers = !type || type->isPlain || type->kind == Kind::unknown;
  reach(*region, from.root, isOfNumbers ? traits : 0);
  if (region->kind == Extent::Kind::variable)
    return;
  const std::size_t offset = pointer - std::min(pointer, Address(region->start));
  claimOwnAddress(*region, offset);
  region->hasSpare |= most != SIZE_MAX && !type->isPlain;
  const bool isOwn = most != SIZE_MAX || (type && type->kind == Kind::node);
  if (type && !isOwn && !type->runtimeName.empty() && claimPolymorphic(*region, offset))
    return;
  bool isInDoubt = !type || type->kind == Kind::unknown || (!isOwn && !type->runtimeName.empty());
  if (type && !isOwn && region->size != type->size)
    for (const Type *other : type->casts) {
      isInDoubt = true;
      if (offset == 0 && other->size == region->size)
        claim(true, *region, {0, 1, other, 0});
    }
  if (!isInDoubt)
    region->isTyped = true;
  else if (suspects.empty() || suspects.back() != region)
    suspects.push_back(region);
  if (!type || !type->size || (type->isDense && type->parts.empty()))
    return;
  traits = type->kind == Kind::pointer ? traits & varies : 0;
  if (!isOwn)
    claimArray(*region, offset, *type, traits);
  else if (offset == 0 && type->size <= region->size)
    claim(type->kind != Kind::node || region->parts.empty(), *region,
          {0, type->kind == Kind::node ? 1 : std::min(most, region->size / type->size), type,
           traits});
}

/// An allocator that rounds an address up keeps the block's own just before it, to free that.
void Survey::claimOwnAddress(Region &region, std::size_t offset) {
  static const Type byte = {.kind = Kind::number, .size = 1, .isPlain = true, .isDense = true};
  static const Type link = {.kind = Kind::pointer, .size = word, .target = &byte};
  if (offset >= word && offset <= smallRecord + word && !region.isRemote &&
      wordAt({region.start, region.size}, offset - word) == Address(region.start))
    claims.push({false, claimsMade++, &region, {offset - word, 1, &link, 0}, true});
}

/// The C++ ABI puts the way to the whole object, and its type, just before its virtual functions.
bool Survey::claimPolymorphic(Region &region, std::size_t offset) {
  if (region.isRemote || offset + word > region.size)
    return false;
  const auto at = [](Address place) {
    const auto *bytes = static_cast<const std::byte *>(pointerFor(place));
    return isInModule(bytes, word) ? wordAt({bytes, word}, 0) : 0;
  };
  const Address table = wordAt({region.start, region.size}, offset);
  std::string_view name = constantTextAt(pointerFor(at(at(table - word) + word))).value_or("");
  name.remove_prefix(name.starts_with('*') ? 1 : 0);
  const auto found = plan.polymorphic.find(name);
  const std::size_t top = offset + at(table - 2 * word);
  if (found == plan.polymorphic.end() || top > offset || top + found->second->size > region.size)
    return false;
  region.isTyped = true;
  claimArray(region, top, *found->second, 0);
  return true;
}

/// `new[]` may put a count before the elements, and C may put an array after the one record.
void Survey::claimArray(Region &region, std::size_t offset, const Type &type, unsigned traits) {
  if (offset + type.size > region.size) {
    if (offset < region.size || offset % type.size || offset < type.size)
      return;
    offset = 0;
  }
  const bool isSingle = offset == 0 && region.size == type.size;
  // The claim is first tried where the pointer leads, and widened if it stands.
  claim(isSingle, region, {offset, (region.size - offset) / type.size, &type, traits});
}

void Survey::claim(bool isSure, Region &region, const Part &part) {
  const auto isSame = [&](const Part &known) {
    return known.type == part.type && known.offset <= part.offset && part.end() <= known.end();
  };
  if (part.count && std::ranges::none_of(region.parts, isSame))
    claims.push({isSure, claimsMade++, &region, part});
}

void Survey::settle(const Claim &claim) {
  Region &region = *claim.region;
  Part part = claim.part;
  const auto same = std::ranges::find_if(region.parts, [&](const Part &known) {
    return known.type == part.type &&
           known.offset % part.type->size == part.offset % part.type->size;
  });
  if (same != region.parts.end()) {
    // A vector's own claim leaves out what it has only reserved.
    if (part.offset >= same->offset && part.offset < same->end())
      return;
  } else if (explains(region, part)) {
    return;
  }
  if (!claim.isSure && !claim.isExact && region.parts.empty() &&
      (region.size - part.offset) % part.type->size == 0)
    part = {part.offset % part.type->size, region.size / part.type->size, part.type, part.traits};
  if (same != region.parts.end()) {
    const std::size_t first = std::min(part.offset, same->offset);
    part = *same = {first, (std::max(part.end(), same->end()) - first) / part.type->size, part.type,
                    part.traits};
  } else {
    region.parts.push_back(part);
  }
  region.isLive |= !part.type->isPlain;
  region.isRead |= !part.type->isPlain;
  scan(region, part);
}

void Survey::scan(Region &region, const Part &part) {
  std::vector<std::byte> buffer;
  std::span<const std::byte> bytes;
  forEachLeaf(part, 0, region.size, false, [&](const Part &leaf) {
    const Type &type = *leaf.type;
    if (leaf.traits & passedOver)
      return;
    if (bytes.empty())
      bytes = region.read(0, region.size, buffer);
    const Address first = wordAt(bytes, leaf.offset);
    if (type.kind == Kind::pointer)
      follow(region, first, type.target, leaf.traits);
    else if (type.kind == Kind::vector)
      follow(
          region, first, type.target, leaf.traits,
          std::min((wordAt(bytes, leaf.offset + word) - first) / type.target->size, SIZE_MAX - 1));
    else if (type.kind == Kind::overlay || (leaf.traits & address))
      for (std::size_t at = leaf.offset; at + word <= leaf.end(); at += word)
        follow(region, wordAt(bytes, at), nullptr, 0);
  });
}

void Survey::scanSuspect(Region &region) {
  if (region.isTyped || std::exchange(region.isSuspect, true))
    return;
  std::vector<std::byte> buffer;
  for (std::size_t offset = 0; offset < region.size; offset += chunkSize)
    for (const Cell &cell : cellsOf(region, offset, region.read(offset, chunkSize, buffer)))
      if (cell.kind == Cell::Kind::unsure)
        follow(region, cell.value, nullptr, 0);
}

std::vector<Cell> Survey::cellsOf(const Region &region, std::size_t offset,
                                  std::span<const std::byte> chunk) const {
  std::vector<Cell> cells;
  for (const Part &part : region.parts)
    forEachLeaf(part, offset, offset + chunk.size(), false,
                [&](const Part &leaf) { addCells(leaf, offset, chunk, cells); });
  if (region.isSuspect && !region.isTyped)
    for (std::size_t at = 0; at + word <= chunk.size(); at += word)
      if (const Address value = wordAt(chunk, at); mayBeAddress(value))
        cells.push_back({at, Cell::Kind::unsure, word, nullptr, 0, value});
  std::ranges::sort(cells, {}, [](const Cell &cell) { return std::pair(cell.offset, cell.kind); });

  std::vector<Cell> kept;
  for (Cell &cell : cells) {
    if (!kept.empty() && cell.offset < kept.back().offset + kept.back().size)
      continue;
    if (Region *target = cell.value ? regions.find(cell.value) : nullptr;
        target && target->isReached)
      cell.target = target;
    // Among claims that disagree, one of many numbers may look like a pointer into something.
    if (cell.kind == Cell::Kind::pointer && region.parts.size() > 1 && region.size > smallRecord &&
        cell.target != &region && (!cell.target || cell.value != Address(cell.target->start)))
      cell.kind = Cell::Kind::unsure;
    if (cell.kind != Cell::Kind::unsure || cell.target || regions.isMapped(cell.value))
      kept.push_back(cell);
  }
  return kept;
}

bool Survey::mustSave(const Region &region, std::size_t offset) {
  bool must = region.isAlwaysSaved;
  for (const Part &part : region.parts)
    forEachLeaf(part, offset, offset + chunkSize, false, [&](const Part &leaf) {
      must |=
          !(leaf.traits & ignored) &&
          ((leaf.traits & varies) || (leaf.type->target && leaf.type->target->kind == Kind::file));
    });
  return must;
}

} // namespace hpcm::checkpoint::memory
