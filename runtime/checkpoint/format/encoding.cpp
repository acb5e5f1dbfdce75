#include "checkpoint/format/encoding.h"

#include <xxhash.h>

namespace hpcm::checkpoint {

std::uint64_t checksumOf(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string headerFor(std::string_view magic) {
  StringWriter header;
  header.written = magic;
  header.fixed(formatVersion, headerSize - magic.size());
  return header.written;
}

void checkHeader(std::string_view header, std::string_view magic) {
  if (!header.starts_with(magic))
    throw Refusal("it is another kind of file");
  const std::uint64_t version =
      StringReader(header.substr(magic.size())).fixed(headerSize - magic.size());
  if (version > formatVersion)
    throw NewerFormat(version);
  if (version != formatVersion)
    throw Refusal("it has no format version");
}

std::string seal(std::string_view magic, std::string_view body) {
  StringWriter file;
  file.written = headerFor(magic).append(body);
  file.fixed(checksumOf(file.written));
  return file.written;
}

std::string_view unseal(std::string_view magic, std::string_view file) {
  if (file.size() < headerSize + checksumSize)
    throw Refusal("it is truncated");
  const std::string_view covered = file.substr(0, file.size() - checksumSize);
  if (StringReader(file.substr(covered.size())).fixed() != checksumOf(covered))
    throw Refusal("its checksum is wrong");
  checkHeader(covered, magic);
  return covered.substr(headerSize);
}

} // namespace hpcm::checkpoint
