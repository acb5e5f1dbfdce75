// An open file. Each rank reads and writes its own data, through its own descriptor.
#ifndef HPCM_COMM_IO_FILE_H
#define HPCM_COMM_IO_FILE_H

#include "comm/io/view.h"
#include "comm/one_sided/window.h"

namespace hpcm::comm {

enum class Flow { Read, Write };

/// Throws the error class that suits `errno`.
[[noreturn]] void failOnFile(const char *action, const std::string &path);

/// A file's name, without the prefix by which other libraries choose a file system.
std::string plainPath(const char *name);

class File : public Counted<File> {
public:
  /// Collective, and fails on all ranks or none.
  static Ref<File> open(Communicator &parent, const char *name, int mode);
  ~File();
  /// Collective.
  void close();
  /// The same, but the descriptor is left to someone else and the file is never deleted.
  void abandon();
  /// Collective. The last step of opening.
  void exposeSharedPointer(Communicator &parent);
  HPCM_Offset &ownSharedPointer() { return sharedPointer; }
  const Ref<Window> &ownWindow() const { return window; }

  /// Throws if the mode or the view rules out this access.
  void checkAccess(Flow flow, const Buffer &data) const;
  /// Returns the bytes moved. A write moves all or throws; a read stops at the end of the file.
  std::size_t access(Flow flow, HPCM_Offset position, const Buffer &data);
  /// Applies HPCM_SUM or HPCM_REPLACE to the shared pointer, and returns its former value.
  HPCM_Offset changeSharedPointer(HPCM_Op op, HPCM_Offset operand);
  HPCM_Offset size() const;
  const View &view() const;

  Ref<Communicator> comm;
  std::string path;
  int mode = 0;
  int descriptor = -1;
  /// Nothing after a view was refused, since data would then land where it was not meant to.
  std::optional<View> currentView{std::in_place};
  HPCM_Offset pointer = 0;
  bool atomic = false;
  /// The outcome of a split collective that has not been ended.
  std::optional<std::size_t> begun;
  /// Whether a failure is to be printed, because the program has shown no sign of looking for one.
  bool warns = true;
  /// Only of fileDefaults().
  bool warnsOnNewFiles = true;

private:
  std::size_t move(Flow flow, HPCM_Offset position, std::byte *bytes, std::size_t size) const;

  /// Rank 0's is the one that counts.
  HPCM_Offset sharedPointer = 0;
  /// Exposes the shared pointer. Its lock at rank 0 is that of atomic mode.
  Ref<Window> window;
};

extern HandleTable<File> files;

/// What HPCM_FILE_NULL stands for: the holder of the default error handler.
inline constexpr HPCM_File noFile = static_cast<int>(HandleKind::File) << 24;
File &fileDefaults();

} // namespace hpcm::comm

#endif
