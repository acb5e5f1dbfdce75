// Units pass from the workers and the cache as bytecode. By default an attribute is written as
// text, which for a location repeats those of all its operands.

#include "hpcm/Dialect/Ops.h"

#include "mlir/Bytecode/BytecodeImplementation.h"

using namespace mlir;

namespace hpcm::hpc {
namespace {

enum Kind : uint8_t { span, text };

struct AnchorBytecode : BytecodeDialectInterface {
  explicit AnchorBytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  LogicalResult writeAttribute(Attribute attribute, DialectBytecodeWriter &writer) const override {
    auto writeNumbers = [&](std::initializer_list<uint64_t> numbers) {
      for (uint64_t number : numbers)
        writer.writeVarInt(number);
    };
    if (auto anchor = dyn_cast<SpanAttr>(attribute)) {
      writeNumbers({span, anchor.getBegin(), anchor.getEnd(), anchor.getInMacroBody()});
      writer.writeAttribute(anchor.getFile());
      return success();
    }
    auto location = dyn_cast<TextLoc>(attribute);
    if (!location)
      return failure();
    writeNumbers({text, location.getLine(), location.getColumn(), location.getDigest()});
    writer.writeAttribute(location.getFile());
    writer.writeOptionalAttribute(location.getSpan());
    writer.writeOptionalAttribute(location.getMarks());
    writer.writeOptionalAttribute(location.getOperands());
    return success();
  }

  Attribute readAttribute(DialectBytecodeReader &reader) const override {
    std::array<uint64_t, 4> numbers = {};
    StringAttr file;
    if (llvm::any_of(numbers,
                     [&](uint64_t &number) { return failed(reader.readVarInt(number)); }) ||
        failed(reader.readAttribute(file)))
      return {};
    auto [kind, first, second, third] = numbers;
    if (kind == span)
      return SpanAttr::get(getContext(), file, first, second, third != 0);
    SpanAttr own;
    ArrayAttr marks, operands;
    if (failed(reader.readOptionalAttribute(own)) || failed(reader.readOptionalAttribute(marks)) ||
        failed(reader.readOptionalAttribute(operands)))
      return {};
    return TextLoc::get(getContext(), file, first, second, own, marks, third, operands);
  }
};

} // namespace

void HpcDialect::registerBytecode() { addInterfaces<AnchorBytecode>(); }

} // namespace hpcm::hpc
