#include "comm/task.h"

#include "comm/process.h"

namespace hpcm::comm {

void Task::promise_type::unhandled_exception() noexcept {
  try {
    throw;
  } catch (const std::exception &error) {
    abortJob(1, std::string("could not finish a collective: ") + error.what());
  } catch (...) {
    abortJob(1, "could not finish a collective: its reduction function threw an exception");
  }
}

} // namespace hpcm::comm
