#include "hpcm/Dialect/Ops.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "hpcm/Dialect/Dialect.cpp.inc"
#include "hpcm/Dialect/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "hpcm/Dialect/Attributes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "hpcm/Dialect/Types.cpp.inc"

void hpcm::hpc::HpcDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "hpcm/Dialect/Attributes.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "hpcm/Dialect/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "hpcm/Dialect/Ops.cpp.inc"
      >();
  registerApiOps();
  registerBytecode();
}
