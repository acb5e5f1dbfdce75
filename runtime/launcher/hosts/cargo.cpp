#include "launcher/hosts/cargo.h"

#include "launcher/link/incoming_file.h"

#include <algorithm>
#include <array>
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sstream>
#include <sys/auxv.h>
#include <sys/wait.h>

namespace hpcm::launcher {
namespace {

namespace fs = std::filesystem;
using Purpose = FileHeader::Purpose;

fs::path workingFolder(const Options &options) {
  std::error_code error;
  fs::path folder = fs::canonical(options.folder.empty() ? "." : options.folder, error);
  if (error)
    throw LaunchError("cannot enter '" + options.folder + "': " + error.message());
  return folder;
}

/// Each host has its own, to fit its kernel and its drivers.
bool isOfSystem(const fs::path &file) {
  constexpr std::array folders = {"/bin/",           "/sbin/",     "/lib",
                                  "/usr/bin/",       "/usr/sbin/", "/usr/lib",
                                  "/usr/local/cuda", "/opt/rocm"};
  return !file.filename().native().starts_with("libhpcm") &&
         std::ranges::any_of(folders,
                             [&](const char *each) { return file.native().starts_with(each); });
}

bool isExecutable(const fs::path &file) {
  std::error_code absent;
  return fs::is_regular_file(file, absent) && access(file.c_str(), X_OK) == 0;
}

/// What the dynamic linker would load, as `ldd` prints it. Nothing of the program is run.
std::string listLibraries(std::string executable) {
  Dl_info linker{};
  std::array<int, 2> ends{};
  if (dladdr(reinterpret_cast<void *>(getauxval(AT_BASE)), &linker) == 0 ||
      pipe2(ends.data(), O_CLOEXEC) != 0)
    return "";
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writing.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::string name = linker.dli_fname, option = "--list";
  const std::array<char *, 4> words{name.data(), option.data(), executable.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, name.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  writing.close();
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t length = 0; (length = read(reading.get(), chunk.data(), chunk.size())) > 0;)
    text.append(chunk.data(), length);
  if (error == 0)
    waitpid(child, nullptr, 0);
  return text;
}

} // namespace

Cargo::Cargo(const Options &options) : folder(workingFolder(options)), words(options.command) {
  findProgram();
  for (const std::string &file : options.files)
    addInput(file, options.checkpointFolder);
}

void Cargo::findProgram() {
  const bool isPath = words[0].find('/') != std::string::npos;
  const char *search = std::getenv("PATH");
  std::istringstream places(isPath || !search ? "." : std::string(search) + ":.");
  for (std::string place; std::getline(places, place, ':');) {
    const fs::path file = (folder / place / words[0]).lexically_normal();
    if (!isExecutable(file))
      continue;
    if (!isOfSystem(file))
      program = file;
    addLibrariesOf(file);
    return;
  }
  // Any other may be on the hosts.
  if (isPath && !words[0].starts_with('/')) {
    const int error = access((folder / words[0]).c_str(), F_OK) == 0 ? EACCES : errno;
    throw LaunchError("cannot run '" + words[0] + "': " + std::strerror(error),
                      error == ENOENT ? 127 : 126);
  }
}

void Cargo::addInput(const std::string &given, const fs::path &checkpoints) {
  fs::path path = (folder / given).lexically_normal();
  if (!path.has_filename())
    path = path.parent_path();
  if (given.empty() || access(path.c_str(), R_OK) != 0)
    throw LaunchError("cannot ship '" + given +
                      "': " + std::strerror(given.empty() ? ENOENT : errno));
  fs::path name = path.lexically_relative(folder);
  if (*name.begin() == "..")
    name = renamed[given] = path.filename();
  const auto add = [&](const fs::path &as, const fs::path &file) {
    if (!fs::is_regular_file(file) && !fs::is_directory(file))
      throw LaunchError("cannot ship '" + file.string() + "': it is not a file or a folder");
    if (as != "." && inputs.try_emplace(as, file).first->second != file)
      throw LaunchError("cannot ship two files as '" + as.string() + "'");
    // The program may be a script that runs this one.
    if (isExecutable(file))
      addLibrariesOf(file);
  };
  isWholeFolderInput = isWholeFolderInput || name == ".";
  add(name, path);
  if (!fs::is_directory(path))
    return;
  for (fs::recursive_directory_iterator each(path, fs::directory_options::follow_directory_symlink),
       end;
       each != end; ++each) {
    if (std::error_code absent; fs::equivalent(*each, checkpoints, absent))
      each.disable_recursion_pending();
    else
      add((name / each->path().lexically_relative(path)).lexically_normal(), *each);
  }
}

void Cargo::addLibrariesOf(const fs::path &executable) {
  std::istringstream lines(listLibraries(executable));
  for (std::string line; std::getline(lines >> std::ws, line);) {
    const std::size_t arrow = line.find(" => /"), end = line.rfind(" (0x");
    if (arrow == std::string::npos || end == std::string::npos)
      continue;
    const fs::path file = line.substr(arrow + 4, end - arrow - 4);
    if (isOfSystem(file))
      continue;
    libraries[file.filename()] = file;
    // A device's library opens this one when it first packs a message.
    if (const fs::path kernels = file.parent_path() / (file.stem().string() + "_messages.so");
        fs::exists(kernels))
      libraries[kernels.filename()] = kernels;
  }
}

std::vector<ProgramFile> Cargo::programFiles() const {
  std::vector<ProgramFile> files;
  if (!program.empty())
    files.push_back({program, fingerprintOf(program)});
  for (const auto &[name, file] : libraries)
    files.push_back({file, fingerprintOf(file)});
  return files;
}

bool Cargo::isInput(const std::string &name) const {
  for (fs::path each = name; !each.empty(); each = each.parent_path())
    if (inputs.contains(each))
      return true;
  return isWholeFolderInput;
}

void Cargo::sendProgram(Connection &link) const {
  if (!program.empty())
    link.sendFile({Purpose::Program, program.filename()}, program);
  for (const auto &[name, file] : libraries)
    link.sendFile({Purpose::Library, name}, file);
}

void Cargo::sendInputs(Connection &link) const {
  for (const auto &[name, file] : inputs)
    link.sendFile({Purpose::Work, name}, file);
}

void Cargo::command(Orders &orders, bool isProgramShipped) const {
  orders.command = words;
  for (std::string &word : orders.command)
    if (const auto name = renamed.find(word); name != renamed.end())
      word = name->second;
  if (!program.empty())
    orders.command[0] = program;
  if (isProgramShipped)
    orders.shippedProgram = program.filename();
  else if (const char *path = std::getenv("LD_LIBRARY_PATH"); path && !libraries.empty())
    orders.libraryPath = path;
}

} // namespace hpcm::launcher
