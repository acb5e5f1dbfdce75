// Writes a file that Connection::sendFile is sending.
#pragma once

#include "launcher/descriptor.h"
#include "launcher/link/messages.h"

#include <filesystem>

namespace hpcm::launcher {

class IncomingFile {
public:
  /// It makes folders within `folder`, but not that one. Throws std::runtime_error if the name
  /// leads out of it. Other failures wait for `finish`.
  IncomingFile(const std::filesystem::path &folder, FileHeader given);
  IncomingFile(const IncomingFile &) = delete;
  /// Removes a file that has not come to its end.
  ~IncomingFile();

  void append(std::string_view bytes);
  /// Takes the body of `FileEnd`. Returns why the file is not whole, or nothing.
  std::string finish(const std::string &senderFailure, bool isDurable);

  const FileHeader header;
  const std::filesystem::path path;

private:
  void check(bool hasWorked);

  Descriptor file;
  std::string failure;
};

/// Tells a build of a program or library from any other; 0 if it cannot be read.
std::uint64_t fingerprintOf(const std::string &path);

} // namespace hpcm::launcher
