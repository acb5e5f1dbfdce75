#include "launcher/hosts/harvest.h"

#include "launcher/engine.h"

#include <algorithm>
#include <fstream>

namespace hpcm::launcher {
namespace {

namespace fs = std::filesystem;

bool startsWith(const fs::path &whole, const fs::path &start) {
  std::ifstream one(whole, std::ios::binary), other(start, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return one && other &&
         std::mismatch(Bytes(one), Bytes(), Bytes(other), Bytes()).second == Bytes();
}

bool haveSameContents(const fs::path &first, const fs::path &second) {
  if (fs::is_symlink(first) || fs::is_symlink(second))
    return fs::is_symlink(first) && fs::is_symlink(second) &&
           fs::read_symlink(first) == fs::read_symlink(second);
  return fs::file_size(first) == fs::file_size(second) && startsWith(first, second);
}

void moveFile(const fs::path &file, const fs::path &target) {
  std::error_code error;
  fs::rename(file, target, error);
  if (error == std::errc::cross_device_link)
    fs::copy(file, target, fs::copy_options::overwrite_existing | fs::copy_options::copy_symlinks);
  else if (error)
    throw fs::filesystem_error("rename", error);
}

fs::path newFolderIn(const fs::path &folder, const std::string &prefix) {
  return folder / (prefix + drawSecret().substr(0, 16));
}

} // namespace

Harvest::~Harvest() {
  if (std::error_code ignored; !staging.empty() && !isKept)
    fs::remove_all(staging, ignored);
}

fs::path Harvest::folderFor(int firstRank) {
  if (staging.empty())
    staging = newFolderIn(folder, ".hpcm-returned-");
  const auto [stock, isNew] = stocks.try_emplace(firstRank, staging / std::to_string(firstRank));
  // If this fails, so does each file, with the reason.
  if (std::error_code ignored; isNew)
    fs::create_directories(stock->second, ignored);
  return stock->second;
}

std::vector<std::string> Harvest::place(const Test &isSpared) {
  for (const auto &[firstRank, stock] : stocks) {
    std::error_code absent;
    const std::vector<fs::path> files(fs::recursive_directory_iterator(stock, absent), {});
    for (const fs::path &file : files) {
      const std::string name = file.lexically_relative(stock);
      try {
        if (!isSpared(name))
          placeOne(file, name, firstRank);
      } catch (const fs::filesystem_error &error) {
        isKept = true;
        fail("cannot bring back '" + name + "': " + error.code().message() + "; it is kept as " +
             file.string());
      }
    }
  }
  return complaints;
}

void Harvest::placeOne(const fs::path &file, const std::string &name, int firstRank) {
  fs::path target = folder / name;
  if (fs::is_directory(fs::symlink_status(file))) {
    fs::create_directories(target);
    return;
  }
  if (const auto [earlier, isNew] = placed.try_emplace(name, firstRank); !isNew) {
    if (haveSameContents(file, target))
      return;
    target += ".rank-" + std::to_string(firstRank);
    fail("the hosts of ranks " + std::to_string(earlier->second) + " and " +
         std::to_string(firstRank) + " share no folder, and each has written its own '" + name +
         "'; the second is kept as '" + target.filename().string() +
         "'. To write one file from several hosts, run in a shared folder");
  } else if (fs::is_regular_file(fs::symlink_status(target)) && !isInput(name) &&
             !startsWith(file, target)) {
    setAside(name);
  }
  moveFile(file, target);
}

// The ranks never saw this file, and may have meant to append to it.
void Harvest::setAside(const std::string &name) {
  if (shelf.empty())
    shelf = newFolderIn(folder, ".hpcm-replaced-");
  fs::create_directories((shelf / name).parent_path());
  moveFile(folder / name, shelf / name);
  shelved.push_back(name);
}

std::string Harvest::warning() const {
  if (shelved.empty())
    return "";
  const std::string others =
      shelved.size() > 1 ? " and " + std::to_string(shelved.size() - 1) + " more" : "";
  return "the ranks have replaced files that they were not given ('" + shelved.front() + "'" +
         others + "); the old ones are kept in " + shelf.string() +
         ". If the program appends to a file, name it with --file";
}

} // namespace hpcm::launcher
