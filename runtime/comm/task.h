// A collective is a coroutine that awaits its sends and receives, so that one body serves the
// blocking and the non-blocking call.
#ifndef HPCM_COMM_TASK_H
#define HPCM_COMM_TASK_H

#include "comm/progress.h"
#include "comm/recycled.h"

#include <utility>

namespace hpcm::comm {

/// Runs from its creation, and must not be destroyed before it is done. An error in something that
/// it awaits becomes its own, and it carries on, so that the other ranks are not left waiting.
class [[nodiscard]] Task {
public:
  struct Awaiter {
    bool await_ready() const noexcept { return awaited.done(); }
    void await_suspend(std::coroutine_handle<> task) const noexcept { awaited.waiter = task; }
    void await_resume() const noexcept {
      if (awaited.error && !owner.error)
        owner.error = awaited.error;
    }

    Operation &owner;
    Operation &awaited;
  };

  struct promise_type : Operation, Recycled {
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept { finish(); }
    /// Ends the job: the messages in flight point into the frame that is being unwound.
    [[noreturn]] void unhandled_exception() noexcept;

    Awaiter await_transform(Operation &operation) { return {*this, operation}; }
    Awaiter await_transform(const Task &task) { return {*this, task.operation()}; }
    /// `co_yield error` records an error that the collective itself has found.
    std::suspend_never yield_value(const Error &found) {
      if (!error)
        error = found;
      return {};
    }
    std::suspend_never yield_value(const HPCM_Status &outcome) {
      status = outcome;
      return {};
    }
  };

  Task(Task &&other) noexcept : handle(std::exchange(other.handle, nullptr)) {}
  ~Task() {
    if (handle)
      handle.destroy();
  }

  Operation &operation() const { return handle.promise(); }

private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Task(Handle handle) : handle(handle) {}

  Handle handle;
};

/// Waits for a task, and throws its error if it has one.
inline void run(const Task &task) { complete(task.operation()); }

} // namespace hpcm::comm

#endif
