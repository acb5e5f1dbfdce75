#ifndef HPCM_LIB_TRANSFORMS_UNSTAGE_H
#define HPCM_LIB_TRANSFORMS_UNSTAGE_H

#include "Advice.h"

/// The two ways in which a message goes without its host buffer.
namespace hpcm::transforms {

/// A send that takes the source of the copy before it, which is then skipped.
struct DirectSend {
  mlir::Operation *copy, *message;
  Objects host, device;
  Edits edits;
};

std::vector<DirectSend> findDirectSends(Program &program);

/// A host buffer between copies and messages. Unless it is refused, the runtime may keep its bytes
/// in device memory.
struct StagingBuffer {
  unsigned object;
  /// The arguments that may lead into it.
  std::vector<mlir::OpOperand *> copies = {}, messages = {};
  /// Where its address gets the mark that tells the runtime so.
  std::vector<mlir::OpOperand *> marks = {};
  Edits edits = {};
  Refusal refusal = {};
};

/// Leaves out the objects in `settled`.
std::vector<StagingBuffer> findStagingBuffers(Program &program, const Objects &settled);

/// What `unstage` needs the later passes to leave as it is.
struct Unstaged {
  /// Those of a direct send, or of a staging buffer that is a local variable.
  llvm::DenseSet<mlir::Operation *> calls;
  /// Those that have such a variable.
  llvm::DenseSet<mlir::Operation *> functions;
};

Unstaged findUnstaged(mlir::ModuleOp module, Program &program);

/// The arguments for which the runtime takes a marked address.
bool isCopyBuffer(mlir::OpOperand &use);
bool isMessageBuffer(mlir::OpOperand &use);
/// Whether the argument is one that its call of the API writes to.
bool isFilled(mlir::OpOperand &use);

/// The text of a pointer, if another expression can take its place. Otherwise null.
hpc::SpanAttr replaceableSpanOf(mlir::OpOperand &use);

} // namespace hpcm::transforms

#endif
