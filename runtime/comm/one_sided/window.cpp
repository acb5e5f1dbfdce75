#include "comm/one_sided/window.h"

#include "comm/collective/collective.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace hpcm::comm {

HandleTable<Window> windows(HandleKind::Window, HPCM_ERR_WIN, "window");

namespace {

/// Beyond this many unfinished operations on one target, an origin waits.
constexpr std::size_t mostPending = 128;

Error strayAccess(int rank) {
  return makeError(HPCM_ERR_RMA_RANGE, "an operation reached memory that rank %d has not attached",
                   rank);
}

Order describe(const Access &access) {
  const Datatype &type = access.target.type();
  return {.action = access.action,
          .op = access.op,
          .basis = type.basis,
          .fetches = access.result.has_value(),
          .dataSize = access.data.size(),
          .address = access.target.start(),
          .count = access.target.count(),
          .elementSize = type.size,
          .extent = type.extent(),
          .trueBounds = type.trueBounds,
          .runs = type.runs.size()};
}

/// Starts all its messages before it waits, so that they keep their place among other operations'.
Task carry(const Communicator &comm, Access access) {
  const Order order = describe(access);
  const Buffer layout = Buffer::ofBytes(access.target.type().runs.data(), order.layoutSize());
  const std::size_t length =
      sizeof order + (order.holdsBody() ? layout.size() + order.dataSize : 0);
  const Bytes message = allocateBytes(length);
  std::memcpy(message.get(), &order, sizeof order);
  if (order.holdsBody()) {
    layout.pack(message.get() + sizeof order);
    access.data.pack(message.get() + sizeof order + layout.size());
  }

  std::optional<Receive> reply;
  if (access.result)
    reply.emplace(*access.result, windowEnvelope(comm, access.rank, WindowTag::Reply));
  Send send(Buffer::ofBytes(message.get(), length),
            windowEnvelope(comm, access.rank, WindowTag::Order));
  if (!order.holdsBody()) {
    Send runs(layout, windowEnvelope(comm, access.rank, WindowTag::Body));
    Send data(access.data, windowEnvelope(comm, access.rank, WindowTag::Body));
    co_await runs;
    co_await data;
  }
  co_await send;
  if (reply) {
    co_await *reply;
    if (isShort(*reply, access.target.size()))
      co_yield strayAccess(access.rank);
  }
}

/// An order that moves no data, and its answer.
Task ask(const Communicator &comm, int rank, Action action, WindowTag answer) {
  const Order order{action};
  int outcome = HPCM_SUCCESS;
  Receive receive(Buffer::ofBytes(&outcome, sizeof outcome), windowEnvelope(comm, rank, answer));
  Send send(Buffer::ofBytes(&order, sizeof order), windowEnvelope(comm, rank, WindowTag::Order));
  co_await send;
  co_await receive;
  if (outcome != HPCM_SUCCESS)
    co_yield strayAccess(rank);
}

} // namespace

Window::Window(Ref<Communicator> own, int flavor, Region mine)
    : comm(std::move(own)), flavor(flavor), regions(gatherFromAll(Team(*comm), mine)),
      server(*comm, flavor == HPCM_WIN_FLAVOR_DYNAMIC), targets(comm->size()) {
  comm->errorHandler = &errorHandlers[HPCM_ERRORS_ARE_FATAL];
}

Buffer Window::locate(int rank, HPCM_Aint displacement, std::size_t count,
                      const Datatype &type) const {
  const Region &region = regions[rank];
  if (flavor != HPCM_WIN_FLAVOR_DYNAMIC && count != 0 && type.size != 0) {
    if (displacement < 0)
      fail(HPCM_ERR_DISP, "the displacement %ld is negative", displacement);
    __extension__ using Wide = __int128;
    const Wide start = static_cast<Wide>(displacement) * region.unit;
    const Wide reach = static_cast<Wide>(count - 1) * type.extent();
    if (start + std::min<Wide>(reach, 0) + type.trueBounds.lower < 0 ||
        start + std::max<Wide>(reach, 0) + type.trueBounds.upper > region.size)
      fail(HPCM_ERR_RMA_RANGE,
           "%zu bytes at displacement %ld do not fit in the window of rank %d, which has %ld bytes "
           "in units of %d",
           count * type.size, displacement, rank, region.size, region.unit);
  }
  return {reinterpret_cast<void *>(region.base +
                                   static_cast<std::uintptr_t>(displacement) * region.unit),
          count, type};
}

Ref<Request> Window::start(const Access &access) {
  const bool mapped = flavor == HPCM_WIN_FLAVOR_SHARED ||
                      (access.rank == comm->rank && flavor != HPCM_WIN_FLAVOR_DYNAMIC);
  if (mapped && (access.action == Action::Put || access.action == Action::Get)) {
    auto address = reinterpret_cast<std::uintptr_t>(access.target.start());
    if (flavor == HPCM_WIN_FLAVOR_SHARED)
      address +=
          reinterpret_cast<std::uintptr_t>(sharedBases[access.rank]) - regions[access.rank].base;
    const Buffer target(reinterpret_cast<void *>(address), access.target.count(),
                        access.target.type());
    if (access.result)
      access.result->copyFrom(target);
    else
      target.copyFrom(access.data);
    return nullptr;
  }
  Target &target = targets[access.rank];
  waitUntil([&] {
    retireFinished(target);
    return target.pending.size() < mostPending;
  });
  target.unconfirmed |= !access.result;
  Ref<Request> request = submit(access.rank, carry(*comm, access));
  // A rank that only sends would otherwise leave all that it is sent, by itself too, to pile up.
  progress();
  return request;
}

Ref<Request> Window::submit(int rank, Task task) {
  const Ref<Request> &request = targets[rank].pending.emplace_back(new Request(*comm));
  request->start(std::move(task));
  return request;
}

void Window::retireFinished(Target &target) {
  for (; !target.pending.empty() && !target.pending.front()->pending(); target.pending.pop_front())
    if (!error)
      error = target.pending.front()->operation()->error;
}

void Window::lock(Ranks ranks, Action kind) {
  for (const int rank : ranks)
    submit(rank, ask(*comm, rank, kind, WindowTag::Grant));
  flushLocally(ranks);
}

void Window::unlock(Ranks ranks) {
  // A get reads the target's memory until its reply has arrived.
  flushLocally(ranks);
  for (const int rank : ranks) {
    targets[rank].unconfirmed = false;
    submit(rank, ask(*comm, rank, Action::Unlock, WindowTag::Reply));
  }
  flushLocally(ranks);
}

void Window::flush(Ranks ranks) {
  for (const int rank : ranks)
    if (std::exchange(targets[rank].unconfirmed, false))
      submit(rank, ask(*comm, rank, Action::Flush, WindowTag::Reply));
  flushLocally(ranks);
}

void Window::flushLocally(Ranks ranks) {
  for (const int rank : ranks) {
    // A copy, because other threads may add and retire operations meanwhile.
    const std::list<Ref<Request>> pending = targets[rank].pending;
    for (const Ref<Request> &request : pending)
      wait(*request->operation());
    retireFinished(targets[rank]);
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

void Window::throwIfFailed() {
  if (error)
    throw Error(*std::exchange(error, std::nullopt));
}

bool Window::isInUse() const {
  return !epochs.locks.empty() || epochs.started || epochs.posted ||
         std::ranges::any_of(targets, [](const Target &target) {
           return target.unconfirmed || !target.pending.empty();
         });
}

void Window::close() {
  flush(comm->ranks());
  run(barrier(Team(*comm)));
  server.stop();
}

} // namespace hpcm::comm
