#include "checkpoint/files/shared_log.h"

#include "checkpoint/files/paths.h"
#include "checkpoint/format/encoding.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hpcm::checkpoint::files {
namespace {

constexpr std::string_view magic = "HPCMJRNL";
/// A disk writes this much whole or not at all.
constexpr std::size_t firstRecord = 512;
constexpr std::size_t longestRemark = 400, lengthSize = 4;

int setLock(int descriptor, short type) {
  struct flock whole = {};
  whole.l_type = type;
  int result = 0;
  while ((result = fcntl(descriptor, F_SETLKW, &whole)) != 0 && errno == EINTR) {
  }
  return result;
}

/// Takes a record from the front of `rest`, if a sound one is there.
std::optional<std::string_view> takeRecord(std::string_view &rest) {
  if (rest.size() < lengthSize + checksumSize)
    return std::nullopt;
  const std::size_t end = lengthSize + StringReader(rest).fixed(lengthSize);
  if (end > rest.size() - checksumSize ||
      StringReader(rest.substr(end)).fixed() != checksumOf(rest.substr(0, end)))
    return std::nullopt;
  const std::string_view record = rest.substr(lengthSize, end - lengthSize);
  rest.remove_prefix(end + checksumSize);
  return record;
}

} // namespace

SharedLog::SharedLog(std::string name)
    : path(std::move(name)), file(path, O_RDWR | O_CREAT),
      lockable(open(path.c_str(), O_RDWR | O_CLOEXEC)), seen(firstRecord) {
  if (lockable < 0)
    refuseFile("open", path);
  lockable = moveOutOfTheWay(lockable);
}

SharedLog::~SharedLog() { close(lockable); }

bool SharedLog::isRemoved() const {
  struct stat facts = {};
  return fstat(lockable, &facts) != 0 || facts.st_nlink == 0;
}

void SharedLog::lock() {
  if (setLock(lockable, F_WRLCK) != 0)
    refuseFile("lock", path);
}

void SharedLog::unlock() noexcept { setLock(lockable, F_UNLCK); }

SharedLog::Header SharedLog::readHeader() const {
  if (file.size() == 0)
    return {firstRecord, ""};
  try {
    std::string bytes(firstRecord, '\0');
    file.read(0, bytes.data(), bytes.size());
    StringReader body(unseal(magic, bytes));
    return {body.fixed(), body.text()};
  } catch (const Refusal &reason) {
    throw Refusal("cannot read " + path + ": " + reason.what());
  }
}

void SharedLog::writeHeader(const Header &header) {
  StringWriter body;
  body.fixed(header.durable);
  body.text(header.remark);
  body.written.resize(firstRecord - headerSize - checksumSize);
  file.write(0, seal(magic, body.written).data(), firstRecord);
}

void SharedLog::cutAt(std::uint64_t size) {
  if (ftruncate(lockable, static_cast<off_t>(size)) != 0)
    refuseFile("shorten", path);
}

void SharedLog::readNews(const std::function<void(std::string_view)> &visit) {
  const std::uint64_t size = file.size();
  if (size == seen && seen != firstRecord)
    return;
  const std::uint64_t durable = readHeader().durable;
  std::string news(size > seen ? size - seen : 0, '\0');
  file.read(seen, news.data(), news.size());
  std::string_view rest = news;
  while (const std::optional<std::string_view> record = takeRecord(rest)) {
    visit(*record);
    seen = size - rest.size();
  }
  if (seen < durable)
    throw Refusal(path + " is damaged");
  if (!rest.empty())
    cutAt(seen);
}

void SharedLog::append(std::string_view record) {
  if (seen == firstRecord)
    writeHeader(readHeader());
  StringWriter frame;
  frame.fixed(record.size(), lengthSize);
  frame.written += record;
  frame.fixed(checksumOf(frame.written));
  file.write(seen, frame.written.data(), frame.written.size());
  seen += frame.written.size();
}

void SharedLog::makeDurable() {
  file.sync();
  if (!isNameDurable) {
    syncFolder(parentOf(path));
    syncFolder(parentOf(parentOf(path)));
    isNameDurable = true;
  }
  writeHeader({seen, remark()});
}

void SharedLog::clear() {
  cutAt(0);
  seen = firstRecord;
}

void SharedLog::setRemark(std::string_view text) {
  writeHeader({readHeader().durable, std::string(text.substr(0, longestRemark))});
  file.sync();
}

} // namespace hpcm::checkpoint::files
