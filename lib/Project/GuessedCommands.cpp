#include "BuildSearch.h"
#include "SourceText.h"
#include "hpcm/Tokens/ForeignCode.h"

#include "llvm/ADT/SetVector.h"

#include <set>

namespace hpcm {
namespace {

using llvm::StringRef;

/// Which file of the tree each include most likely means, and which flag makes it found.
class IncludeGraph {
public:
  struct Edge {
    std::string file;
    /// Empty if the file is beside its includer.
    std::string option, folder;
  };
  struct Node {
    std::vector<Edge> edges;
    bool hasKernels = false;
    bool usesApi = false;
    bool isIncluded = false;
    bool isHipOnly = false;
    bool usesOpenMp = false;
  };

  explicit IncludeGraph(const SourceTree &tree) : tree(tree) {
    for (const TreeFile &file : tree.files)
      if (file.kind == FileKind::Source)
        byName.emplace(fs::path(file.path).filename(), file.path);
    for (const auto &[name, path] : byName) {
      std::string text = readFile(fs::path(tree.root) / path);
      Node &node = nodes[path];
      node.hasKernels = hasKernels(text);
      node.usesApi = usesApi(path, text);
      node.isHipOnly = findHipOnlyInclude(text).has_value();
      node.usesOpenMp = StringRef(text).contains("pragma omp parallel");
      for (const Include &include : findIncludes(text)) {
        if (std::optional<Edge> edge = follow(path, include)) {
          nodes[edge->file].isIncluded |= edge->file != path;
          node.edges.push_back(*edge);
        }
      }
    }
  }

  std::map<std::string, Node> nodes;

private:
  std::optional<Edge> follow(const std::string &includer, const Include &include) const {
    std::string beside = (fs::path(includer).parent_path() / include.name).lexically_normal();
    if (const TreeFile *file = tree.find(beside); include.quoted && file)
      return file->kind == FileKind::Source ? std::optional(Edge{beside, "", ""}) : std::nullopt;
    // A stub mpi.h, or a header that shares its name with the system's, stays off the path.
    std::error_code ignored;
    if (isApiHeader(include.name) ||
        (!include.quoted && fs::exists("/usr/include/" + include.name, ignored)))
      return std::nullopt;

    std::optional<Edge> nearest;
    ptrdiff_t longest = -1;
    auto [first, last] = byName.equal_range(fs::path(include.name).filename());
    for (const auto &[name, path] : llvm::make_range(first, last)) {
      std::string absolute = fs::path(tree.root) / path;
      StringRef folder = absolute;
      ptrdiff_t shared = std::ranges::mismatch(path, includer).in1 - path.begin();
      if (folder.consume_back("/" + include.name) && shared > longest) {
        longest = shared;
        nearest = {path, include.quoted ? "-iquote" : "-I", folder.str()};
      }
    }
    return nearest;
  }

  const SourceTree &tree;
  std::multimap<std::string, std::string> byName;
};

/// None for a source that is written for hipcc.
std::optional<CompileCommand> guessCommand(const SourceTree &tree, const IncludeGraph &graph,
                                           const std::string &path, bool &usesApi) {
  fs::path file = fs::path(tree.root) / path;
  Language fallback = file.extension() == ".cuh" ? Language::Cuda : Language::Cxx;
  CompileCommand command{file, file.parent_path(), languageOfEnding(path).value_or(fallback), {}};
  if (graph.nodes.at(path).hasKernels && command.language == Language::Cxx)
    command.language = Language::Cuda;
  std::set<std::pair<std::string, std::string>> searched;
  llvm::SetVector<StringRef> reached;
  reached.insert(path);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (graph.nodes.at(reached[i].str()).isHipOnly && file.extension() != ".cu")
      return std::nullopt;
    usesApi |= graph.nodes.at(reached[i].str()).usesApi;
    if (graph.nodes.at(reached[i].str()).usesOpenMp &&
        !llvm::is_contained(command.flags, "-fopenmp"))
      command.flags.emplace_back("-fopenmp");
    for (const auto &[included, option, folder] : graph.nodes.at(reached[i].str()).edges) {
      reached.insert(included);
      if (!option.empty() && searched.emplace(option, folder).second)
        command.flags.insert(command.flags.end(), {option, folder});
    }
  }
  return command;
}

} // namespace

CompileCommands guessCompileCommands(const SourceTree &tree,
                                     llvm::function_ref<bool(const std::string &, bool)> isWanted) {
  IncludeGraph graph(tree);
  bool onlyHeaders =
      llvm::none_of(graph.nodes, [](auto &node) { return languageOfEnding(node.first); });
  CompileCommands commands;
  for (const auto &[path, node] : graph.nodes) {
    if (node.isIncluded || !(onlyHeaders ? isHeader(path) : languageOfEnding(path).has_value()))
      continue;
    bool usesApi = false;
    if (auto command = guessCommand(tree, graph, path, usesApi); command && isWanted(path, usesApi))
      commands.push_back(std::move(*command));
  }
  return commands;
}

} // namespace hpcm
