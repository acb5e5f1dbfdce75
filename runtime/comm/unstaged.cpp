#include "comm/unstaged.h"

namespace hpcm::comm {

[[gnu::constructor]] static void offerUnstaging() {
  optimize::unstaging::messagesTakeDeviceMemory = true;
}

Buffer placeOfMarked(const Buffer &marked, Use use) {
  Buffer host = onHost(marked);
  optimize::StandIns &standIns = optimize::standIns();
  if (const void *block = host.block()) {
    const void *place = use == Use::Read ? standIns.gather(block, host.size())
                                         : standIns.placeToWrite(block, host.size());
    return host.moved(reinterpret_cast<std::intptr_t>(place) -
                      reinterpret_cast<std::intptr_t>(block));
  }
  // The gaps may be another message's, so only the data moves. To do that for every message would
  // cost more than staging does.
  if (host.size() != 0 && standIns.stopFor(host.region())) {
    Buffer::Bookmark bookmark;
    host.visitRuns(
        0, host.size(), bookmark,
        [&](std::byte *start, std::ptrdiff_t stride, std::size_t length, std::size_t count) {
          for (; count != 0; --count, start += stride)
            standIns.gather(start, length);
        });
  }
  return host;
}

} // namespace hpcm::comm
