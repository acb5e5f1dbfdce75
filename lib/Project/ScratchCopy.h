#ifndef HPCM_LIB_PROJECT_SCRATCHCOPY_H
#define HPCM_LIB_PROJECT_SCRATCHCOPY_H

#include "BuildSearch.h"
#include "ToolNames.h"

#include <set>

namespace hpcm {

/// A copy of the tree in which its build can run with compilers that only record their arguments.
/// It lies under the tree's full path, so that a recipe that writes to ../bin stays inside.
class ScratchCopy {
public:
  /// Our commands are under `prefix`.
  ScratchCopy(const SourceTree &tree, fs::path prefix);

  const fs::path &root() const { return copy; }

  struct Run {
    std::vector<Invocation> invocations;
    bool succeeded = false;
    bool ranOutOfTime = false;
    std::string firstError;
  };
  /// A build's probes need compilers that work.
  enum class Compilers { Recorders, Wrappers };
  /// Runs a build tool, given by its path, in `folder` of the copy.
  Run run(std::vector<std::string> arguments, const fs::path &folder, Compilers compilers);
  /// For a compiler that the build knows by its path.
  void replaceWithRecorder(const fs::path &script);

  /// The place that `path` of the copy stands for. Other paths stay.
  fs::path toOriginal(const fs::path &path) const;
  /// The user's file that `file` is, or that the build copied to there. Empty if it generated it.
  fs::path originalOf(const fs::path &file) const;

  /// Lets the commands find the headers that the build generated. Nothing may run after this.
  void addGeneratedHeaders(CompileCommands &commands);

private:
  void addCommand(const std::string &name, llvm::StringRef script);
  /// Makes the PATH supply a tool that the build names by a path or version. Returns its name.
  std::string standIn(llvm::StringRef command, Tool tool);
  /// Leads absolute paths of the tree into the copy.
  std::string redirect(llvm::StringRef text) const;
  void copyTree();
  std::vector<std::string> environmentIn(const fs::path &folder, Compilers compilers);
  std::vector<Invocation> takeInvocations() const;
  /// The folders of the copy that hold a generated header, and those above them.
  std::set<fs::path> findGeneratedHeaders() const;

  const SourceTree &tree;
  std::shared_ptr<TemporaryFolder> scratch;
  fs::path prefix, mirror, copy;
};

} // namespace hpcm

#endif
