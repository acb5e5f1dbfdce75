#include "checkpoint/format/part_file.h"

#include "checkpoint/format/encoding.h"

#include <fcntl.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace hpcm::checkpoint {
namespace {

constexpr std::string_view magic = "HPCMPART";
/// The offset of the table, and the checksum.
constexpr std::size_t trailerSize = 8 + checksumSize;
constexpr std::size_t longestTable = 1 << 20;
constexpr std::size_t bufferSize = 64 << 10;
/// A piece that the kernel has just copied is still in the cache when it is hashed.
constexpr std::size_t pieceSize = 256 << 10;
constexpr std::uint64_t syncStep = 8 << 20;

class SectionReader final : public Reader {
public:
  SectionReader(std::shared_ptr<const DiskFile> file, const SectionPlace &place)
      : file(std::move(file)), offset(place.offset), unread(place.size),
        buffer(std::min<std::uint64_t>(bufferSize, place.size)) {}

  void bytes(void *data, std::size_t size) override {
    if (size > left())
      throw Refusal("a section of the checkpoint ends too soon");
    char *to = static_cast<char *>(data);
    const std::size_t taken = take(to, size);
    if (taken == size)
      return;
    if (size - taken >= buffer.size()) {
      fetch(to + taken, size - taken);
      return;
    }
    const std::size_t step = std::min<std::uint64_t>(buffer.size(), unread);
    fetch(buffer.data(), step);
    ready = {buffer.data(), step};
    take(to + taken, size - taken);
  }
  std::uint64_t left() const override { return ready.size() + unread; }

private:
  std::size_t take(char *to, std::size_t size) {
    const std::size_t taken = ready.copy(to, size);
    ready.remove_prefix(taken);
    return taken;
  }
  void fetch(char *to, std::size_t size) {
    file->read(offset, to, size);
    offset += size;
    unread -= size;
  }

  const std::shared_ptr<const DiskFile> file;
  std::uint64_t offset;
  std::uint64_t unread;
  std::vector<char> buffer;
  std::string_view ready;
};

std::string readRange(const DiskFile &file, std::uint64_t offset, std::size_t size) {
  std::string range(size, '\0');
  file.read(offset, range.data(), size);
  return range;
}

template <class Action>
decltype(auto) writingTo(const std::string &path, Action action) {
  try {
    return action();
  } catch (const Refusal &reason) {
    throw Refusal("cannot write " + path.substr(path.rfind('/') + 1) + ": " + reason.what());
  }
}

} // namespace

struct PartWriter::Checksum {
  XXH3_state_t state;
};

PartWriter::PartWriter(std::string where, std::function<bool()> isWanted)
    : path(std::move(where)), isWanted(std::move(isWanted)),
      file(writingTo(path, [&] { return DiskFile(path, O_WRONLY | O_CREAT | O_EXCL); })),
      checksum(std::make_unique<Checksum>()), buffer(bufferSize) {
  XXH3_64bits_reset(&checksum->state);
  buffered = headerFor(magic).copy(buffer.data(), headerSize);
}

PartWriter::~PartWriter() = default;

void PartWriter::startSection(std::string_view name) {
  endSection();
  sections.push_back({std::string(name), written + buffered});
}

void PartWriter::endSection() {
  if (!sections.empty())
    sections.back().size = written + buffered - sections.back().offset;
}

void PartWriter::bytes(const void *data, std::size_t size) {
  const char *next = static_cast<const char *>(data);
  if (size >= bufferSize - buffered) {
    // Only whole buffers are written, since parts of pages cost the kernel more.
    if (buffered != 0) {
      const std::size_t room = bufferSize - buffered;
      std::memcpy(buffer.data() + buffered, next, room);
      buffered = bufferSize;
      flush();
      next += room;
      size -= room;
    }
    const std::size_t direct = size - size % bufferSize;
    write(next, direct);
    next += direct;
    size -= direct;
  }
  std::copy_n(next, size, buffer.data() + buffered);
  buffered += size;
}

void PartWriter::flush() { write(buffer.data(), std::exchange(buffered, 0)); }

void PartWriter::write(const char *data, std::size_t size) {
  for (std::size_t done = 0; done < size; done += pieceSize) {
    if (isWanted && !isWanted())
      throw Refusal("the checkpoint was called off");
    const std::size_t step = std::min(pieceSize, size - done);
    // The kernel goes first: where memory cannot be read, it fails and does not crash.
    writingTo(path, [&] { file.write(written, data + done, step); });
    XXH3_64bits_update(&checksum->state, data + done, step);
    written += step;
    if (written - handedToDisk >= syncStep) {
      file.startSync(handedToDisk, written - handedToDisk);
      handedToDisk = written;
    }
  }
}

PartSummary PartWriter::finish() {
  endSection();
  StringWriter table;
  table.number(sections.size());
  for (const SectionPlace &section : sections) {
    table.text(section.name);
    table.number(section.size);
  }
  table.fixed(written + buffered);
  bytes(table.written.data(), table.written.size());
  flush();
  const PartSummary summary{written + checksumSize, XXH3_64bits_digest(&checksum->state)};
  StringWriter end;
  end.fixed(summary.checksum);
  writingTo(path, [&] {
    file.write(written, end.written.data(), checksumSize);
    file.sync();
  });
  return summary;
}

void verifyPart(const std::string &path, const PartSummary &summary) {
  const DiskFile file(path, O_RDONLY);
  if (const std::uint64_t size = file.size(); size != summary.size || size < checksumSize)
    throw Refusal("it has " + std::to_string(size) + " bytes in place of " +
                  std::to_string(summary.size));
  const std::uint64_t covered = summary.size - checksumSize;
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  std::vector<char> piece(std::min<std::uint64_t>(pieceSize, covered));
  for (std::uint64_t done = 0; done < covered; done += piece.size()) {
    const std::size_t step = std::min<std::uint64_t>(piece.size(), covered - done);
    file.read(done, piece.data(), step);
    XXH3_64bits_update(&state, piece.data(), step);
  }
  if (XXH3_64bits_digest(&state) != summary.checksum ||
      StringReader(readRange(file, covered, checksumSize)).fixed() != summary.checksum)
    throw Refusal("its checksum is wrong");
  const PartReader wellFormed(path);
}

PartReader::PartReader(const std::string &path) : file(std::make_shared<DiskFile>(path, O_RDONLY)) {
  const std::uint64_t size = file->size();
  if (size < headerSize + trailerSize)
    throw Refusal("it is truncated");
  checkHeader(readRange(*file, 0, headerSize), magic);
  const std::uint64_t end = size - trailerSize;
  const std::uint64_t start = StringReader(readRange(*file, end, 8)).fixed();
  const auto require = [](bool holds) {
    if (!holds)
      throw Refusal("its table of sections is malformed");
  };
  require(start >= headerSize && start <= end && end - start <= longestTable);
  const std::string encoded = readRange(*file, start, end - start);
  StringReader table(encoded);
  std::uint64_t offset = headerSize;
  for (std::uint64_t count = table.count(); count > 0; --count) {
    std::string name = table.text();
    const std::uint64_t length = table.number();
    require(length <= start - offset);
    sections.push_back({std::move(name), offset, length});
    offset += length;
  }
  require(offset == start && table.left() == 0);
}

std::shared_ptr<Reader> PartReader::section(std::string_view name) const {
  const auto place = std::ranges::find(sections, name, &SectionPlace::name);
  return place == sections.end() ? nullptr : std::make_shared<SectionReader>(file, *place);
}

} // namespace hpcm::checkpoint
