#include "launcher/agent/workplace.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

namespace hpcm::launcher {
namespace {

namespace fs = std::filesystem;
using Purpose = FileHeader::Purpose;

constexpr std::array folderNames = {"bin", "lib", "work", "checkpoints", "records"};

void closeAllButInput() {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const fs::path &entry : fs::directory_iterator("/proc/self/fd", ignored))
    numbers.push_back(std::stoi(entry.filename()));
  for (const int number : numbers)
    if (number != STDIN_FILENO)
      close(number);
}

/// A rank may have made a folder that its owner cannot read or empty.
void unlock(const fs::path &folder, const struct stat &status) {
  if ((status.st_mode & S_IRWXU) != S_IRWXU)
    chmod(folder.c_str(), status.st_mode | S_IRWXU);
}

/// Returns whether it is gone.
bool removeTree(const fs::path &top, const std::function<void()> &pulse = [] {}) {
  pulse();
  std::error_code error;
  if (struct stat status{}; lstat(top.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    unlock(top, status);
    for (fs::directory_iterator each(top, error), end; !error && each != end; each.increment(error))
      removeTree(*each, pulse);
  }
  return std::remove(top.c_str()) == 0 || errno == ENOENT;
}

std::int64_t inNanoseconds(const timespec &time) {
  return static_cast<std::int64_t>(time.tv_sec * 1'000'000'000ULL + time.tv_nsec);
}

/// Takes a file or a folder out of `room`, if it fits and is all on that device.
bool fits(const fs::path &top, dev_t device, std::int64_t &room) {
  // With this much for each, their number is bounded too.
  constexpr std::int64_t overhead = 16 << 10, mostOfOne = 16 << 20;
  std::int64_t size = 0;
  const auto add = [&](const fs::path &file) {
    struct stat status{};
    const bool isThere = lstat(file.c_str(), &status) == 0;
    size += status.st_size + overhead;
    // On an overlay file system, files have the devices of their layers.
    return isThere && size <= std::min(room, mostOfOne) &&
           (S_ISREG(status.st_mode) || (S_ISDIR(status.st_mode) && status.st_dev == device));
  };
  std::error_code error;
  if (!add(top))
    return false;
  if (fs::is_directory(top, error))
    for (fs::recursive_directory_iterator each(top, error), end; !error && each != end;
         each.increment(error))
      if (!add(*each))
        return false;
  room -= size;
  return !error;
}

[[noreturn]] void sweepUpAfter(int lifeline, const fs::path &root) {
  setsid();
  prctl(PR_SET_NAME, "hpcm-janitor");
  dup2(lifeline, STDIN_FILENO);
  closeAllButInput();
  char nothing = 0;
  while (read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR)
    continue;
  // A rank that is being killed may add a last file.
  for (int tries = 0; tries < 5 && !removeTree(root); ++tries)
    usleep(100'000);
  _exit(0);
}

} // namespace

void Workplace::make() {
  std::string name = parent + "/hpcm-agent-XXXXXX";
  std::array<int, 2> ends{};
  if (!mkdtemp(name.data()) || pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::runtime_error("cannot make a folder in '" + parent + "': " + std::strerror(errno));
  root = fs::canonical(name);
  const Descriptor reading(ends[0]);
  lifeline = Descriptor(ends[1]);
  janitor = fork();
  if (janitor == 0)
    sweepUpAfter(reading.get(), root);
}

Workplace::~Workplace() {
  if (!root.empty())
    removeTree(root);
  lifeline.close();
  if (janitor > 0)
    waitpid(janitor, nullptr, 0);
}

fs::path Workplace::folderFor(Purpose purpose) {
  if (root.empty())
    make();
  fs::path folder = root / folderNames.at(static_cast<std::size_t>(purpose));
  fs::create_directory(folder);
  return folder;
}

void Workplace::clear() {
  links.clear();
  if (!root.empty())
    for (const Purpose purpose : {Purpose::Work, Purpose::Part, Purpose::Record})
      if (const fs::path folder = folderFor(purpose); !removeTree(folder, pulse))
        throw fs::filesystem_error("cannot remove", folder, {errno, std::generic_category()});
}

void Workplace::show(const fs::path &own) {
  const fs::path work = folderFor(Purpose::Work);
  std::int64_t room = 128 << 20;
  struct stat status{};
  stat(own.c_str(), &status);
  std::error_code error;
  for (const fs::path &file : fs::directory_iterator(own, error)) {
    pulse();
    const fs::path name = file.filename();
    if (name.native().starts_with(".hpcm-") || fs::exists(work / name) ||
        (root / "").native().starts_with((file / "").native()))
      continue;
    if (fits(file, status.st_dev, room)) {
      fs::copy(file, work / name, fs::copy_options::recursive, error);
      if (!error)
        continue;
      fs::remove_all(work / name);
    }
    fs::create_symlink(file, work / name);
    links.insert(name);
  }
}

std::map<std::string, Workplace::Stamp> Workplace::stamps() {
  const fs::path work = folderFor(Purpose::Work);
  std::map<std::string, Stamp> found;
  for (const fs::path &file : fs::recursive_directory_iterator(work)) {
    pulse();
    const std::string name = file.lexically_relative(work);
    struct stat status{};
    if ((links.contains(name) ? stat : lstat)(file.c_str(), &status) != 0)
      continue;
    if (S_ISDIR(status.st_mode)) {
      found[name] = {};
      if (!links.contains(name))
        unlock(file, status);
    } else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
      found[name] = {static_cast<std::int64_t>(status.st_ino), status.st_size,
                     inNanoseconds(status.st_mtim), inNanoseconds(status.st_ctim)};
    }
  }
  return found;
}

void Workplace::noteInputs() { inputs = stamps(); }

void Workplace::sendResults(Connection &link) {
  const fs::path work = folderFor(Purpose::Work);
  for (const auto &[name, stamp] : stamps())
    if (const auto input = inputs.find(name); input == inputs.end() || input->second != stamp)
      link.sendFile({Purpose::Work, name}, work / name, links.contains(name));
}

} // namespace hpcm::launcher
