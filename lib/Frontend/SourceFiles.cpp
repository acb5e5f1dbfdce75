#include "SourceFiles.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Tokens/InlinePtx.h"
#include "hpcm/Tokens/LaunchSyntax.h"

using namespace llvm;

namespace hpcm::frontend {
namespace {

/// Edits that give Clang what it can parse in place of what it cannot. They keep every line.
std::vector<Edit> prepareForParsing(StringRef text, const TextureReferences &textures) {
  std::vector<Token> tokens = tokenize(text);
  std::vector<Edit> edits = normalizeLaunches(tokens);
  llvm::append_range(edits, textures.convert(tokens));
  llvm::append_range(edits, normalizeAsm(tokens));
  // `#define LOOP #pragma omp for` works only in a build that preprocesses twice.
  for (size_t at = 3; at + 1 < tokens.size(); ++at)
    if (tokens[at].directive == at - 3 && tokens[at - 2].text == "define" &&
        tokens[at].text == "#" && tokens[at + 1].text == "pragma")
      edits.push_back({tokens[at].begin, tokens[at].end(), "//"});
  llvm::sort(edits);
  return edits;
}

class TextFile : public vfs::File {
public:
  TextFile(vfs::Status facts, StringRef text) : facts(std::move(facts)), text(text) {}

  ErrorOr<vfs::Status> status() override { return facts; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool,
                                                   bool) override {
    return MemoryBuffer::getMemBuffer(text, facts.getName());
  }
  std::error_code close() override { return {}; }

private:
  vfs::Status facts;
  StringRef text;
};

class SourceFiles : public vfs::ProxyFileSystem {
public:
  explicit SourceFiles(Workspace &workspace)
      : ProxyFileSystem(vfs::createPhysicalFileSystem()), workspace(workspace) {}

  ErrorOr<vfs::Status> status(const Twine &path) override { return look(path).first; }

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    auto [facts, text] = look(path);
    if (!facts)
      return facts.getError();
    if (text)
      return std::make_unique<TextFile>(*facts, *text);
    // A pipe or a device might never end.
    if (!facts->isDirectory() && !facts->isRegularFile() && path.str() != "/dev/null")
      return std::make_error_code(std::errc::not_supported);
    if (facts->getSize() > maxSourceBytes)
      return std::make_error_code(std::errc::file_too_large);
    return ProxyFileSystem::openFileForRead(path);
  }

private:
  std::pair<ErrorOr<vfs::Status>, const std::string *> look(const Twine &path) {
    SmallString<256> absolute(path.str()), real;
    if (!makeAbsolute(absolute))
      workspace.pathsAskedFor.insert(absolute.str().str());
    ErrorOr<vfs::Status> facts = ProxyFileSystem::status(path);
    if (!facts || !facts->isRegularFile() || getRealPath(path, real))
      return {facts, nullptr};
    StringRef inTree = real;
    const std::string *text =
        inTree.consume_front(workspace.root + "/") ? textOf(inTree.str()) : nullptr;
    return {text ? vfs::Status::copyWithNewSize(*facts, text->size()) : facts, text};
  }

  const std::string *textOf(const std::string &path) {
    if (auto known = workspace.patched.find(path); known != workspace.patched.end())
      return &known->second.contents;
    if (!workspace.tree || !workspace.tree->sources.contains(path))
      return nullptr;
    const std::string &text = workspace.tree->sources.at(path);
    std::vector<Edit> edits = prepareForParsing(text, workspace.tree->textures);
    return &(workspace.patched[path] = {hpc::checksumOf(text), edits, applyEdits(text, edits)})
                .contents;
  }

  Workspace &workspace;
};

} // namespace

IntrusiveRefCntPtr<vfs::FileSystem> createSourceFiles(Workspace &workspace) {
  return makeIntrusiveRefCnt<SourceFiles>(workspace);
}

} // namespace hpcm::frontend
