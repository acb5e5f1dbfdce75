#include "launcher/engines/ray/uploaded_folder.h"

#include <cstdio>
#include <filesystem>

namespace hpcm::launcher {
namespace {

namespace fs = std::filesystem;

/// Empty unless the path leads into the cache, which Ray shows by nothing but its name.
fs::path placeInCache(const fs::path &given) {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::current_path(error) / given, error);
  return path.native().find("/working_dir_files/") == std::string::npos ? fs::path() : path;
}

void warnIfInCache(const std::string &folder, const char *contents, const char *remedy) {
  if (const fs::path place = placeInCache(folder); !place.empty())
    std::fprintf(stderr,
                 "hpcm-run: warning: %s may be lost in %s: Ray shares its copy of a working_dir "
                 "among jobs, and deletes it later; give %s\n",
                 contents, place.c_str(), remedy);
}

} // namespace

void warnOfUploadedFolders(const Options &options) {
  warnIfInCache(options.folder.empty() ? "." : options.folder, "the files that the program writes",
                "--wdir a folder that lasts");
  if (const std::string &folder = options.checkpointFolder;
      !folder.empty() && folder.find("://") == std::string::npos)
    warnIfInCache(folder, "the checkpoints", "--checkpoint-dir a URI or a folder that lasts");
  if (!options.profile.empty())
    warnIfInCache(options.profile, "the profile", "--profile a folder that lasts");
}

void makeUploadedProgramExecutable(const Options &options) {
  const std::string &name = options.command.front();
  // A bare name may be that of a command on PATH, and of a file of data too.
  if (name.find('/') == std::string::npos)
    return;
  const fs::path program = placeInCache(fs::path(options.folder) / name);
  if (std::error_code ignored; fs::is_regular_file(program, ignored))
    fs::permissions(program, fs::perms::owner_exec, fs::perm_options::add, ignored);
}

} // namespace hpcm::launcher
