// The file is a list of fields, each after its length: the output folder, the version, the number
// of inputs, each input's path and fingerprint, then each entry's key, inputs and units. A checksum
// ends it. Only the build that wrote it reads it.

#include "ParseCache.h"

#include "hpcm/Dialect/Anchors.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace hpcm {
namespace {

constexpr StringRef generatedMark = "<generated>";
constexpr size_t checksumBytes = 16;

void putField(std::string &bytes, StringRef field) {
  bytes += std::to_string(field.size()) + ":";
  bytes += field;
}

StringRef takeField(StringRef &bytes) {
  size_t length = 0;
  if (bytes.consumeInteger(10, length) || !bytes.consume_front(":"))
    return bytes = "";
  StringRef field = bytes.take_front(length);
  bytes = bytes.substr(length);
  return field;
}

std::string sizeAndTime(const sys::fs::file_status &status) {
  return std::to_string(status.getSize()) + " " +
         std::to_string(status.getLastModificationTime().time_since_epoch().count());
}

} // namespace

ParseCache::ParseCache(const ParsedTree &tree, StringRef outputFolder, StringRef program,
                       std::string generatedFolder)
    : tree(tree), generatedFolder(std::move(generatedFolder)) {
  SmallString<128> folder, absolute(outputFolder);
  sys::fs::file_status status;
  if (outputFolder.empty() || !sys::path::cache_directory(folder) ||
      sys::fs::make_absolute(absolute) || sys::fs::status(program, status))
    return;
  sys::path::remove_dots(absolute, /*remove_dot_dot=*/true);
  output = absolute.str();
  file = (folder + "/hpc-migrate/units/" + hpc::checksumOf(output)).str();
  version = sizeAndTime(status) + "\n" + tree.sharedFacts();
  for (const char *variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    if (const char *value = std::getenv(variable))
      version += "\n" + std::string(variable) + value;
  // So removing the output is the way to start afresh.
  if (sys::fs::exists(output))
    load();
}

void ParseCache::load() {
  auto buffer = MemoryBuffer::getFile(file, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer || (*buffer)->getBufferSize() < checksumBytes)
    return;
  StringRef bytes = (*buffer)->getBuffer().drop_back(checksumBytes);
  size_t count = 0;
  if (!(*buffer)->getBuffer().ends_with(hpc::checksumOf(bytes)) || takeField(bytes) != output ||
      takeField(bytes) != version || !to_integer(takeField(bytes), count))
    return;
  std::vector<bool> isSame;
  while (inputs.size() < count) {
    StringRef path = takeField(bytes);
    inputsByPath[path] = inputs.size();
    inputs.push_back({path.str(), fingerprintOf(path)});
    isSame.push_back(inputs.back().fingerprint == takeField(bytes));
  }
  while (!bytes.empty()) {
    StringRef key = takeField(bytes), indices = takeField(bytes), units = takeField(bytes);
    Entry entry{std::vector<uint32_t>(indices.size() / sizeof(uint32_t)), units.str()};
    llvm::copy(indices, reinterpret_cast<char *>(entry.inputs.data()));
    if (all_of(entry.inputs, [&](uint32_t index) { return isSame[index]; }))
      entries[key] = std::move(entry);
  }
}

std::string ParseCache::withoutGeneratedFolder(StringRef path) const {
  return !generatedFolder.empty() && path.consume_front(generatedFolder)
             ? (generatedMark + path).str()
             : path.str();
}

std::string ParseCache::keyOf(const CompileCommand &command) const {
  std::string key = std::to_string(static_cast<int>(command.language));
  putField(key, command.file);
  putField(key, command.directory);
  for (const std::string &flag : command.flags)
    putField(key, withoutGeneratedFolder(flag));
  return key;
}

/// Times serve for the system's files. The tree's and the build's are often written anew unchanged.
std::string ParseCache::fingerprintOf(StringRef stored) const {
  bool isGenerated = stored.consume_front(generatedMark);
  std::string path = (isGenerated ? generatedFolder : "") + stored.str();
  bool isInTree = stored.consume_front(tree.files.root + "/");
  if (auto source = tree.sources.find(stored.str()); isInTree && source != tree.sources.end())
    return hpc::checksumOf(source->second);
  sys::fs::file_status status;
  if (sys::fs::status(path, status))
    return "none";
  if (!sys::fs::is_regular_file(status))
    return "other";
  if (isGenerated || isInTree)
    if (auto buffer = MemoryBuffer::getFile(path))
      return hpc::checksumOf((*buffer)->getBuffer());
  return sizeAndTime(status);
}

std::string ParseCache::keyOf(ArrayRef<CompileCommand> commands) const {
  std::string keys;
  for (const CompileCommand &command : commands)
    putField(keys, keyOf(command));
  return "bugs " + hpc::checksumOf(keys);
}

const std::string *ParseCache::find(const CompileCommand &command) { return use(keyOf(command)); }

const std::string *ParseCache::findBugs(ArrayRef<CompileCommand> commands) {
  return hasChanged ? nullptr : use(keyOf(commands));
}

void ParseCache::addBugs(ArrayRef<CompileCommand> commands, std::string bugs) {
  entries[keyOf(commands)] = {{}, std::move(bugs), true};
  hasChanged = true;
}

const std::string *ParseCache::use(StringRef key) {
  auto entry = entries.find(key);
  if (entry == entries.end())
    return nullptr;
  entry->second.isUsed = true;
  return &entry->second.units;
}

void ParseCache::add(const CompileCommand &command, ArrayRef<StringRef> pathsAskedFor,
                     std::string units) {
  Entry entry{{}, std::move(units), true};
  for (StringRef asked : file.empty() ? ArrayRef<StringRef>() : pathsAskedFor) {
    std::string path = withoutGeneratedFolder(asked);
    auto [known, isNew] = inputsByPath.try_emplace(path, inputs.size());
    if (isNew)
      inputs.push_back({path, fingerprintOf(path)});
    entry.inputs.push_back(known->second);
  }
  entries[keyOf(command)] = std::move(entry);
  hasChanged = true;
}

void ParseCache::save() {
  if (file.empty() || !hasChanged || sys::fs::create_directories(sys::path::parent_path(file)))
    return;
  removeOrphans();
  std::string bytes;
  for (const std::string &field : {output, version, std::to_string(inputs.size())})
    putField(bytes, field);
  for (const auto &[path, fingerprint] : inputs) {
    putField(bytes, path);
    putField(bytes, fingerprint);
  }
  for (const auto &[key, entry] : entries) {
    if (!entry.isUsed)
      continue;
    putField(bytes, key);
    putField(bytes, {reinterpret_cast<const char *>(entry.inputs.data()),
                     entry.inputs.size() * sizeof(uint32_t)});
    putField(bytes, entry.units);
  }
  // A torn file fails its checksum, and a full disk only costs the next run time.
  std::error_code error;
  sys::fs::remove(file, /*IgnoreNonExisting=*/true).clear();
  raw_fd_ostream stream(file, error);
  if (error)
    return;
  stream << bytes << hpc::checksumOf(bytes);
  stream.close();
  stream.clear_error();
}

/// Removes the files of output folders that are gone. A new one may still be on its way.
void ParseCache::removeOrphans() const {
  auto recently = std::chrono::system_clock::now() - std::chrono::hours(1);
  std::error_code error;
  for (sys::fs::directory_iterator item(sys::path::parent_path(file), error), end;
       !error && item != end; item.increment(error)) {
    auto status = item->status();
    if (!status || status->getLastModificationTime() > recently)
      continue;
    auto head =
        MemoryBuffer::getFileSlice(item->path(), std::min<uint64_t>(status->getSize(), 4200), 0);
    StringRef bytes = head ? (*head)->getBuffer() : "";
    if (!sys::fs::exists(takeField(bytes)))
      sys::fs::remove(item->path()).clear();
  }
}

} // namespace hpcm
