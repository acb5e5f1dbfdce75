// A file of records that all ranks read and add to, one rank at a time.
#pragma once

#include "checkpoint/format/disk_file.h"

#include <functional>

namespace hpcm::checkpoint::files {

/// Any member may throw a Refusal. Those after `unlock` need the lock.
class SharedLog {
public:
  /// It makes the file if there is none.
  explicit SharedLog(std::string path);
  SharedLog(const SharedLog &) = delete;
  ~SharedLog();

  bool isRemoved() const;
  /// Keeps other processes out, but not other threads.
  void lock();
  void unlock() noexcept;

  /// Visits the records that this process has yet to see. One that a kill cut short is dropped.
  void readNews(const std::function<void(std::string_view)> &visit);
  /// After `readNews`.
  void append(std::string_view record);
  void makeDurable();
  void clear();

  /// A few hundred bytes of text, which can be changed even on a full disk.
  std::string remark() const { return readHeader().remark; }
  void setRemark(std::string_view text);

private:
  struct Header {
    /// A bad record before this offset is damage, and not the trace of a kill.
    std::uint64_t durable;
    std::string remark;
  };

  Header readHeader() const;
  void writeHeader(const Header &header);
  void cutAt(std::uint64_t size);

  const std::string path;
  const DiskFile file;
  /// Closing any descriptor of the file would end the lock, so this one stays open.
  int lockable;
  std::uint64_t seen;
  bool isNameDurable = false;
};

} // namespace hpcm::checkpoint::files
