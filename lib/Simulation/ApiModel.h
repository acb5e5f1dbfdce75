#ifndef HPCM_LIB_SIMULATION_APIMODEL_H
#define HPCM_LIB_SIMULATION_APIMODEL_H

#include "hpcm/Simulation/Simulation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace hpcm::simulation {

/// The arguments that the ranks of a job gave to each `MPI_Comm_split`. A rank learns its new
/// communicator only from the others', so the job runs again once these are complete.
struct Splits {
  struct Choice {
    int64_t colour, key;
  };
  std::map<Identity, std::map<int, Choice>> choices;
  /// Some rank went without a communicator that is known now.
  bool isWorthRepeating = false;
};

/// What MPI and CUDA calls do to one rank.
class ApiModel {
public:
  ApiModel(Rank &rank, const WatcherList &watchers, Splits &splits);

  /// Completes `call` with its buffers and communicator, shows it to the watchers, and carries it
  /// out.
  Value run(Call &call);
  void noteUnseen(const Site &site, bool mayReceive, bool mayLeaveReceives);

  /// Of anything but `MPI_Finalize`.
  Time lastCommunication = 0;

private:
  // ApiModel.cpp
  void writeOutputs(const Call &call);
  void setOutput(const Call &call, size_t argument, const Value &value, int64_t index = 0);
  std::optional<std::vector<int64_t>> readIntegers(const Value &pointer, const Value &count);
  Value newHandle();
  void runDeviceCall(const Call &call);
  void runEnvironmentCall(const Call &call);
  void runDatatypeCall(const Call &call);

  // Messages.cpp
  void findBuffers(Call &call);
  std::optional<Datatype> findDatatype(const Value &handle) const;
  /// The indices of its events.
  llvm::SmallVector<size_t, 2> addEvents(const Call &call);
  void start(const Call &call, const Value &holder);
  void runRequestCall(const Call &call);

  // Communicators.cpp
  const Communicator *findCommunicator(const Value &handle, bool mayAssume);
  void runCommunicatorCall(const Call &call);
  void runCartesianCall(const Call &call);
  void split(const Call &call, Identity identity);
  void addCommunicator(const Call &call, Communicator communicator);

  Rank &rank;
  Memory &memory;
  const WatcherList &watchers;
  Splits &splits;
  const mlir::Type integerType;
  int64_t handles = 0;
  /// By the identity of the handle.
  std::map<Identity, Communicator> communicators;
  std::map<int64_t, Datatype> datatypes;
  std::map<int64_t, Call> persistent;
  bool hasAskedRank = false;
  Value threadLevel;
};

} // namespace hpcm::simulation

#endif
