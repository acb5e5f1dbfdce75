// The few calls of PMIx that a rank needs. The library is loaded only under a launcher that
// serves PMIx, so a host need not have it.
#pragma once

#include "bootstrap/job.h"

namespace hpcm::bootstrap {

/// Failures throw std::runtime_error.
class PmixClient {
public:
  PmixClient();
  PmixClient(const PmixClient &) = delete;
  ~PmixClient();

  int rank() const;
  int size() const;
  /// Waits for every rank to call this, and returns what each gave.
  std::vector<std::string> exchange(const std::string &mine, const Job::Idle &idle);
  /// Waits for every rank to call this, and disconnects.
  void finalize();
  /// Asks the launcher to end the job.
  void abort(int status, const std::string &message);

private:
  struct Connection;
  std::unique_ptr<Connection> connection;
};

} // namespace hpcm::bootstrap
