#include "Manifest.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

namespace hpcm {
namespace {

using llvm::StringRef;

/// Each further line is a fingerprint, a space, and a path with `\XX` for unprintable bytes.
constexpr StringRef firstLine = "hpcm-manifest 1";

std::string hashOf(StringRef text) {
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true, /*Width=*/16);
}

std::string unescape(StringRef text) {
  std::string path, byte;
  while (!text.empty()) {
    if (text.consume_front("\\\\")) {
      path += '\\';
    } else if (text.size() >= 3 && text[0] == '\\' &&
               llvm::tryGetFromHex(text.substr(1, 2), byte)) {
      path += byte;
      text = text.drop_front(3);
    } else {
      path += text.front();
      text = text.drop_front();
    }
  }
  return path;
}

} // namespace

std::string fingerprintOfText(StringRef text) { return "file:" + hashOf(text); }

std::string fingerprintOfLink(const fs::path &target) { return "link:" + hashOf(target.native()); }

std::string fingerprintOnDisk(const fs::path &path) {
  fs::file_status status = fs::symlink_status(path);
  if (fs::is_symlink(status))
    return fingerprintOfLink(fs::read_symlink(path));
  if (fs::is_directory(status))
    return folderFingerprint;
  if (!fs::is_regular_file(status))
    return "other";
  auto buffer = llvm::MemoryBuffer::getFile(path.native(), /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    fail(path, "cannot read: " + buffer.getError().message());
  return fingerprintOfText((*buffer)->getBuffer());
}

std::string printManifest(const Manifest &manifest) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << firstLine << '\n';
  for (const auto &[path, fingerprint] : manifest) {
    stream << fingerprint << ' ';
    llvm::printEscapedString(path, stream);
    stream << '\n';
  }
  return text;
}

Manifest readManifest(const fs::path &folder) {
  fs::path file = folder / manifestName;
  if (!fs::exists(file))
    return {};
  std::string text = readFile(file);
  auto [head, lines] = StringRef(text).split('\n');
  if (head.rtrim('\r') != firstLine)
    fail(file, "not a manifest that this version can read; choose another output folder");
  Manifest manifest;
  for (StringRef line : llvm::split(lines, '\n')) {
    auto [fingerprint, path] = line.rtrim('\r').split(' ');
    if (!path.empty())
      manifest[unescape(path)] = fingerprint.str();
  }
  return manifest;
}

} // namespace hpcm
