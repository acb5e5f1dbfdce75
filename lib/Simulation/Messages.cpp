// From a call's arguments to its buffers, events and requests.
#include "ApiModel.h"

namespace hpcm::simulation {
namespace {

using api::Role;
using llvm::is_contained;

bool isBuffer(Role role) { return is_contained({Role::Read, Role::Write, Role::Update}, role); }

/// Whether this rank of a collective uses the buffer, and for how many ranks.
void describeCollective(const Call &call, Buffer &buffer) {
  const std::string name = call.verb();
  const llvm::StringRef verb = name;
  const bool isGather = verb.starts_with("gather"), isScatter = verb.starts_with("scatter");
  const Value *root = call.find(Role::Root);
  if (root && (!call.communicator || !root->isInteger()))
    buffer.isUsed = verb == "bcast" && !root->isNamed("MPI_PROC_NULL") ? Truth::Yes : Truth::Maybe;
  if (root && call.communicator && verb != "bcast") {
    const bool isRootsAlone = buffer.isWritten != isScatter;
    buffer.isUsed = !isRootsAlone                             ? Truth::Yes
                    : !root->isInteger()                      ? Truth::Maybe
                    : root->number == call.communicator->rank ? Truth::Yes
                                                              : Truth::No;
  }
  if (verb.starts_with("neighbor") || (verb == "exscan" && buffer.isWritten))
    buffer.isUsed = Truth::Maybe;
  if (call.communicator &&
      (verb == "alltoall" || (buffer.isWritten ? isGather || verb == "allgather"
                                               : isScatter || verb == "reduce_scatter_block")))
    buffer.parts = call.communicator->size();
}

} // namespace

const Value *Call::find(Role role) const {
  auto found = llvm::find(function->roles, role);
  return found == function->roles.end() ? nullptr : &arguments[found - function->roles.begin()];
}

std::string Call::verb() const {
  const bool isImmediate =
      is_contained(function->roles, Role::NewRequest) && function->op.starts_with("i");
  return function->op.drop_front(isImmediate).str();
}

std::optional<Datatype> ApiModel::findDatatype(const Value &handle) const {
  auto derived = handle.isInteger() ? datatypes.find(handle.number) : datatypes.end();
  return derived != datatypes.end() ? derived->second : findBasicDatatype(handle.name);
}

void ApiModel::findBuffers(Call &call) {
  const llvm::ArrayRef<Role> roles = call.function->roles;
  const Value *reduction = call.find(Role::Op);
  for (auto [index, role] : llvm::enumerate(roles)) {
    if (!isBuffer(role))
      continue;
    // The two buffers of a reduction share what follows them.
    llvm::ArrayRef<Role> own = roles.drop_front(index + 1);
    own = own.take_until(
        [&](const Role &each) { return isBuffer(each) && (!reduction || &each != own.data()); });
    auto argumentIn = [&](Role wanted) {
      const Role *found = llvm::find(own, wanted);
      return found == own.end() ? std::nullopt
                                : std::optional(call.arguments[found - roles.data()]);
    };
    const std::optional<Value> datatype = argumentIn(Role::Datatype);
    Buffer buffer{call.arguments[index],
                  argumentIn(Role::Count).value_or(Value::unknown(memory.fresh())),
                  datatype.value_or(Value::unknown(memory.fresh())), role != Role::Read};
    buffer.datatype = findDatatype(buffer.datatypeHandle);
    if (!buffer.address.isInteger())
      buffer.address = memory.resolve(buffer.address, buffer.address.view);
    buffer.peer = argumentIn(role == Role::Write ? Role::Source : Role::Destination);
    if (call.function->isCollective)
      describeCollective(call, buffer);
    if (buffer.address.isNamed("MPI_IN_PLACE") ||
        (reduction && reduction->isNamed("MPI_NO_OP") && !buffer.isWritten))
      buffer.isUsed = Truth::No;
    // On the root of a broadcast the buffer is only read.
    if (call.verb() == "bcast")
      buffer.isWritten = call.communicator && call.find(Role::Root)->isInteger() &&
                         !call.find(Role::Root)->is(call.communicator->rank);
    call.buffers.push_back(buffer);
  }
}

void ApiModel::noteUnseen(const Site &site, bool mayReceive, bool mayLeaveReceives) {
  lastCommunication = rank.guards.tick();
  rank.trace.events.push_back({.kind = Event::Kind::Unseen,
                               .site = site,
                               .guard = rank.guards.current(),
                               .mayReceive = mayReceive,
                               .mayLeaveReceives = mayLeaveReceives});
}

llvm::SmallVector<size_t, 2> ApiModel::addEvents(const Call &call) {
  const api::Name &function = *call.function;
  Event common{Event::Kind::Collective, call.site, rank.guards.current(), &function};
  if (call.communicator)
    common.communicator = call.communicator->identity;
  llvm::SmallVector<size_t, 2> added;
  auto add = [&](const Event &event) {
    added.push_back(rank.trace.events.size());
    rank.trace.events.push_back(event);
    lastCommunication = rank.guards.tick();
  };

  if (function.isCollective && call.find(Role::Comm)) {
    if (const Value *root = call.find(Role::Root); root && root->isInteger() && root->number >= 0)
      common.root = root->number;
    if (const Value *reduction = call.find(Role::Op))
      common.reduction = reduction->name;
    auto used =
        llvm::find_if(call.buffers, [](const Buffer &each) { return each.isUsed == Truth::Yes; });
    if (used != call.buffers.end() && !call.find(Role::Counts))
      common.signature = used->signature();
    add(common);
  }
  // A plain probe takes no message.
  if (function.op == "probe" || function.op == "iprobe")
    return added;
  for (auto [index, role] : llvm::enumerate(function.roles)) {
    if (role != Role::Source && role != Role::Destination)
      continue;
    const Value &peer = call.arguments[index], &tag = call.arguments[index + 1];
    if (peer.isNamed("MPI_PROC_NULL"))
      continue;
    Event event = common;
    event.kind = role == Role::Source ? Event::Kind::Receive : Event::Kind::Send;
    event.isAnySource = peer.isNamed("MPI_ANY_SOURCE");
    event.isAnyTag = role == Role::Source && tag.isNamed("MPI_ANY_TAG");
    event.isDoubtful = function.op == "improbe";
    if (tag.isInteger() && tag.number >= 0)
      event.tag = tag.number;
    if (call.communicator && peer.isInteger() && peer.number >= 0) {
      if (peer.number < call.communicator->size())
        event.peer = call.communicator->members[peer.number];
    }
    if (!call.buffers.empty())
      event.signature =
          (role == Role::Source ? call.buffers.back() : call.buffers.front()).signature();
    add(event);
  }
  return added;
}

void ApiModel::start(const Call &call, const Value &holder) {
  const llvm::SmallVector<size_t, 2> events = addEvents(call);
  if (holder.isInteger())
    return;
  Request request{call, memory.resolve(holder, integerType), rank.guards.current(),
                  rank.guards.tick()};
  if (!events.empty())
    request.event = events.front();
  request.isCopied = request.holder.object->isSymbolic;
  for (const auto &watcher : watchers)
    watcher->onStart(request);
  rank.requests.start(std::move(request));
}

void ApiModel::runRequestCall(const Call &call) {
  const llvm::StringRef op = call.function->op;
  for (auto [role, peer] : llvm::zip(call.function->roles, call.arguments)) {
    if (is_contained({Role::Source, Role::Destination, Role::Root}, role) && call.communicator &&
        peer.isInteger() && peer.number >= call.communicator->size() &&
        rank.trust({peer}) == Finding::Certainty::Sure) {
      rank.trace.needsMoreRanks = true;
      if (peer.meaning == Value::Meaning::Plain && peer.number < INT_MAX)
        rank.trace.namedSizes.insert(int(peer.number) + 1);
    }
  }
  if (call.function->isPersistent)
    return;
  if (const Value *holder = call.find(Role::NewRequest))
    return start(call, *holder);

  const Value *one = call.find(Role::Request), *holders = one ? one : call.find(Role::Requests);
  if (!holders) {
    for (size_t started : addEvents(call))
      rank.trace.events.push_back({.kind = Event::Kind::Wait,
                                   .site = call.site,
                                   .guard = rank.guards.current(),
                                   .started = started});
    return;
  }
  if (holders->isInteger())
    return;
  const Value first = memory.resolve(*holders, integerType);
  const Value count = one ? Value::integer(1, 0) : call.arguments[0];
  if (!op.starts_with("start"))
    return rank.requests.complete(call.site, first, count, op == "wait" || op == "waitall",
                                  op == "cancel");

  constexpr int64_t mostStarted = 256;
  bool isSeen = count.isInteger() && count.number <= mostStarted;
  for (int64_t index = 0; isSeen && index < count.number; ++index) {
    const Value holder = memory.advance(first, integerType, Value::integer(index, 0));
    const Value handle = memory.load(holder, integerType);
    auto prepared = handle.isInteger() ? persistent.find(handle.number) : persistent.end();
    isSeen = prepared != persistent.end();
    if (isSeen) {
      Call started = prepared->second;
      started.site = call.site;
      start(started, holder);
    }
  }
  if (!isSeen)
    noteUnseen(call.site, /*mayReceive=*/true, /*mayLeaveReceives=*/true);
}

} // namespace hpcm::simulation
