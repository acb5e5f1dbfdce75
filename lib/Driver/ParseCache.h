#ifndef HPCM_LIB_DRIVER_PARSECACHE_H
#define HPCM_LIB_DRIVER_PARSECACHE_H

#include "hpcm/Frontend/Frontend.h"

#include "llvm/ADT/StringMap.h"

namespace hpcm {

/// The units of the last migration to one output folder, kept in the user's cache folder. A unit
/// serves again if its command is the same, and so is every path that its parse asked for. Without
/// a usable cache file, everything is parsed.
class ParseCache {
public:
  /// `generatedFolder` is temporary, and has another name in each run.
  ParseCache(const ParsedTree &tree, llvm::StringRef output, llvm::StringRef program,
             std::string generatedFolder);

  /// Null if the command must be parsed.
  const std::string *find(const CompileCommand &command);
  void add(const CompileCommand &command, llvm::ArrayRef<llvm::StringRef> pathsAskedFor,
           std::string units);
  /// What the checks made of all these commands together. It holds only if none had to be parsed.
  const std::string *findBugs(llvm::ArrayRef<CompileCommand> commands);
  void addBugs(llvm::ArrayRef<CompileCommand> commands, std::string bugs);
  /// Keeps what was found or added.
  void save();

private:
  struct Input {
    std::string path, fingerprint;
  };
  struct Entry {
    std::vector<uint32_t> inputs;
    std::string units;
    bool isUsed = false;
  };

  void load();
  std::string keyOf(const CompileCommand &command) const;
  std::string keyOf(llvm::ArrayRef<CompileCommand> commands) const;
  const std::string *use(llvm::StringRef key);
  std::string withoutGeneratedFolder(llvm::StringRef path) const;
  std::string fingerprintOf(llvm::StringRef path) const;
  void removeOrphans() const;

  const ParsedTree &tree;
  std::string output, file, version, generatedFolder;
  /// As they are now. Most are shared by many entries.
  std::vector<Input> inputs;
  llvm::StringMap<uint32_t> inputsByPath;
  llvm::StringMap<Entry> entries;
  bool hasChanged = false;
};

} // namespace hpcm

#endif
