#include "launcher/link/incoming_file.h"

#include "checkpoint/format/disk_file.h"

#include <array>
#include <fcntl.h>
#include <sys/stat.h>

namespace hpcm::launcher {

namespace fs = std::filesystem;

IncomingFile::IncomingFile(const fs::path &folder, FileHeader given)
    : header(std::move(given)), path(folder / header.name) {
  const fs::path name = header.name;
  bool staysInside = name.is_relative() && name.has_filename();
  fs::path reached = folder;
  for (const fs::path &step : name) {
    std::error_code absent;
    if (reached != folder && staysInside)
      mkdir(reached.c_str(), 0777);
    reached /= step;
    staysInside = staysInside && step != ".." && !fs::is_symlink(reached, absent);
  }
  if (!staysInside)
    throw std::runtime_error("the file '" + header.name + "' would lie outside its folder");
  if (header.kind == FileHeader::Kind::Folder) {
    check(mkdir(path.c_str(), header.mode | S_IRWXU) == 0 || errno == EEXIST);
  } else if (header.kind == FileHeader::Kind::Link) {
    check(symlink(header.target.c_str(), path.c_str()) == 0);
  } else {
    unlink(path.c_str());
    file = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    check(static_cast<bool>(file));
  }
}

IncomingFile::~IncomingFile() {
  if (file)
    unlink(path.c_str());
}

void IncomingFile::check(bool hasWorked) {
  if (!hasWorked && failure.empty())
    failure = std::strerror(errno);
}

void IncomingFile::append(std::string_view bytes) {
  while (!bytes.empty() && failure.empty()) {
    const ssize_t length = write(file.get(), bytes.data(), bytes.size());
    check(length >= 0 || errno == EINTR);
    bytes.remove_prefix(std::max<ssize_t>(length, 0));
  }
}

std::string IncomingFile::finish(const std::string &senderFailure, bool isDurable) {
  if (file) {
    constexpr std::int64_t second = 1'000'000'000;
    const timespec modified{header.modified / second, header.modified % second};
    fchmod(file.get(), header.mode & ACCESSPERMS);
    futimens(file.get(), std::array{modified, modified}.data());
    check(!isDurable || fsync(file.get()) == 0);
  }
  file.close();
  return senderFailure.empty() ? failure : senderFailure;
}

std::uint64_t fingerprintOf(const std::string &path) {
  constexpr std::uint64_t pieceSize = 1 << 20;
  try {
    const checkpoint::DiskFile file(path, O_RDONLY);
    const std::uint64_t size = file.size();
    std::uint64_t fingerprint = size;
    std::string piece;
    for (std::uint64_t done = 0; done < size; done += piece.size()) {
      piece.resize(std::min(size - done, pieceSize));
      file.read(done, piece.data(), piece.size());
      fingerprint = 31 * fingerprint + checkpoint::checksumOf(piece);
    }
    return fingerprint;
  } catch (const checkpoint::Refusal &) {
    return 0;
  }
}

} // namespace hpcm::launcher
