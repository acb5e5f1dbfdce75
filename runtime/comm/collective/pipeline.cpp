// A long broadcast between hosts. Each rank passes a segment on while it receives the next, so the
// whole takes little longer than one message of its size.
#include "comm/collective/collective.h"
#include "comm/collective/host_tree.h"

#include <deque>
#include <list>

namespace hpcm::comm {
namespace {

/// With its headers, this is one packet for a network device, and it is eager.
constexpr std::size_t shortestSegment = 65'280;
/// How many receives are posted ahead, and how many segments may be on their way out.
constexpr std::size_t window = 8;

std::size_t segmentSizeFor(std::size_t size) {
  return std::clamp<std::size_t>(size / 128 / shortestSegment, 1, 8) * shortestSegment;
}

/// Ranks may describe the data by different types, so a segment is a range of its bytes.
struct Segment {
  Segment(const Buffer &data, std::size_t offset, std::size_t size)
      : offset(offset), staging(data.block() ? nullptr : allocateBytes(size)),
        bytes(Buffer::ofBytes(
            staging ? staging.get() : static_cast<std::byte *>(data.block()) + offset, size)) {}

  std::size_t offset;
  /// Stands in for data with gaps.
  Bytes staging;
  Buffer bytes;
  std::optional<Receive> receive;
  std::list<Send> sends;
};

} // namespace

Task broadcastInSegments(Team team, Buffer data, int root) {
  const std::size_t length = segmentSizeFor(data.size());
  // The last is never full, so that a rank that expects more or fewer finds out.
  std::size_t count = data.size() / length + 1;
  const HostTree tree(team.hosts(), root, team.rank(), count);
  std::deque<Segment> segments;
  std::size_t begun = 0;
  Buffer::Bookmark bookmark;

  for (std::size_t index = 0; index < count; ++index) {
    for (; begun < std::min(count, index + window); ++begun) {
      const std::size_t offset = begun * length;
      Segment &next = segments.emplace_back(data, offset, std::min(length, data.size() - offset));
      if (team.rank() != root)
        next.receive.emplace(next.bytes, team.with(tree.parent));
    }
    const std::size_t place = segments.size() - (begun - index);
    Segment &segment = segments[place];
    std::size_t size = segment.bytes.size();
    if (segment.receive) {
      co_await *segment.receive;
      if (isShort(*segment.receive, size)) {
        co_yield sizesDiffer(*segment.receive);
        size = segment.receive->status.hpcm_bytes;
        count = index + 1;
      }
    } else if (segment.staging) {
      data.packPart(segment.offset, segment.staging.get(), size, bookmark);
    }
    for (const int child : tree.children)
      segment.sends.emplace_back(segment.bytes.slice(0, size), team.with(child));
    if (segment.receive && segment.staging)
      data.unpackPart(segment.offset, segment.staging.get(), size, bookmark);

    if (place == window) {
      for (Send &send : segments.front().sends)
        co_await send;
      segments.pop_front();
    }
  }
  for (Segment &segment : segments) {
    // After a short segment, no more will come.
    if (segment.receive && !segment.receive->done()) {
      segment.receive->cancel();
      co_await *segment.receive;
    }
    for (Send &send : segment.sends)
      co_await send;
  }
}

} // namespace hpcm::comm
