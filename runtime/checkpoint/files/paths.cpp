#include "checkpoint/files/paths.h"

#include "checkpoint/folder.h"

#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <span>

namespace hpcm::checkpoint::files {
namespace {

namespace fs = std::filesystem;

// libhpcm_ucx is missing, since the files that it opens are those of MPI-IO.
bool isOfRuntime(std::string_view library) {
  constexpr std::array prefixes = {"libhpcm_c", "libhpcm_hip", "libucp.", "libucs.",    "libuct",
                                   "libucm",    "libgomp.",    "libomp.", "libcuda",    "libnv",
                                   "libhsa",    "libamd",      "libLLVM", "libibverbs."};
  library.remove_prefix(library.rfind('/') + 1);
  return std::ranges::any_of(prefixes, [&](const char *each) { return library.starts_with(each); });
}

} // namespace

// The checkpoint folder may hold the program's files too, but all of ours start alike.
bool isOfCheckpoints(const std::string &path) {
  static const std::string &prefix = *[] {
    std::error_code ignored;
    return new std::string(fs::weakly_canonical(parentOf(journalFolder()), ignored) / "hpcm-");
  }();
  return path.starts_with(prefix);
}

bool isProgramCode(const void *address) {
  const auto holdsIt = [](dl_phdr_info *object, std::size_t, void *sought) {
    for (const auto &segment : std::span(object->dlpi_phdr, object->dlpi_phnum))
      if (segment.p_type == PT_LOAD &&
          reinterpret_cast<std::uintptr_t>(sought) - (object->dlpi_addr + segment.p_vaddr) <
              segment.p_memsz)
        return isOfRuntime(object->dlpi_name) ? -1 : 1;
    return 0;
  };
  return dl_iterate_phdr(holdsIt, const_cast<void *>(address)) >= 0;
}

bool isOfSystem(std::string_view path) {
  return path.starts_with("/proc/") || path.starts_with("/sys/");
}

std::optional<std::string> fullName(int folder, const char *path, bool follows) {
  constexpr int mostLinks = 40;
  std::error_code error;
  fs::path name = path;
  if (name.is_relative())
    name =
        (folder == AT_FDCWD ? fs::current_path(error) : fs::path(nameOfDescriptor(folder))) / name;
  for (int links = 0; links < mostLinks && !error && name.is_absolute(); ++links) {
    if (!name.has_filename())
      name = name.parent_path();
    name = (fs::weakly_canonical(name.parent_path(), error) / name.filename()).lexically_normal();
    if (!name.has_filename())
      name = name.parent_path();
    if (error || isOfSystem(name.native()) || isOfCheckpoints(name))
      break;
    if (std::error_code absent; !follows || !fs::is_symlink(name, absent))
      return name;
    name = name.parent_path() / fs::read_symlink(name, error);
  }
  return std::nullopt;
}

std::string nameOfDescriptor(int descriptor) {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

std::string parentOf(const std::string &path) { return fs::path(path).parent_path(); }

void refuseFile(const char *action, const std::string &path) {
  const char *reason = std::strerror(errno);
  throw Refusal(std::string("cannot ") + action + " " + path + ": " + reason);
}

} // namespace hpcm::checkpoint::files
