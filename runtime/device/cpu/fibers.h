// One worker's fibers. They never move to another worker, so thread-local data is theirs too.
#pragma once

#include <boost/context/fiber.hpp>

#include <deque>
#include <functional>
#include <vector>

namespace hpcm::cpu {

class Fibers {
public:
  using Fiber = boost::context::fiber;

  // A new fiber runs `body`, which never returns: it calls `retire` when it has nothing to do.
  explicit Fibers(std::function<void()> body) : body(std::move(body)) {}

  // The worker's own stack.
  Fiber &home() { return homeFiber; }
  Fiber &current() { return *running; }

  // A retired fiber, or else a new one.
  Fiber &spare();

  // Offers the current fiber for reuse. It must switch away next.
  void retire() { retired.push_back(running); }

  void switchTo(Fiber &target) {
    if (&target == running)
      return;
    suspended = std::exchange(running, &target);
    Fiber caller = std::move(target).resume();
    *suspended = std::move(caller);
  }

private:
  std::function<void()> body;
  Fiber homeFiber;
  Fiber *running = &homeFiber;
  Fiber *suspended = nullptr;
  std::vector<Fiber *> retired;
  std::deque<Fiber> made;
};

// Address space that costs nothing until it is touched. Ends the process if there is none.
char *reservePages(std::size_t bytes);

} // namespace hpcm::cpu
