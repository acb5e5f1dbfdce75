#include "hpcm/Dialect/Ops.h"

#include "mlir/Interfaces/FunctionImplementation.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "hpcm/Dialect/Ops.cpp.inc"

namespace hpcm::hpc {
namespace {

template <typename Op>
ParseResult parseFunction(OpAsmParser &parser, OperationState &state) {
  auto buildType = [](Builder &builder, ArrayRef<Type> arguments, ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag,
                      std::string &) { return builder.getFunctionType(arguments, results); };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false, Op::getFunctionTypeAttrName(state.name), buildType,
      Op::getArgAttrsAttrName(state.name), Op::getResAttrsAttrName(state.name));
}

template <typename Op>
void printFunction(OpAsmPrinter &printer, Op op) {
  function_interface_impl::printFunctionOp(printer, op, /*isVariadic=*/false,
                                           op.getFunctionTypeAttrName(), op.getArgAttrsAttrName(),
                                           op.getResAttrsAttrName());
}

void readsAndWritesAnything(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

} // namespace

bool FileOp::isActiveAt(unsigned offset) {
  const ArrayRef<int32_t> bounds = getInactive();
  return (llvm::upper_bound(bounds, int32_t(offset)) - bounds.begin()) % 2 == 0;
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<FuncOp>(parser, state);
}
void FuncOp::print(OpAsmPrinter &printer) { printFunction(printer, *this); }

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseFunction<KernelOp>(parser, state);
}
void KernelOp::print(OpAsmPrinter &printer) { printFunction(printer, *this); }

LogicalResult KernelOp::verify() {
  if (!getResultTypes().empty())
    return emitOpError("cannot return a value");
  if (getCpuForm() && !symbolizeCpuForm(*getCpuForm()))
    return emitOpError("has an unknown CPU form '") << *getCpuForm() << "'";
  return success();
}

void VarOp::getAsmResultNames(OpAsmSetValueNameFn setName) { setName(*this, getSourceName()); }
void BindOp::getAsmResultNames(OpAsmSetValueNameFn setName) { setName(*this, getSourceName()); }

// A number carries the type of the result; a string is followed by it.
ParseResult ConstantOp::parse(OpAsmParser &parser, OperationState &state) {
  std::string string;
  TypedAttr number;
  Type type;
  if (succeeded(parser.parseOptionalString(&string))) {
    state.addAttribute(getValueAttrName(state.name), parser.getBuilder().getStringAttr(string));
    if (parser.parseColonType(type))
      return failure();
  } else {
    if (parser.parseAttribute(number))
      return failure();
    state.addAttribute(getValueAttrName(state.name), number);
    type = number.getType();
  }
  state.addTypes(type);
  return parser.parseOptionalAttrDict(state.attributes);
}

void ConstantOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getValue();
  if (isa<StringAttr>(getValue()))
    printer << " : " << getType();
  printer.printOptionalAttrDict((*this)->getAttrs(), {getValueAttrName()});
}

LogicalResult ApiConstantOp::verify() {
  const api::Name *name = api::findLegacy(getLegacyName());
  if (!name || name->kind != api::Kind::Constant)
    return emitOpError("names '") << getLegacyName() << "', which is no constant of the API table";
  return success();
}

LogicalResult SymbolOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom(*this, getSymbolAttr()))
    return emitOpError("names ") << getSymbolAttr() << ", which the unit does not declare";
  return success();
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this, getCalleeAttr()))
    return emitOpError("calls ") << getCalleeAttr() << ", which is no function of the unit";
  return success();
}

void LoadOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get(), &getObjectMutable());
  // A volatile read can be neither dropped nor merged with another.
  if (getIsVolatile())
    effects.emplace_back(MemoryEffects::Write::get(), &getObjectMutable());
}

void OpaqueOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getEffect() != OpaqueEffects::none || !getBody().empty())
    return readsAndWritesAnything(effects);
  // Two such ops that look alike may stand for different values, so they must not be merged.
  if (getResult())
    effects.emplace_back(MemoryEffects::Allocate::get(), cast<OpResult>(getResult()));
}

StringRef indexVariableOf(Operation *op) {
  if (isa<ThreadIdOp>(op))
    return "threadIdx";
  if (isa<BlockIdOp>(op))
    return "blockIdx";
  if (isa<BlockDimOp>(op))
    return "blockDim";
  return isa<GridDimOp>(op) ? "gridDim" : "";
}

bool isIndexVariable(StringRef name) {
  return llvm::is_contained({"threadIdx", "blockIdx", "blockDim", "gridDim"}, name);
}

StringRef sourceNameOf(Operation *definition) {
  return definition->getAttrOfType<StringAttr>("source_name");
}

} // namespace hpcm::hpc
