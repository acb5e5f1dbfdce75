#include "launcher/restart/store.h"

#include "checkpoint/format/encoding.h"
#include "checkpoint/format/layout.h"
#include "launcher/options.h"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace hpcm::launcher {
namespace {

namespace fs = std::filesystem;
using namespace checkpoint;

constexpr const char *identityName = "hpcm-job";
/// The identity takes this name when the job has finished, until all else has been removed.
constexpr const char *finishedName = "hpcm-finished";
constexpr const char *damagedPrefix = "hpcm-damaged-";
/// A checkpoint takes this name before it is removed, so that half of one is never found.
constexpr const char *stalePrefix = "hpcm-stale-";

std::string makeRoot(const std::string &given) {
  std::error_code error;
  fs::create_directories(given, error);
  const fs::path root = error ? fs::path() : fs::canonical(given, error);
  if (error)
    throw LaunchError("cannot keep checkpoints in '" + given + "': " + error.message(), 1);
  return root;
}

void removeAll(const std::string &path) {
  // What is left is tried again later.
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

void check(int result) {
  if (result != 0)
    throw Refusal(std::strerror(errno));
}

void makeFolder(const std::string &path) {
  if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST)
    check(-1);
}

std::string describe(const std::vector<std::string> &arguments) {
  std::string text;
  for (const std::string &argument : arguments)
    text += (text.empty() ? "'" : " '") + argument + "'";
  return text.empty() ? "none" : text;
}

template <class Action>
auto reading(const std::string &name, Action action) {
  try {
    return action();
  } catch (const NewerFormat &) {
    throw;
  } catch (const Refusal &reason) {
    throw Refusal(name + ": " + reason.what());
  }
}

} // namespace

Store::Store(const std::string &given, int ranks)
    : given(given), root(makeRoot(given)), lock(root), ranks(ranks) {
  if (access(pathOf(finishedName).c_str(), F_OK) == 0)
    removeContents();
  try {
    owner = Identity::decode(readWhole(pathOf(identityName)));
  } catch (const Refusal &) {
    // Each manifest has a copy.
    owner.reset();
  }
  // Ranks may use it before they have been admitted.
  mkdir(pathOf(journalName).c_str(), 0777);
}

int Store::ranksIn(const std::string &folder) {
  std::error_code error;
  if (fs::exists(fs::path(folder) / finishedName, error))
    return 0;
  for (const fs::path &entry : fs::directory_iterator(folder, error)) {
    try {
      if (entry.filename().native().starts_with(checkpointPrefix))
        return static_cast<int>(Manifest::decode(readWhole(entry / manifestName)).parts.size());
    } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): `findLastGood` reports it.
    }
  }
  return 0;
}

std::vector<std::uint64_t> Store::numbersAfter(std::string_view prefix) const {
  std::vector<std::uint64_t> numbers;
  std::error_code error;
  for (const fs::directory_entry &entry : fs::directory_iterator(root, error)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    if (name.starts_with(prefix))
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    if (number != 0 && name.substr(prefix.size()) == std::to_string(number))
      numbers.push_back(number);
  }
  std::ranges::sort(numbers, std::greater());
  return numbers;
}

std::vector<std::string> Store::findLastGood() {
  std::vector<std::string> complaints;
  good.reset();
  damaged.clear();
  for (const std::uint64_t number : numbersAfter(checkpointPrefix)) {
    lastNumber = std::max(lastNumber, number);
    try {
      good = verify(number);
      break;
    } catch (const NewerFormat &reason) {
      throw LaunchError(refusal(reason.what()), 1);
    } catch (const Refusal &reason) {
      damaged.push_back(number);
      complaints.push_back(numberedFolder(given, checkpointPrefix, number) + " is damaged (" +
                           reason.what() + ")");
    }
  }
  return complaints;
}

Store::Checkpoint Store::verify(std::uint64_t number) {
  const std::string folder = numberedFolder(root, checkpointPrefix, number) + "/";
  Manifest manifest =
      reading(manifestName, [&] { return Manifest::decode(readWhole(folder + manifestName)); });
  owner = manifest.identity;
  if (std::ssize(manifest.parts) != ranks)
    throw LaunchError(refusal("it has " + std::to_string(manifest.parts.size()) +
                              " ranks, and this job has " + std::to_string(ranks)),
                      1);
  for (int rank = 0; rank < ranks; ++rank)
    reading(partName(rank),
            [&] { verifyPart(folder + partName(rank), manifest.parts[rank].summary); });
  return {number, std::move(manifest)};
}

std::string Store::refusal(const std::string &reason) const {
  return "cannot resume the checkpoint in '" + given + "': " + reason +
         "; to start afresh, remove that folder or name another";
}

std::string Store::objectionTo(const Identity &job) const {
  if (!owner || !hasCheckpoints())
    return "";
  if (owner->commands.size() != job.commands.size())
    return refusal("it has another number of ranks");
  for (int rank = 0; rank < ranks; ++rank) {
    const Command &saved = owner->commands[rank], &now = job.commands[rank];
    if (saved.fingerprint != now.fingerprint)
      return refusal("it is of another program (fingerprint " + saved.fingerprint +
                     ", and this one has " + now.fingerprint + ")");
    if (saved.arguments != now.arguments)
      return refusal("it was made with other arguments (" + describe(saved.arguments) +
                     ", and this job has " + describe(now.arguments) + ")");
  }
  return "";
}

bool Store::admit(const Identity &job) {
  const bool wasOwner = owner && owner->commands == job.commands;
  // Without a checkpoint, another job has left nothing that is worth keeping.
  if (owner && !wasOwner) {
    removeContents();
    makeFolder(pathOf(journalName));
  }
  // This run takes the program's files back to before these, so they must never be resumed.
  removeNumbered(damagedPrefix);
  for (const std::uint64_t number : std::exchange(damaged, {}))
    check(std::rename(numberedFolder(root, checkpointPrefix, number).c_str(),
                      numberedFolder(root, damagedPrefix, number).c_str()));
  dropAttempts();
  owner = job;
  if (!wasOwner) {
    makeFolder(pathOf(journalName));
    writeWhole(pathOf(identityName), job.encode());
    syncFolder(root);
  }
  return wasOwner;
}

std::int32_t Store::beginAttempt() {
  if (isShortOfRoom)
    removeOlder();
  lastAttempt = lastAttempt % INT32_MAX + 1;
  makeFolder(numberedFolder(root, partialPrefix, lastAttempt));
  return lastAttempt;
}

void Store::dropAttempts() const { removeNumbered(partialPrefix); }

bool Store::economize() {
  return !std::exchange(isShortOfRoom, true) && numbersAfter(checkpointPrefix).size() > 1;
}

void Store::commit(std::int32_t attempt, Manifest manifest) {
  manifest.identity = owner.value();
  const std::string partial = numberedFolder(root, partialPrefix, attempt);
  writeWhole(partial + "/" + manifestName, manifest.encode());
  syncFolder(partial);
  const std::uint64_t number = ++lastNumber;
  check(std::rename(partial.c_str(), numberedFolder(root, checkpointPrefix, number).c_str()));
  syncFolder(root);
  // The one before stays, in case this one is damaged later.
  removeOlder(number);
  good = {number, std::move(manifest)};
  dropAttempts();
}

void Store::removeOlder(std::uint64_t kept) const {
  for (const std::uint64_t number : numbersAfter(checkpointPrefix))
    if (number != kept && (!good || number != good->number))
      std::rename(numberedFolder(root, checkpointPrefix, number).c_str(),
                  numberedFolder(root, stalePrefix, number).c_str());
  removeNumbered(stalePrefix);
  removeNumbered(damagedPrefix);
}

void Store::removeNumbered(const char *prefix) const {
  for (const std::uint64_t number : numbersAfter(prefix))
    removeAll(numberedFolder(root, prefix, number));
}

void Store::clear() const {
  std::rename(pathOf(identityName).c_str(), pathOf(finishedName).c_str());
  removeNumbered(leasePrefix);
  removeContents();
  lock.remove();
}

void Store::removeContents() const {
  for (const char *prefix : {checkpointPrefix, stalePrefix, damagedPrefix, partialPrefix})
    removeNumbered(prefix);
  for (const char *name :
       {journalName, outputRecordName, inputRecordName, inputMarkName, identityName, finishedName})
    removeAll(pathOf(name));
}

} // namespace hpcm::launcher
