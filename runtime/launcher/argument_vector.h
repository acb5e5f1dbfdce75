#pragma once

#include <string>
#include <vector>

namespace hpcm::launcher {

/// What exec and posix_spawn take. It points into `words`, and ends with null.
inline std::vector<char *> argumentVector(std::vector<std::string> &words) {
  std::vector<char *> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string &word : words)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

} // namespace hpcm::launcher
