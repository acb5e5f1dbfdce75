#ifndef HPCM_LIB_PROJECT_MANIFEST_H
#define HPCM_LIB_PROJECT_MANIFEST_H

#include "hpcm/Project/Files.h"

namespace hpcm {

inline constexpr const char *manifestName = ".hpcm-manifest";
/// Ends the name of the folder beside OUT in which the next OUT is put together.
inline constexpr const char *stageEnding = ".hpcm-stage";

/// What we wrote: a fingerprint for each path relative to OUT.
using Manifest = std::map<std::string, std::string>;

inline constexpr const char *folderFingerprint = "folder";
std::string fingerprintOfText(llvm::StringRef text);
std::string fingerprintOfLink(const fs::path &target);
/// The fingerprint of what is at `path`, without following a link there.
std::string fingerprintOnDisk(const fs::path &path);

std::string printManifest(const Manifest &manifest);
/// Empty if `folder` has no manifest. Fails if it has a damaged one.
Manifest readManifest(const fs::path &folder);

} // namespace hpcm

#endif
