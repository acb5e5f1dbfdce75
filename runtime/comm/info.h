#ifndef HPCM_COMM_INFO_H
#define HPCM_COMM_INFO_H

#include "comm/handle_table.h"

#include <algorithm>

namespace hpcm::comm {

struct Info : Counted<Info> {
  struct Entry {
    std::string key;
    std::string value;
  };

  auto find(const std::string &key) { return std::ranges::find(entries, key, &Entry::key); }

  /// In the order that they were added.
  std::vector<Entry> entries;
};

extern HandleTable<Info> infos;

} // namespace hpcm::comm

#endif
