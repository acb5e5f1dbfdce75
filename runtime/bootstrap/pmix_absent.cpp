#include "bootstrap/pmix_job.h"

#include <stdexcept>

namespace hpcm::bootstrap {

std::unique_ptr<Job> joinPmixJob() {
  throw std::runtime_error("this runtime was built without PMIx");
}

} // namespace hpcm::bootstrap
