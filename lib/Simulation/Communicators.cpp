#include "ApiModel.h"

#include <numeric>

namespace hpcm::simulation {
namespace {

std::vector<int64_t> coordinatesOf(const Communicator &grid, int64_t rank) {
  std::vector<int64_t> coordinates(grid.dimensions.size());
  for (size_t axis = coordinates.size(); axis-- > 0; rank /= grid.dimensions[axis])
    coordinates[axis] = rank % grid.dimensions[axis];
  return coordinates;
}

/// None beyond an edge.
std::optional<int64_t> rankAt(const Communicator &grid, llvm::ArrayRef<int64_t> coordinates) {
  int64_t rank = 0;
  for (auto [coordinate, length, wraps] : llvm::zip(coordinates, grid.dimensions, grid.periods)) {
    if (!wraps && (coordinate < 0 || coordinate >= length))
      return std::nullopt;
    rank = rank * length + llvm::mod(coordinate, length);
  }
  return rank;
}

/// Shares the factors of `ranks` among the zeros, as evenly as it can and the largest first.
bool balance(int64_t ranks, std::vector<int64_t> &dimensions) {
  std::vector<int64_t> free(llvm::count(dimensions, 0), 1);
  for (int64_t given : dimensions) {
    if (given < 0 || (given && ranks % given))
      return false;
    ranks /= std::max<int64_t>(given, 1);
  }
  std::vector<int64_t> factors;
  for (int64_t factor = 2; ranks > 1; ranks % factor ? ++factor : ranks /= factor)
    if (ranks % factor == 0)
      factors.push_back(factor);
  if (free.empty())
    return factors.empty();
  for (int64_t factor : llvm::reverse(factors))
    *std::ranges::min_element(free) *= factor;
  llvm::sort(free);
  for (int64_t &each : dimensions) {
    if (each == 0) {
      each = free.back();
      free.pop_back();
    }
  }
  return true;
}

} // namespace

const Communicator *ApiModel::findCommunicator(const Value &handle, bool mayAssume) {
  if (!rank.job.size)
    return nullptr;
  if (auto known = communicators.find(handle.identity()); known != communicators.end())
    return &known->second;
  // A function that is run by itself may as well be given the whole job as its first communicator.
  const bool isAssumed =
      mayAssume && !rank.isWholeProgram() && !hasAskedRank && !handle.isInteger();
  Communicator found{mix(handle.name), {rank.number}};
  if (isAssumed || handle.isNamed("MPI_COMM_WORLD")) {
    found.members.resize(*rank.job.size);
    std::iota(found.members.begin(), found.members.end(), 0);
    found.rank = rank.number;
  } else if (handle.isNamed("MPI_COMM_SELF")) {
    found.identity = mix(handle.name, rank.number);
  } else {
    return nullptr;
  }
  rank.trace.communicators[found.identity] = found.members;
  return &(communicators[handle.identity()] = found);
}

void ApiModel::addCommunicator(const Call &call, Communicator communicator) {
  auto own = llvm::find(communicator.members, rank.number);
  if (own == communicator.members.end())
    return setOutput(call, call.arguments.size() - 1, constant("MPI_COMM_NULL", rank.guards.now()));
  communicator.rank = int(own - communicator.members.begin());
  rank.trace.communicators[communicator.identity] = communicator.members;
  const Value handle = newHandle();
  communicators[handle.identity()] = std::move(communicator);
  setOutput(call, call.arguments.size() - 1, handle);
}

void ApiModel::split(const Call &call, Identity identity) {
  const Value &colour = call.arguments[1], &key = call.arguments[2];
  if (!colour.isInteger() || !key.isInteger())
    return;
  const std::vector<int> &all = call.communicator->members;
  auto &choices = splits.choices[identity];
  const bool isNew = choices.try_emplace(rank.number, colour.number, key.number).second;
  splits.isWorthRepeating |= isNew && choices.size() == all.size();
  if (colour.isNamed("MPI_UNDEFINED"))
    return addCommunicator(call, {});
  if (choices.size() != all.size())
    return;
  Communicator part{mix(identity, colour.number), {}};
  llvm::copy_if(all, std::back_inserter(part.members),
                [&](int each) { return choices[each].colour == colour.number; });
  std::ranges::sort(part.members, {},
                    [&](int each) { return std::pair(choices[each].key, llvm::find(all, each)); });
  addCommunicator(call, std::move(part));
}

void ApiModel::runCommunicatorCall(const Call &call) {
  const llvm::StringRef op = call.function->op;
  const Communicator *communicator = call.communicator;
  const Time now = rank.guards.now();
  if (op == "comm_rank" || op == "comm_size") {
    hasAskedRank = true;
    const Value answer =
        !communicator       ? Value::unknown(mix(memory.salt, op, call.arguments[0].identity()))
        : op == "comm_rank" ? Value::integer(communicator->rank, now, Value::Meaning::Rank)
                            : Value::integer(communicator->size(), now, Value::Meaning::Size);
    return setOutput(call, 1, answer);
  }
  if (op == "comm_free")
    return setOutput(call, 0, constant("MPI_COMM_NULL", now));
  if (!communicator)
    return;
  const Identity identity =
      mix(communicator->identity, call.site.key, rank.trace.runs.lookup(call.site.key));
  if (op == "comm_split") {
    split(call, identity);
  } else if (op == "comm_dup") {
    Communicator copy = *communicator;
    copy.identity = identity;
    addCommunicator(call, std::move(copy));
  }
}

void ApiModel::runCartesianCall(const Call &call) {
  const llvm::StringRef op = call.function->op;
  const llvm::ArrayRef<Value> arguments = call.arguments;
  const Time now = rank.guards.now();
  auto setAll = [&](size_t argument, llvm::ArrayRef<int64_t> numbers) {
    for (auto [index, number] : llvm::enumerate(numbers))
      setOutput(call, argument, Value::integer(number, now), int64_t(index));
  };
  if (op == "dims_create") {
    constexpr int64_t mostRanks = 1 << 16;
    auto dimensions = readIntegers(arguments[2], arguments[1]);
    writeOutputs(call);
    if (dimensions && arguments[0].isInteger() && arguments[0].number <= mostRanks &&
        balance(arguments[0].number, *dimensions))
      setAll(2, *dimensions);
    return;
  }
  if (!call.communicator)
    return;
  const Communicator &grid = *call.communicator;
  if (op == "cart_create") {
    auto dimensions = readIntegers(arguments[2], arguments[1]),
         periods = readIntegers(arguments[3], arguments[1]);
    if (!dimensions || !periods)
      return;
    int64_t ranks = 1;
    for (int64_t length : *dimensions)
      ranks = length > 0 && ranks <= grid.size() ? ranks * length : INT_MAX;
    if (ranks != grid.size())
      rank.trace.namedSizes.insert(int(std::min<int64_t>(ranks, INT_MAX)));
    if (ranks > grid.size()) {
      rank.trace.needsMoreRanks = true;
      return;
    }
    return addCommunicator(
        call, {mix(grid.identity, call.site.key, rank.trace.runs.lookup(call.site.key)),
               {grid.members.begin(), grid.members.begin() + ranks},
               0,
               *dimensions,
               *periods});
  }
  if (grid.dimensions.empty())
    return;
  const std::vector<int64_t> own = coordinatesOf(grid, grid.rank);
  if (op == "cart_coords" && arguments[1].isInteger()) {
    setAll(3, coordinatesOf(grid, arguments[1].number));
  } else if (op == "cart_get") {
    setAll(2, grid.dimensions);
    setAll(3, grid.periods);
    setAll(4, own);
  } else if (op == "cart_rank") {
    if (auto coordinates = readIntegers(arguments[1], Value::integer(std::ssize(own), 0)))
      if (const std::optional<int64_t> found = rankAt(grid, *coordinates))
        setAll(2, *found);
  } else if (op == "cart_shift" && arguments[1].isInteger() && arguments[2].isInteger() &&
             size_t(arguments[1].number) < own.size()) {
    for (auto [argument, direction] : {std::pair(3, -1), {4, 1}}) {
      std::vector<int64_t> coordinates = own;
      coordinates[arguments[1].number] += direction * arguments[2].number;
      const std::optional<int64_t> found = rankAt(grid, coordinates);
      setOutput(call, argument,
                found ? Value::integer(*found, now) : constant("MPI_PROC_NULL", now));
    }
  }
}

} // namespace hpcm::simulation
