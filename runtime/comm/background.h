// A thread that advances deferred calls while the program computes. It is made on first need, and
// sleeps unless one of them is pending.
#ifndef HPCM_COMM_BACKGROUND_H
#define HPCM_COMM_BACKGROUND_H

#include "comm/queue.h"

namespace hpcm::comm::background {

/// It leaves the thread's care when it is destroyed.
class Charge : public Listed {
public:
  virtual bool isDone() const = 0;

protected:
  ~Charge() = default;
};

/// For a thread that is in no call of the runtime, since calls lock from now on. Returns false if
/// there can be no such thread.
bool prepare() noexcept;
/// These two are for a thread that holds the RuntimeLock.
void tend(Charge &charge);
void stop();

} // namespace hpcm::comm::background

#endif
