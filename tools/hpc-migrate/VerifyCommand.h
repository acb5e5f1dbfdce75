#ifndef HPCM_TOOLS_HPC_MIGRATE_VERIFYCOMMAND_H
#define HPCM_TOOLS_HPC_MIGRATE_VERIFYCOMMAND_H

#include "hpcm/Verify/Verify.h"

#include "llvm/Support/CommandLine.h"

namespace hpcm {

extern llvm::cl::SubCommand verifyCommand;
extern llvm::cl::OptionCategory verifyCategory;

/// `command` is what follows `--`.
verify::Options verifyOptions(const std::string &prefix, const std::vector<std::string> &command);

} // namespace hpcm

#endif
