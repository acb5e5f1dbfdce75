#include "comm/unstaged.h"

namespace hpcm::comm {

namespace unstaging = optimize::unstaging;

[[gnu::constructor]] static void offerUnstaging() { unstaging::messagesTakeDeviceMemory = true; }

void checkUnstaged(Buffer &place, const Buffer *sent) {
  const bool fits =
      place.block() == place.start() && !(sent && sent->region().overlaps(place.region()));
  if (!fits && place.size() != 0)
    place = Buffer(unstaging::restage(place.start()), place.count(), place.type());
}

} // namespace hpcm::comm
