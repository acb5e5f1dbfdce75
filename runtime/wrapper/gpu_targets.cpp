#include "wrapper/gpu_targets.h"

#include <algorithm>
#include <charconv>

namespace hpcm::wrapper {

std::set<int> architecturesIn(std::string_view text) {
  std::set<int> numbers;
  for (std::size_t place = text.find('_'); place != std::string_view::npos;
       place = text.find('_', place + 1))
    if (int number = 0;
        std::from_chars(text.begin() + place + 1, text.end(), number).ec == std::errc())
      numbers.insert(number);
  return numbers;
}

Words withLiveTargets(const Words &targets, const std::set<int> &supported) {
  auto isDead = [&](int number) {
    return !supported.contains(number) && supported.lower_bound(number) != supported.end();
  };
  auto standsAlone = [](const std::string &target) {
    return target.starts_with("--generate-code");
  };

  // --gpu-architecture and --gpu-code make one target together.
  std::string pair;
  for (const std::string &target : targets)
    pair += standsAlone(target) ? "" : target + " ";

  Words live;
  std::set<int> replacements;
  for (const std::string &target : targets) {
    const std::set<int> named = architecturesIn(standsAlone(target) ? target : pair);
    if (std::ranges::none_of(named, isDead)) {
      live.push_back(target);
      continue;
    }
    for (const int number : named)
      if (const auto next = supported.lower_bound(number); next != supported.end())
        replacements.insert(*next);
  }
  for (const int number : replacements) {
    const std::string name = std::to_string(number);
    std::string target = "--generate-code=arch=compute_";
    target.append(name).append(",code=[sm_").append(name).append(",compute_").append(name);
    live.push_back(target + "]");
  }
  return live;
}

} // namespace hpcm::wrapper
