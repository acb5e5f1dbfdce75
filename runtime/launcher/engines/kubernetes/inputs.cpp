#include "launcher/engines/kubernetes/inputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

namespace hpcm::launcher::kubernetes {
namespace {

namespace fs = std::filesystem;

/// What the API server takes for the data of one Secret.
constexpr std::size_t mostBytes = 1 << 20;

/// --wdir is a folder of the pods, so a --file is taken from the current one.
fs::path sourceOf(const std::string &given) {
  const fs::path path = (fs::current_path() / given).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

fs::path nameInPod(const std::string &given) {
  const fs::path name = sourceOf(given).lexically_relative(fs::current_path());
  return *name.begin() == ".." ? sourceOf(given).filename() : name;
}

[[noreturn]] void refuse(const std::string &file, const std::string &reason) {
  throw LaunchError("cannot ship '" + file + "': " + reason);
}

class Packer {
public:
  void add(const fs::path &file, const fs::path &name) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0 || access(file.c_str(), R_OK) != 0)
      refuse(file, std::strerror(errno));
    const bool isFolder = S_ISDIR(status.st_mode);
    if (!isFolder && !S_ISREG(status.st_mode))
      refuse(file, "it is not a file or a folder");
    if (const auto [earlier, isNew] = sources.try_emplace(name, file); !isNew) {
      if (earlier->second != file)
        throw LaunchError("cannot ship two files as '" + name.string() + "'");
      return;
    }
    const std::string contents = isFolder ? "" : startOf(file);
    archive += std::to_string(status.st_mode) + ' ' + std::to_string(contents.size()) + ' ' +
               name.string() + '\0' + contents;
    if (archive.size() > mostBytes)
      refuse(file, "with it the files of --file pass the 1 MiB that a Kubernetes Secret holds; put "
                   "large inputs in the image, or on a volume: --engine-option volume=CLAIM");
    if (isFolder)
      for (const fs::path &entry : fs::directory_iterator(file))
        add(entry, (name / entry.filename()).lexically_normal());
  }

  std::string archive;

private:
  /// All of a file that can fit.
  static std::string startOf(const fs::path &file) {
    std::ifstream stream(file, std::ios::binary);
    std::string contents(mostBytes, '\0');
    stream.read(contents.data(), mostBytes);
    if (!stream.is_open() || stream.bad())
      refuse(file, std::strerror(errno));
    contents.resize(stream.gcount());
    return contents;
  }

  std::map<fs::path, fs::path> sources;
};

} // namespace

std::string packInputs(const Options &options) {
  Packer packer;
  for (const std::string &given : options.files) {
    if (given.empty())
      refuse(given, std::strerror(ENOENT));
    packer.add(sourceOf(given), nameInPod(given));
  }
  return packer.archive;
}

batch::Words withInputsRenamed(const Options &options, batch::Words arguments) {
  const auto program = arguments.end() - std::ssize(options.command);
  for (const std::string &given : options.files) {
    const std::string name = nameInPod(given);
    if (fs::path(given).is_relative() && std::ranges::count(fs::path(given), "..") == 0)
      continue;
    for (auto word = arguments.begin(); word != program; ++word)
      for (const std::string option : {"--file", "-file"})
        if (*word == std::string(option).append("=").append(given))
          *word = "--file=" + name;
        else if (*word == option && word[1] == given)
          word[1] = name;
    if (*program == given)
      *program = "./" + name;
    std::replace(program + 1, arguments.end(), given, name);
  }
  return arguments;
}

} // namespace hpcm::launcher::kubernetes
