#include "hpcm/Dialect/Layouts.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace hpcm::hpc {

Layout Layout::from(Attribute attribute) {
  const ArrayRef<Attribute> items = cast<ArrayAttr>(attribute).getValue();
  auto text = [&](size_t index) { return cast<StringAttr>(items[index]).str(); };
  auto number = [&](size_t index) { return uint64_t(cast<IntegerAttr>(items[index]).getInt()); };
  Layout layout{text(0), number(1), text(2)};
  for (size_t at = 3; at + 3 < items.size(); at += 4)
    layout.parts.push_back({number(at), number(at + 1), text(at + 2), text(at + 3)});
  return layout;
}

Attribute Layout::toAttribute(MLIRContext *context) const {
  Builder builder(context);
  auto number = [&](uint64_t value) { return builder.getI64IntegerAttr(int64_t(value)); };
  SmallVector<Attribute> items = {builder.getStringAttr(kind), number(size),
                                  builder.getStringAttr(detail)};
  for (const Part &part : parts)
    items.append({number(part.offset), number(part.count), builder.getStringAttr(part.key),
                  builder.getStringAttr(part.field)});
  return builder.getArrayAttr(items);
}

} // namespace hpcm::hpc
