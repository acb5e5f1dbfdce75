#include "TypeTable.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

DictionaryAttr layoutsOf(Operation *unit) {
  return unit->getAttrOfType<DictionaryAttr>(hpc::layoutsAttribute);
}

bool isWhole(Attribute layout) {
  return cast<StringAttr>(cast<ArrayAttr>(layout)[0]).getValue() != "handle";
}

} // namespace

TypeTable::TypeTable(ModuleOp module) {
  for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>()) {
    if (!layoutsOf(unit) || unit.getSide() == hpc::Side::device)
      continue;
    units.push_back(unit);
    for (const NamedAttribute &layout : layoutsOf(unit))
      if (isWhole(layout.getValue()) &&
          layoutsOf(homes.try_emplace(layout.getName(), unit).first->second)
                  .get(layout.getName()) != layout.getValue())
        ambiguous.insert(layout.getName());
  }
  findAmbiguous();
}

void TypeTable::findAmbiguous() {
  for (size_t known = 0; std::exchange(known, ambiguous.size()) != ambiguous.size();)
    for (const auto &[key, unit] : homes) {
      const hpc::Layout layout = hpc::Layout::from(layoutsOf(unit).get(key));
      if (ambiguous.contains(layout.detail) || llvm::any_of(layout.parts, [&](const auto &part) {
            return ambiguous.contains(part.key);
          }))
        ambiguous.insert(key);
    }
}

std::optional<unsigned> TypeTable::findKnown(Operation *unit, StringRef key) const {
  const auto known = numbers.find({ambiguous.contains(key) ? unit : nullptr, key.str()});
  return known == numbers.end() ? std::nullopt : std::optional(known->second);
}

unsigned TypeTable::find(Operation *unit, StringRef key) {
  if (std::optional<unsigned> known = findKnown(unit, key))
    return *known;
  const bool isAmbiguous = ambiguous.contains(key);
  const unsigned number = numbers[{isAmbiguous ? unit : nullptr, key.str()}] = entries.size();
  if (!isAmbiguous && homes.contains(key))
    unit = homes.at(key);
  Entry &entry = entries.emplace_back(key.str(), hpc::Layout::from(layoutsOf(unit).get(key)));
  // It is one of the program's own, but which?
  if (isAmbiguous && entry.layout.kind == "handle")
    entry.layout.kind = "unknown";
  if (entry.hasTarget())
    entry.target = find(unit, entry.layout.detail);
  for (const hpc::Layout::Part &part : entry.layout.parts)
    entry.parts.push_back(find(unit, part.key));
  return number;
}

unsigned TypeTable::typeOf(Operation *object) {
  return find(object->getParentOfType<hpc::UnitOp>(),
              object->getAttrOfType<StringAttr>(hpc::layoutAttribute));
}

bool TypeTable::holdsPointers(unsigned type) const {
  const Entry &entry = entries[type];
  return entry.hasTarget() || entry.layout.kind == "overlay" ||
         llvm::any_of(entry.parts, [&](unsigned part) { return holdsPointers(part); });
}

void TypeTable::complete() {
  for (size_t known = 0; std::exchange(known, entries.size()) != entries.size();) {
    const bool hasClasses =
        llvm::any_of(entries, [](auto &entry) { return entry.isPolymorphic(); });
    for (Operation *unit : units) {
      const auto keys = unit->getAttrOfType<ArrayAttr>(hpc::castsAttribute).getValue();
      for (size_t index = 0; index < keys.size(); index += 2)
        if (const auto from = findKnown(unit, cast<StringAttr>(keys[index])))
          entries[*from].casts.insert(find(unit, cast<StringAttr>(keys[index + 1])));
      if (hasClasses)
        for (const NamedAttribute &layout : layoutsOf(unit))
          if (Entry{"", hpc::Layout::from(layout.getValue())}.isPolymorphic())
            find(unit, layout.getName());
    }
  }
  for (auto [number, entry] : llvm::enumerate(entries))
    if (entry.isPolymorphic())
      classes.push_back(number);
}

std::vector<std::string>
TypeTable::print(llvm::function_ref<std::string(StringRef, unsigned)> traitsOf) const {
  std::vector<std::string> lines;
  for (auto [number, entry] : llvm::enumerate(entries)) {
    const hpc::Layout &layout = entry.layout;
    const bool isRefused = layout.kind == "refused";
    const std::string detail = entry.hasTarget() ? std::to_string(entry.target) : layout.detail;
    lines.push_back(
        StringRef(llvm::formatv("type {0} {1} {2} {3}", number, isRefused ? "ignored" : layout.kind,
                                layout.size, isRefused ? "" : detail)
                      .str())
            .rtrim()
            .str());
    for (auto [part, type] : llvm::zip(layout.parts, entry.parts))
      if (!isRefused)
        lines.push_back(llvm::formatv("part {0} {1} {2} {3}", part.offset, part.count, type,
                                      part.key == "text" ? "vt" : traitsOf(part.field, type)));
    for (const unsigned other : entry.casts)
      lines.push_back("cast " + std::to_string(other));
  }
  return lines;
}

} // namespace hpcm::checkpoint
