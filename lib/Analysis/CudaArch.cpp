// The cpu device compiles a file once, as the host sees it. Wherever `__CUDA_ARCH__` selects other
// text for the device, kernels would run the host's.

#include "hpcm/Analysis/Checks.h"
#include "hpcm/Dialect/Anchors.h"

#include <set>

using namespace mlir;

namespace hpcm {
namespace {

using Range = std::pair<unsigned, unsigned>;

std::set<Range> inactiveRanges(hpc::FileOp file) {
  std::set<Range> ranges;
  ArrayRef<int32_t> bounds = file.getInactive();
  for (size_t index = 0; index + 1 < bounds.size(); index += 2)
    ranges.emplace(bounds[index], bounds[index + 1]);
  return ranges;
}

} // namespace

void checkCudaArch(hpc::UnitOp device, const FileContents &sources, Severity severity,
                   Diagnostics &diagnostics) {
  auto host = dyn_cast_or_null<hpc::UnitOp>(device->getPrevNode());
  if (device.getSide() != hpc::Side::device || !host)
    return;
  for (hpc::FileOp hostFile : host.getOps<hpc::FileOp>()) {
    for (hpc::FileOp deviceFile : device.getOps<hpc::FileOp>()) {
      if (hostFile.getPath() != deviceFile.getPath())
        continue;
      std::vector<Range> differing;
      std::ranges::set_symmetric_difference(inactiveRanges(hostFile), inactiveRanges(deviceFile),
                                            std::back_inserter(differing));
      std::string path = hostFile.getPath().str();
      unsigned reportedUpTo = 0;
      for (auto [begin, end] : differing) {
        // The branches of one `#if` overlap in the directive between them.
        if (begin >= reportedUpTo)
          diagnostics.add({hpc::placeAt(path, sources.at(path), begin), severity, "cuda-arch",
                           "this branch depends on __CUDA_ARCH__, which cpu does not define, so "
                           "kernels would run the host's branch; check that it is right for them, "
                           "then add '&& !defined(HPCM_DEVICE_CPU)' to the test"});
        reportedUpTo = std::max(reportedUpTo, end);
      }
    }
  }
}

} // namespace hpcm
