#ifndef HPCM_LIB_TRANSFORMS_HALVES_H
#define HPCM_LIB_TRANSFORMS_HALVES_H

#include "Flight.h"

namespace hpcm::transforms {

/// A statement whose call runs in two halves: up to the start of its last message, and the rest.
struct Halves {
  mlir::Operation *call = nullptr;
  Events first, second;
  /// The call's frame, and those of the wrappers within it that are split too.
  std::vector<const Frame *> frames;
  /// For each of them, what makes it pause.
  std::vector<Edits> edits;
};

/// What the windows of a function itself mean for those who call it.
struct OwnWindows {
  /// A call in it runs in halves, so its waits cannot be left to a caller.
  bool needsItsWaits = false;
  bool movesStatements = false;
  /// The statements within them, and the last one of each.
  llvm::DenseSet<mlir::Operation *> inside, ends;
};

class Splitter {
public:
  using Lookup = llvm::function_ref<const OwnWindows &(mlir::Operation *)>;
  Splitter(const Rules &rules, const Trace &trace, Lookup windowsOf)
      : rules(rules), trace(trace), windowsOf(windowsOf) {}

  Refusal split(const Statement &statement, Halves &halves);

private:
  Refusal splitBody(const Frame &frame, Halves &halves);
  Refusal skipInSecondHalf(const Frame &frame, llvm::ArrayRef<const Statement *> prologue,
                           Events &skipped, Events &repeated, Edits &edits);
  Refusal findKept(const Frame &frame, const Halves &halves, const Events &skipped,
                   std::string &text);

  const Rules &rules;
  const Trace &trace;
  Lookup windowsOf;
};

} // namespace hpcm::transforms

#endif
