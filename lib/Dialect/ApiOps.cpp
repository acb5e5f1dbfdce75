// One op for each function and intrinsic of the API table. They are registered at run time: they
// differ only in their row, and a C++ class for each would add minutes to the build.

#include "hpcm/Dialect/Ops.h"

using namespace mlir;

namespace hpcm::hpc {
namespace {

constexpr StringLiteral opPrefix = "hpc.";

/// What an operand in `role` must be, if `type` is not that.
StringRef violatedExpectation(api::Role role, Type type) {
  using enum api::Role;
  if (llvm::is_contained({Count, Bytes, Source, Destination, Root, Tag}, role))
    return isa<IntegerType>(type) ? "" : "an integer";
  if (llvm::is_contained({Read, Write, Update, NewRequest, Requests, Status, Allocation}, role))
    return isa<PointerType>(type) ? "" : "a pointer";
  return "";
}

LogicalResult verifyCall(Operation *op) {
  const api::Name &function = *apiFunctionOf(op);
  if (op->getNumResults() > 1 || op->getNumRegions() > 0)
    return op->emitOpError("has at most one result, and no region");
  if (function.overloaded)
    return success();
  if (op->getNumOperands() != function.roles.size())
    return op->emitOpError("has ") << op->getNumOperands() << " operands, but " << function.legacy
                                   << " takes " << function.roles.size();
  for (auto [index, role, type] : llvm::enumerate(function.roles, op->getOperandTypes()))
    if (StringRef expected = violatedExpectation(role, type); !expected.empty())
      return op->emitOpError("operand #") << index << " must be " << expected << ", not " << type;
  return success();
}

ParseResult parseCall(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  FunctionType type;
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseOperandList(operands, AsmParser::Delimiter::Paren) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type))
    return failure();
  state.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), start, state.operands);
}

void printCall(Operation *op, OpAsmPrinter &printer, StringRef) {
  printer << op->getName() << '(' << op->getOperands() << ')';
  printer.printOptionalAttrDict(op->getAttrs());
  printer << " : ";
  printer.printFunctionalType(op);
}

} // namespace

void HpcDialect::registerApiOps() {
  for (const api::Name &name : api::allNames()) {
    if (name.op.empty())
      continue;
    if (RegisteredOperationName::lookup((opPrefix + name.op).str(), getContext()))
      llvm::report_fatal_error("the op of " + name.legacy + " has a name that is taken");
    registerDynamicOp(DynamicOpDefinition::get(
        name.op, this, verifyCall, [](Operation *) { return success(); }, parseCall, printCall));
  }
}

const api::Name *apiFunctionOf(Operation *op) {
  StringRef name = op->getName().getStringRef();
  return name.consume_front(opPrefix) ? api::findOp(name) : nullptr;
}

Operation *createApiCall(OpBuilder &builder, Location location, const api::Name &function,
                         ValueRange arguments, TypeRange result) {
  return builder.create(location, builder.getStringAttr(opPrefix + function.op), arguments, result);
}

} // namespace hpcm::hpc
