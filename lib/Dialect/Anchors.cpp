#include "hpcm/Dialect/Anchors.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace hpcm::hpc {

TextLoc textOf(Operation *op) { return dyn_cast<TextLoc>(op->getLoc()); }

SpanAttr spanOf(Operation *op) {
  TextLoc text = textOf(op);
  return text ? text.getSpan() : SpanAttr();
}

SpanAttr markOf(Operation *op, unsigned index) {
  TextLoc text = textOf(op);
  if (!text || !text.getMarks() || index >= text.getMarks().size())
    return {};
  return dyn_cast<SpanAttr>(text.getMarks()[index]);
}

Place placeOf(Location location) {
  if (auto text = dyn_cast<TextLoc>(location))
    return {text.getFile().str(), text.getLine(), text.getColumn()};
  if (auto plain = location->findInstanceOf<FileLineColLoc>())
    return {plain.getFilename().str(), plain.getLine(), plain.getColumn()};
  return {};
}

Place placeAt(StringRef path, StringRef contents, unsigned offset) {
  StringRef before = contents.take_front(offset);
  // Without a line break the search gives -1, so the line starts at 0.
  size_t lineStart = before.rfind('\n') + 1;
  return {path.str(), unsigned(before.count('\n') + 1), unsigned(before.size() - lineStart + 1)};
}

std::string checksumOf(StringRef contents) {
  return llvm::utohexstr(llvm::xxh3_64bits(contents), /*LowerCase=*/true, /*Width=*/16);
}

bool hasEffects(Operation *op) { return !isa<YieldOp>(op) && !wouldOpBeTriviallyDead(op); }

template <typename Printable>
uint64_t Digester::hashPrinted(Printable printable) {
  auto [entry, isNew] = printed.try_emplace(printable.getAsOpaquePointer());
  if (isNew) {
    std::string text;
    llvm::raw_string_ostream(text) << printable;
    entry->second = llvm::xxh3_64bits(text);
  }
  return entry->second;
}

uint64_t Digester::digest(Operation *op) {
  SmallVector<uint64_t, 16> parts = {op->getNumOperands()};
  // A name that has a mark is always printed from the op, so it may change freely.
  if (!apiFunctionOf(op) || !markOf(op, 0))
    parts.push_back(hashPrinted(op->getName().getIdentifier()));
  for (Type type : op->getResultTypes())
    parts.push_back(hashPrinted(type));
  for (NamedAttribute attribute : op->getAttrDictionary()) {
    // What passes note about an op is not part of its text.
    StringRef name = attribute.getName();
    if (!name.starts_with("cpu_") && !name.contains('.'))
      parts.append({hashPrinted(attribute.getName()), hashPrinted(attribute.getValue())});
  }
  for (Region &region : op->getRegions()) {
    parts.push_back(region.getRegionNumber());
    for (Operation &child : region.getOps()) {
      if (!hasEffects(&child))
        continue;
      if (TextLoc text = textOf(&child))
        parts.append({text.getLine(), text.getColumn(), text.getDigest()});
      else
        parts.push_back(0);
    }
  }
  return llvm::xxh3_64bits(
      ArrayRef(reinterpret_cast<const uint8_t *>(parts.data()), parts.size_in_bytes()));
}

void recordAsOriginal(UnitOp unit) {
  Digester digester;
  MLIRContext *context = unit.getContext();
  // In post-order, an op's operands and children have their final locations before it does.
  unit->walk([&](Operation *op) {
    TextLoc text = textOf(op);
    auto operands = llvm::map_to_vector(
        op->getOperands(), [](Value operand) -> Attribute { return operand.getLoc(); });
    op->setLoc(TextLoc::get(context, text.getFile(), text.getLine(), text.getColumn(),
                            text.getSpan(), text.getMarks(), digester.digest(op),
                            operands.empty() ? ArrayAttr() : ArrayAttr::get(context, operands)));
  });
}

} // namespace hpcm::hpc
