#include "checkpoint/files/open_files.h"

#include "checkpoint/files/paths.h"
#include "checkpoint/part.h"

#include <algorithm>
#include <filesystem>

namespace hpcm::checkpoint::files {

// Never destroyed, since programs close files from the destructors of their own globals.
OpenFiles &OpenFiles::instance() {
  static OpenFiles &files = *new OpenFiles;
  return files;
}

OpenFiles::OpenFiles() {
  for (std::FILE *file : {stdin, stdout, stderr})
    addStream(file, false);
}

void OpenFiles::addDescriptor(int descriptor) {
  struct stat facts = {};
  if (fstat(descriptor, &facts) != 0)
    return;
  const std::scoped_lock lock(mutex);
  identities.emplace(facts.st_dev, facts.st_ino);
}

std::vector<int> OpenFiles::descriptors() {
  const std::scoped_lock lock(mutex);
  std::vector<int> found;
  if (identities.empty())
    return found;
  std::set<Identity> stillOpen;
  std::error_code error;
  for (const auto &entry : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    const int descriptor = std::stoi(entry.path().filename());
    struct stat facts = {};
    if (fstat(descriptor, &facts) != 0 || !identities.contains({facts.st_dev, facts.st_ino}))
      continue;
    // One of our files may have been given the inode of one that the program has removed.
    if (const std::string name = nameOfDescriptor(descriptor);
        isOfCheckpoints(name) && !parentOf(name).ends_with("/scratch"))
      continue;
    // The runtime and the launcher open devices too, such as /dev/null.
    const auto isOnIt = [&](const auto &each) { return fileno(each.second.file) == descriptor; };
    if (!S_ISREG(facts.st_mode) && descriptor < firstPlainDescriptor &&
        (descriptor <= 2 || std::ranges::none_of(byAddress, isOnIt)))
      continue;
    found.push_back(descriptor);
    stillOpen.emplace(facts.st_dev, facts.st_ino);
  }
  if (error)
    throw Refusal("cannot list the open files in /proc/self/fd: " + error.message());
  identities = std::move(stillOpen);
  std::ranges::sort(found);
  return found;
}

void OpenFiles::addStream(std::FILE *file, bool isOnPlain) {
  const std::scoped_lock lock(mutex);
  if (!byAddress.contains(file))
    byAddress[file] = {file, numbers++, std::nullopt, isOnPlain};
}

void OpenFiles::removeStream(std::FILE *file) {
  const std::scoped_lock lock(mutex);
  byAddress.erase(file);
}

std::vector<OpenFiles::Stream> OpenFiles::streams() {
  const std::scoped_lock lock(mutex);
  std::vector<Stream> all;
  all.reserve(byAddress.size());
  for (const auto &[address, stream] : byAddress)
    all.push_back(stream);
  std::ranges::sort(all, {}, &Stream::number);
  return all;
}

std::optional<std::uint64_t> OpenFiles::numberOf(const void *file) {
  const std::scoped_lock lock(mutex);
  const auto found = byAddress.find(file);
  return found == byAddress.end() ? std::nullopt : std::optional(found->second.number);
}

std::FILE *OpenFiles::streamWith(std::uint64_t number) {
  const std::scoped_lock lock(mutex);
  for (const auto &[address, stream] : byAddress)
    if (stream.number == number)
      return stream.file;
  return nullptr;
}

void OpenFiles::endSetUp() {
  std::vector<Stream> all = streams();
  for (std::size_t place = 0; place < all.size(); ++place)
    all[place].placeInSetUp = place;
  replaceStreams(all, nextNumber());
}

std::uint64_t OpenFiles::nextNumber() {
  const std::scoped_lock lock(mutex);
  return numbers;
}

void OpenFiles::replaceStreams(const std::vector<Stream> &all, std::uint64_t nextNumber) {
  const std::scoped_lock lock(mutex);
  byAddress.clear();
  for (const Stream &stream : all)
    byAddress[stream.file] = stream;
  numbers = nextNumber;
}

bool OpenFiles::handOver(std::FILE *from, std::FILE *to) {
  const std::scoped_lock lock(mutex);
  Stream stream = byAddress.at(from);
  byAddress.erase(from);
  stream.file = to;
  byAddress[to] = stream;
  return stream.placeInSetUp.has_value();
}

} // namespace hpcm::checkpoint::files
