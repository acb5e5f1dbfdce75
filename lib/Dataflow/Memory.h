#ifndef HPCM_LIB_DATAFLOW_MEMORY_H
#define HPCM_LIB_DATAFLOW_MEMORY_H

#include "hpcm/Dataflow/Trace.h"

namespace hpcm::dataflow {

/// The numbers and pointers that memory holds while a trace is made. It is a log of stores: a load
/// has the value of the last one if that surely wrote it, and else an unknown value that is named
/// after the last store that may have.
class Memory {
public:
  explicit Memory(Trace &trace) : trace(trace) {}

  Time tick() { return ++now; }
  Sum newNumber(Time since);
  Sum newNumber() { return newNumber(tick()); }
  Root &newRoot(Root::Kind kind, Objects objects, llvm::StringRef name, Time since);

  /// `value` is absent where it is not known.
  void store(const Section &section, const Scope *scope, mlir::Type type = {},
             std::optional<Known> value = {});
  /// Without a footprint, everything but the private variables.
  void forget(const Footprint *footprint);
  /// `make` gives the value that has been there since some time, when that is first asked for.
  Known load(const Section &section, const Scope *scope, mlir::Type type,
             llvm::function_ref<Known(Time)> make);

  /// The kernel or parallel region whose other threads are at work, if any.
  const Footprint *concurrent = nullptr;

private:
  struct Store {
    Time time;
    Section section = {};
    const Scope *scope = nullptr;
    mlir::Type type = {};
    std::optional<Known> value = {};
    const Footprint *footprint = nullptr;
  };
  struct Loaded {
    Address address;
    mlir::Type type;
    Known value;
  };

  bool mayWrite(const Footprint *footprint, const Address &address) const;
  const Store *lastStoreTo(const Section &section, const Scope *scope) const;

  Trace &trace;
  Time now = 0;
  std::vector<Store> sharedStores, forgotten;
  llvm::DenseMap<const Root *, std::vector<Store>> privateStores;
  llvm::DenseMap<std::pair<const Root *, Time>, std::vector<Loaded>> loaded;
};

} // namespace hpcm::dataflow

#endif
