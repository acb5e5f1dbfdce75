// A rank's view of its job: who it is, and how it reaches the others before messages can flow.
#ifndef HPCM_BOOTSTRAP_JOB_H
#define HPCM_BOOTSTRAP_JOB_H

#include "bootstrap/stall.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace hpcm::bootstrap {

struct Place {
  int rank = 0;
  int size = 1;
  /// The number of ranks on this host.
  int localSize = 1;
  /// Whether ranks share cores, so that a spinning rank holds another back.
  bool crowded = false;
};

/// One implementation for each way of being started. Failures throw std::runtime_error.
class Job {
public:
  /// Does some work while the other ranks catch up; returns whether there was any.
  using Idle = std::function<bool()>;

  explicit Job(Place place) : place(place) {}
  virtual ~Job() = default;

  /// Waits for every rank to call this, and returns what each gave.
  virtual std::vector<std::string> exchange(const std::string &mine, const Idle &idle = {}) = 0;
  /// Waits for every rank to call this. The process may then exit without failing the job.
  virtual void leave() = 0;
  /// Has the other ranks stopped. The caller then exits. `cause` completes "rank 3 ...".
  virtual void abort(int status, const std::string &cause) = 0;

  /// Returns false if the report cannot be sent now.
  virtual bool reportStall(const Stall &stall) = 0;
  /// Call now and then, for as long as the stall last reported holds. A deadlock ends the job.
  virtual void confirmStall() = 0;
  /// True once, when that stall has proved to last until some rank buffers a message.
  virtual bool mustBuffer() = 0;

  const Place place;
};

/// The job that hpcm-run or a launcher with PMIx started this process in, or else a job of one
/// rank.
std::unique_ptr<Job> joinJob();

/// Private to the launcher and the runtime: a name that no other host of the job has.
inline constexpr const char *hostVariable = "HPCM_LAUNCHER_HOST";

std::string hostName();

} // namespace hpcm::bootstrap

#endif
