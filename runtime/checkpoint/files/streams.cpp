// The streams of libstdc++.
#include "checkpoint/files/streams.h"

#include "checkpoint/files.h"
#include "checkpoint/files/descriptors.h"
#include "checkpoint/files/paths.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

namespace hpcm::checkpoint {
namespace {

using files::OpenFiles;
using std::ios;

struct FileBuffer : std::filebuf {
  static std::FILE *fileOf(std::filebuf &buffer) { return (buffer.*&FileBuffer::_M_file).file(); }
  static ios::openmode modeOf(std::filebuf &buffer) { return buffer.*&FileBuffer::_M_mode; }
  /// Forgets what it has read ahead, or has yet to write.
  static void discard(std::filebuf &buffer) {
    buffer.*&FileBuffer::_M_reading = false;
    buffer.*&FileBuffer::_M_writing = false;
    buffer.*&FileBuffer::_M_pback_init = false;
    (buffer.*&FileBuffer::_M_set_buffer)(-1);
  }
  static bool hasPushBack(std::filebuf &buffer) { return buffer.*&FileBuffer::_M_pback_init; }
};

struct TextBuffer : std::stringbuf {
  static ios::openmode &modeOf(std::stringbuf &buffer) { return buffer.*&TextBuffer::_M_mode; }
};

std::array<ios *, 4> standardStreams() { return {&std::cin, &std::cout, &std::cerr, &std::clog}; }

void saveFormat(const ios &stream, Writer &section) {
  section.number(stream.flags());
  section.number(stream.width());
  section.number(stream.precision());
  section.number(static_cast<unsigned char>(stream.fill()));
  section.number(stream.exceptions());
  section.number(stream.rdstate());
  section.text(stream.getloc().name());
}

void restoreFormat(ios &stream, Reader &section) {
  stream.flags(static_cast<ios::fmtflags>(section.numberBelow(1 << 16)));
  stream.width(static_cast<std::streamsize>(section.number()));
  stream.precision(static_cast<std::streamsize>(section.number()));
  stream.fill(static_cast<char>(section.number()));
  const auto exceptions = static_cast<ios::iostate>(section.numberBelow(8));
  stream.exceptions(ios::goodbit);
  stream.clear(static_cast<ios::iostate>(section.numberBelow(8)));
  if (const std::string locale = section.text(); locale != stream.getloc().name()) {
    if (locale == "*")
      throw Refusal("the loop has given a stream a locale that has no name");
    stream.imbue(std::locale(locale));
  }
  try {
    stream.exceptions(exceptions);
  } catch (const ios::failure &) { // NOLINT(bugprone-empty-catch): the program has had it before.
  }
}

/// Brings the descriptor to the position of the buffer, which is then empty.
bool settle(std::filebuf &buffer) {
  if (buffer.pubsync() != 0)
    return false;
  if (FileBuffer::modeOf(buffer) & ios::in)
    if (const std::streampos position = buffer.pubseekoff(0, ios::cur); position != -1)
      buffer.pubseekpos(position);
  return true;
}

// The position is the descriptor's, which the keeper saves.
void saveBuffer(std::filebuf &buffer, Writer &section) {
  section.number(buffer.is_open());
  if (!buffer.is_open())
    return;
  std::FILE *file = FileBuffer::fileOf(buffer);
  const std::optional<std::uint64_t> number = OpenFiles::instance().numberOf(file);
  if (!number || FileBuffer::hasPushBack(buffer))
    throw Refusal("a stream on " + files::nameOfDescriptor(fileno(file)) +
                  (number ? " holds a character from putback" : " is open"));
  if (!settle(buffer))
    files::refuseFile("write", files::nameOfDescriptor(fileno(file)));
  section.number(*number);
  section.number(FileBuffer::modeOf(buffer));
}

/// Its file may be wanted by another stream, to which the loop has moved it.
void closeKeepingFile(std::filebuf &buffer) {
  std::FILE *file = FileBuffer::fileOf(buffer);
  if (OpenFiles::instance().numberOf(file)) {
    std::FILE *spare = std::fopen("/dev/null", "r");
    if (!spare || dup2(fileno(file), fileno(spare)) < 0)
      files::refuseFile("open", files::nameOfDescriptor(fileno(file)));
    OpenFiles::instance().handOver(file, spare);
  }
  buffer.close();
}

void restoreBuffer(std::filebuf &buffer, Reader &section) {
  const bool isOpen = section.number() != 0;
  auto *const file = isOpen ? static_cast<std::FILE *>(fileWithNumber(section.number())) : nullptr;
  const auto mode = isOpen ? static_cast<ios::openmode>(section.numberBelow(1 << 16)) : ios::in;
  if (buffer.is_open()) {
    FileBuffer::discard(buffer);
    if (FileBuffer::fileOf(buffer) == file)
      return;
    closeKeepingFile(buffer);
  }
  if (!isOpen)
    return;
  // A buffer closes only a file that it has opened itself.
  const ios::openmode plain = mode & (ios::in | ios::out | ios::app | ios::trunc | ios::binary);
  if (!buffer.open("/dev/null", plain) ||
      dup2(fileno(file), fileno(FileBuffer::fileOf(buffer))) < 0)
    files::refuseFile("open", files::nameOfDescriptor(fileno(file)));
  // One of the set-up's belongs to another buffer, which will close it.
  if (OpenFiles::instance().handOver(file, FileBuffer::fileOf(buffer)))
    files::disconnect(file);
  else
    std::fclose(file);
}

void saveBuffer(std::stringbuf &buffer, Writer &section) {
  section.number(TextBuffer::modeOf(buffer));
  section.text(buffer.view());
  for (const ios::openmode side : {ios::in, ios::out})
    section.number(std::max<std::streamoff>(buffer.pubseekoff(0, ios::cur, side), 0));
}

void restoreBuffer(std::stringbuf &buffer, Reader &section) {
  TextBuffer::modeOf(buffer) = static_cast<ios::openmode>(section.numberBelow(1 << 16));
  const std::string text = section.text();
  buffer.str(text);
  for (const ios::openmode side : {ios::in, ios::out})
    buffer.pubseekpos(static_cast<std::streamoff>(section.numberBelow(text.size() + 1)), side);
}

template <class Visit>
void withClass(StreamKind kind, void *object, Visit visit) {
  switch (kind) {
  case StreamKind::ifstream:
    return visit(static_cast<std::ifstream *>(object));
  case StreamKind::ofstream:
    return visit(static_cast<std::ofstream *>(object));
  case StreamKind::fstream:
    return visit(static_cast<std::fstream *>(object));
  case StreamKind::istringstream:
    return visit(static_cast<std::istringstream *>(object));
  case StreamKind::ostringstream:
    return visit(static_cast<std::ostringstream *>(object));
  case StreamKind::stringstream:
    return visit(static_cast<std::stringstream *>(object));
  }
}

/// `ios::rdbuf` can give a stream another's buffer.
template <class Stream>
bool hasOwnBuffer(const Stream &stream) {
  return static_cast<const ios &>(stream).rdbuf() == stream.rdbuf();
}

} // namespace

void saveStream(StreamKind kind, void *object, Writer &section) {
  const files::OwnCalls own;
  withClass(kind, object, [&](auto *stream) {
    section.number(hasOwnBuffer(*stream));
    saveBuffer(*stream->rdbuf(), section);
    saveFormat(*stream, section);
  });
}

void restoreStream(StreamKind kind, void *object, bool isConstructed, Reader &section) {
  const files::OwnCalls own;
  withClass(kind, object, [&](auto *stream) {
    if (!isConstructed)
      std::construct_at(stream);
    if ((section.number() != 0) != hasOwnBuffer(*stream))
      throw Refusal("the loop has given a stream another buffer");
    restoreBuffer(*stream->rdbuf(), section);
    restoreFormat(*stream, section);
  });
}

namespace files {

void StandardStreams::enter() {
  std::ranges::transform(standardStreams(), buffersOfSetUp.begin(),
                         [](const ios *stream) { return stream->rdbuf(); });
}

void StandardStreams::settle(bool readsFile) {
  for (const ios *stream : standardStreams()) {
    auto *const file = dynamic_cast<std::filebuf *>(stream->rdbuf());
    if (stream != &std::cin && stream->rdbuf())
      stream->rdbuf()->pubsync();
    else if (file && (readsFile || FileBuffer::fileOf(*file) != stdin))
      checkpoint::settle(*file);
  }
}

void StandardStreams::save(Writer &section) const {
  constexpr std::array names = {"cin", "cout", "cerr", "clog"};
  for (std::size_t index = 0; index < names.size(); ++index) {
    const ios &stream = *standardStreams()[index];
    if (stream.rdbuf() != buffersOfSetUp[index])
      throw Refusal(std::string("the loop has given std::") + names[index] + " another buffer");
    saveFormat(stream, section);
  }
}

void StandardStreams::restore(Reader &section) {
  for (ios *stream : standardStreams())
    restoreFormat(*stream, section);
}

} // namespace files
} // namespace hpcm::checkpoint
