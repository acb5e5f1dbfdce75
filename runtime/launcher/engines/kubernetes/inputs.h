// --file on the user's side: the files travel to pod 0 in a Secret. From there the coordinator
// ships them as for any engine.
#pragma once

#include "launcher/engines/kubernetes/plan.h"

namespace hpcm::launcher::kubernetes {

/// Where the pods have that Secret, and its one key.
inline constexpr const char *inputsMount = "/run/hpcm-files";
inline constexpr const char *inputsKey = "files";

/// For each file or folder: its mode, its size and its name with a space after the first two and a
/// zero byte after the last, and then its contents. Throws LaunchError if a Secret cannot hold it.
std::string packInputs(const Options &options);

/// The pods' arguments, in which each --file has the name that it gets in their working folder.
batch::Words withInputsRenamed(const Options &options, batch::Words arguments);

} // namespace hpcm::launcher::kubernetes
