#include "comm/one_sided/server.h"

#include <cstring>

namespace hpcm::comm {
namespace {

/// Enough of the origin's datatype to move data with.
Ref<Datatype> layoutOf(const Order &order) {
  Ref<Datatype> type(new Datatype);
  type->size = order.elementSize;
  type->bounds = {0, order.extent};
  type->trueBounds = order.trueBounds;
  type->runs.resize(order.runs);
  return type;
}

void accumulate(const Order &order, const Buffer &target, const std::byte *data) {
  const Datatype &basis = datatypes[order.basis];
  const std::size_t count = order.dataSize / basis.size;
  // The copies are aligned and on the host, which neither operand need be.
  const Workspace current(Buffer(nullptr, target.size() / basis.size, basis));
  const Workspace operand(Buffer(nullptr, count, basis));
  current.buffer().copyFrom(target);
  operand.buffer().unpack(data, order.dataSize);
  basis.arithmetic(order.op)(current.buffer().start(), operand.buffer().start(),
                             current.buffer().start(), count);
  target.copyFrom(current.buffer().slice(0, count));
}

/// `data` is the new value, then the expected one.
void compareAndSwap(const Buffer &target, const std::byte *data) {
  const Bytes current = allocateBytes(target.size());
  target.pack(current.get());
  if (std::memcmp(current.get(), data + target.size(), target.size()) == 0)
    target.unpack(data, target.size());
}

} // namespace

Task WindowServer::serve() {
  const Bytes inbox = allocateBytes(Order::longestMessage);
  for (;;) {
    Receive receive(Buffer::ofBytes(inbox.get(), Order::longestMessage),
                    windowEnvelope(comm, HPCM_ANY_SOURCE, WindowTag::Order));
    co_await receive;
    Order order;
    std::memcpy(&order, inbox.get(), sizeof order);
    if (order.action == Action::Stop)
      co_return;
    if (order.count == 0) {
      synchronize(order.action, receive.status.HPCM_SOURCE);
      continue;
    }
    const Task step = access(order, receive.status.HPCM_SOURCE,
                             order.holdsBody() ? inbox.get() + sizeof order : nullptr);
    co_await step;
  }
}

Task WindowServer::access(Order order, int origin, const std::byte *body) {
  const Envelope rest = windowEnvelope(comm, origin, WindowTag::Body);
  const Ref<Datatype> layout = layoutOf(order);
  if (body) {
    std::memcpy(layout->runs.data(), body, order.layoutSize());
  } else {
    Receive receive(Buffer::ofBytes(layout->runs.data(), order.layoutSize()), rest);
    co_await receive;
  }
  const Buffer target(order.address, order.count, *layout);
  const bool valid = !dynamic || isAttached(target);

  Bytes landing;
  if (!body) {
    const bool straight = valid && order.action == Action::Put;
    landing = allocateBytes(straight ? 0 : order.dataSize);
    Receive receive(straight ? target : Buffer::ofBytes(landing.get(), order.dataSize), rest);
    co_await receive;
    if (straight)
      co_return;
  }
  const std::byte *data = body ? body + order.layoutSize() : landing.get();

  if (order.fetches)
    send(valid ? target : Buffer(), origin, WindowTag::Reply,
         order.action == Action::Get ? SendMode::Standard : SendMode::Buffered);
  else if (!valid)
    strayed.insert(origin);
  if (!valid || order.dataSize == 0)
    co_return;
  if (order.action == Action::CompareAndSwap)
    compareAndSwap(target, data);
  else if (order.action == Action::Put || order.op == HPCM_REPLACE)
    target.unpack(data, order.dataSize);
  else
    accumulate(order, target, data);
}

void WindowServer::synchronize(Action action, int origin) {
  if (action != Action::Flush && action != Action::Unlock) {
    // Claims wait their turn, so that readers cannot starve a writer. One on all ranks does not:
    // two of those could each hold what the writer in front of the other is waiting for.
    const bool mayTry = claims.empty() || action == Action::LockAll;
    if (!mayTry || !tryToGrant({origin, action}))
      claims.insert(action == Action::LockAll ? claims.begin() : claims.end(), {origin, action});
    return;
  }
  const int outcome = strayed.erase(origin) ? HPCM_ERR_RMA_RANGE : HPCM_SUCCESS;
  send(Buffer::ofBytes(&outcome, sizeof outcome), origin, WindowTag::Reply, SendMode::Buffered);
  if (action == Action::Unlock)
    --lockHolders;
  while (!claims.empty() && tryToGrant(claims.front()))
    claims.pop_front();
}

bool WindowServer::tryToGrant(Claim claim) {
  const bool exclusive = claim.kind == Action::LockExclusive;
  if (lockHolders > 0 && (exclusive || lockedExclusively))
    return false;
  ++lockHolders;
  lockedExclusively = exclusive;
  send({}, claim.origin, WindowTag::Grant);
  return true;
}

void WindowServer::send(const Buffer &data, int peer, WindowTag tag, SendMode mode) {
  // Sweeping only when the list has doubled keeps the cost of each call constant.
  if (outbox.size() >= sweepAt) {
    outbox.remove_if([](const Send &each) { return each.done(); });
    sweepAt = 2 * outbox.size();
  }
  outbox.emplace_back(data, windowEnvelope(comm, peer, tag), mode);
}

void WindowServer::stop() {
  const Order order{Action::Stop};
  send(Buffer::ofBytes(&order, sizeof order), comm.rank, WindowTag::Order, SendMode::Buffered);
  wait(loop.operation());
  for (const Send &each : outbox)
    wait(each);
}

void WindowServer::attach(std::uintptr_t base, std::size_t size) {
  const auto next = attached.lower_bound(base);
  if ((next != attached.end() && next->first < base + size) ||
      (next != attached.begin() && std::prev(next)->first + std::prev(next)->second > base))
    fail(HPCM_ERR_RMA_ATTACH, "the memory overlaps some that is already attached");
  attached.emplace(base, size);
}

void WindowServer::detach(std::uintptr_t base) {
  if (attached.erase(base) == 0)
    fail(HPCM_ERR_BASE, "no memory is attached at this address");
}

bool WindowServer::isAttached(const Buffer &buffer) const {
  return visitBlocks(
      buffer.type(), 0, buffer.size(), [&](std::ptrdiff_t offset, std::size_t length) {
        std::uintptr_t at = reinterpret_cast<std::uintptr_t>(buffer.start()) + offset;
        // A block may run on from one attachment into the next.
        while (length > 0) {
          const auto after = attached.upper_bound(at);
          if (after == attached.begin())
            return false;
          const auto [base, size] = *std::prev(after);
          if (at - base >= size)
            return false;
          const std::size_t covered = std::min(length, size - (at - base));
          at += covered;
          length -= covered;
        }
        return true;
      });
}

} // namespace hpcm::comm
