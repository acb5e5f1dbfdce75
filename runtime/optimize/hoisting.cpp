#include "optimize/hoisting.h"

#include "optimize/per_thread.h"
#include "optimize/setting.h"

#include <hpcm/optimize.h>

#include <cstring>
#include <vector>

namespace hpcm::optimize {
namespace {

struct Line {
  const char *site;
  const void *to;
  Copy last;
};

struct Loops {
  std::vector<Line> lines;
  /// Where the lines of each open pair begin.
  std::vector<std::size_t> starts;
};

} // namespace

Copy *lastCopyOfLine(const void *to) {
  constexpr std::size_t mostLines = 256;
  Loops *loops = PerThread<Loops>::find();
  if (!loops || loops->starts.empty() || !hpcm_call_site)
    return nullptr;
  for (std::size_t index = loops->starts.back(); index < loops->lines.size(); ++index)
    if (loops->lines[index].to == to && std::strcmp(loops->lines[index].site, hpcm_call_site) == 0)
      return &loops->lines[index].last;
  if (loops->lines.size() == mostLines)
    return nullptr;
  loops->lines.push_back({hpcm_call_site, to, {}});
  return &loops->lines.back().last;
}

} // namespace hpcm::optimize

using namespace hpcm::optimize;

void HPCM_Hoist_begin() {
  if (!isOn())
    return;
  Loops &loops = PerThread<Loops>::get();
  loops.starts.push_back(loops.lines.size());
}

void HPCM_Hoist_end() {
  Loops *loops = PerThread<Loops>::find();
  if (!loops || loops->starts.empty())
    return;
  loops->lines.resize(loops->starts.back());
  loops->starts.pop_back();
}
