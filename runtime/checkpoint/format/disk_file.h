// A file of the checkpoint folder. Every failure is a Refusal that gives the system's reason.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hpcm::checkpoint {

/// It goes past the functions that stand in for the C library's, and takes a high descriptor, so
/// that in a rank it is not mistaken for one of the program's files and displaces none.
class DiskFile {
public:
  /// `flags` are those of open().
  DiskFile(const std::string &path, int flags);
  DiskFile(const DiskFile &) = delete;
  ~DiskFile();

  std::uint64_t size() const;
  void read(std::uint64_t offset, void *data, std::size_t size) const;
  void write(std::uint64_t offset, const void *data, std::size_t size) const;
  /// Has the disk start on a range, and does not wait.
  void startSync(std::uint64_t offset, std::uint64_t size) const;
  void sync() const;

private:
  int descriptor;
  std::uint64_t sizeLimit = UINT64_MAX;
};

/// For the small files, which are read whole.
std::string readWhole(const std::string &path);
/// The contents are durable on return; the name is once its folder has been synced.
void writeWhole(const std::string &path, std::string_view contents);
void syncFolder(const std::string &path);

/// Gives a descriptor a number that programs do not use, if one is free. It closes on exec.
int moveOutOfTheWay(int descriptor);

} // namespace hpcm::checkpoint
