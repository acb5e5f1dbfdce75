#include "hpcm/Analysis/JoinableBlocks.h"

using namespace mlir;

namespace hpcm {
namespace {

bool isWideInteger(Value value) {
  return value.getType().isInteger(32) || value.getType().isInteger(64);
}

Value withoutWideCasts(Value value) {
  for (hpc::CastOp conversion;
       (conversion = value.getDefiningOp<hpc::CastOp>()) && isWideInteger(value);)
    value = conversion.getOperand();
  return value;
}

/// The op, if the value is that index in x.
template <class IndexOp>
Operation *indexInX(Value value) {
  auto index = withoutWideCasts(value).getDefiningOp<IndexOp>();
  return index && index.getDimension() == hpc::Dimension::x ? index.getOperation() : nullptr;
}

/// The op of `blockIdx.x`, if the value is that times `blockDim.x`.
Operation *blockOfOffset(Value value) {
  auto product = withoutWideCasts(value).getDefiningOp<hpc::BinaryOp>();
  if (!product || product.getSpelling() != "*")
    return nullptr;
  if (indexInX<hpc::BlockDimOp>(product.getLeft()))
    return indexInX<hpc::BlockIdOp>(product.getRight());
  return indexInX<hpc::BlockDimOp>(product.getRight()) ? indexInX<hpc::BlockIdOp>(product.getLeft())
                                                       : nullptr;
}

/// Goes through sums of the value's own type, in which the terms may be regrouped.
void addTerms(Value value, Type type, SmallVectorImpl<Value> &terms) {
  auto sum = value.getDefiningOp<hpc::BinaryOp>();
  if (!sum || sum.getSpelling() != "+" || value.getType() != type)
    return terms.push_back(value);
  addTerms(sum.getLeft(), type, terms);
  addTerms(sum.getRight(), type, terms);
}

} // namespace

bool hasJoinableBlocks(hpc::KernelOp kernel, const KernelFacts &facts, EffectAnalysis &effects) {
  const Effects whole = effects.of(kernel);
  if (whole.synchronizes || whole.maySpin || whole.needsIndices || facts.usesSharedMemory ||
      !facts.publishesIndices.empty())
    return false;

  DenseSet<Operation *> paired;
  kernel.walk([&](hpc::BinaryOp sum) {
    if (!isWideInteger(sum))
      return;
    SmallVector<Value> terms;
    addTerms(sum, sum.getType(), terms);
    const auto among = [&](Operation *(*match)(Value)) {
      return llvm::filter_to_vector(llvm::map_range(terms, match), llvm::identity());
    };
    const auto threads = among(indexInX<hpc::ThreadIdOp>), blocks = among(blockOfOffset);
    if (threads.size() == 1 && blocks.size() == 1)
      paired.insert_range(std::array{threads[0], blocks[0]});
  });
  const WalkResult result = kernel.walk([&](Operation *op) {
    const bool isPlace =
        isa<hpc::ThreadIdOp, hpc::BlockIdOp>(op) &&
        (indexInX<hpc::ThreadIdOp>(op->getResult(0)) || indexInX<hpc::BlockIdOp>(op->getResult(0)));
    return WalkResult(failure(isPlace && !paired.contains(op)));
  });
  return !result.wasInterrupted();
}

} // namespace hpcm
