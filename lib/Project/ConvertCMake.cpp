// Our CMake package supplies the variables, targets and commands of CMake's own modules, and the
// CUDA language. So the edits only have to bring it in.

#include "ConvertCMake.h"

#include "CMakeFile.h"
#include "SourceText.h"
#include "TextEdits.h"
#include "ToolNames.h"
#include "VendorFlags.h"
#include "hpcm/Api/Api.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

namespace hpcm {
namespace {

using llvm::Regex;
using llvm::StringRef;

bool inName(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

bool isOneOf(const CMakeCommand &command, std::initializer_list<StringRef> names) {
  return llvm::any_of(names, [&](StringRef name) { return command.is(name); });
}

/// The package that the command finds, if it is one that ours stands in for.
StringRef replacedPackage(const CMakeCommand &command) {
  StringRef name = command.argument(0);
  bool finds = command.is("find_package") || (command.is("include") && name.consume_front("Find"));
  return finds && llvm::is_contained({"MPI", "CUDA", "CUDAToolkit"}, name) ? name : "";
}

/// A tree's own copy of a module that it no longer loads.
bool isReplacedModule(StringRef path) {
  static const Regex module("(^|/)Find(MPI|CUDA|CUDAToolkit)(\\.cmake$|/)");
  return module.match(path);
}

/// Adds the names that are the build's own variables, however much they look like the API's.
void collectVariables(llvm::ArrayRef<CMakeCommand> commands, llvm::StringSet<> &names) {
  for (const CMakeCommand &command : commands) {
    if (isOneOf(command, {"set", "option", "foreach"}))
      names.insert(command.argument(0));
    for (StringRef rest = command.whole; !(rest = rest.split("${").second).empty();)
      names.insert(rest.take_while(inName));
  }
}

class Converter {
public:
  Converter(StringRef path, StringRef text, const SourceTree &tree,
            const llvm::StringSet<> &ownNames, bool usesApi)
      : path(path), text(text), tree(tree), ownNames(ownNames), commands(parseCMake(text)),
        edits(text), usesApi(usesApi || llvm::any_of(commands,
                                                     [](const CMakeCommand &command) {
                                                       return !replacedPackage(command).empty();
                                                     })),
        beforeProject(llvm::any_of(commands, [](auto &command) { return command.is("project"); })) {
  }

  std::string run() {
    bool lacksProject = !beforeProject && isOutermost();
    for (const CMakeCommand &command : commands) {
      if (lacksProject && !isOneOf(command, {"cmake_minimum_required", "cmake_policy"})) {
        bringInCompilers(command);
        lacksProject = false;
      }
      if (enablesLanguage(command))
        bringInCompilers(command);
      beforeProject &= !command.is("project");
      if (StringRef package = replacedPackage(command); !package.empty()) {
        findOurPackage(command, package);
        continue;
      }
      convertTools(command);
      convertVendorPaths(command);
      renameValues(command);
    }
    return edits.apply();
  }

private:
  bool isOutermost() const {
    fs::path folder = fs::path(path.str()).parent_path();
    for (; !folder.empty(); folder = folder.parent_path())
      if (tree.find((folder.parent_path() / "CMakeLists.txt").native()))
        return false;
    return isList();
  }

  bool isList() const { return fs::path(path.str()).filename() == "CMakeLists.txt"; }

  static bool enablesLanguage(const CMakeCommand &command) {
    return command.is("project") ||
           (command.is("enable_language") && (command.has("C") || command.has("CXX") ||
                                              command.has("CUDA") || command.whole.contains('$')));
  }

  static std::string findPackageLike(const CMakeCommand &command) {
    return command.name == command.name.upper() ? "FIND_PACKAGE" : "find_package";
  }

  static bool findsOurs(const CMakeCommand &command) {
    return !replacedPackage(command).empty() ||
           (command.is("find_package") && command.argument(0) == "hpcm" &&
            command.has("COMPONENTS"));
  }

  /// A project may overwrite the module path, so each command that enables a language needs this.
  void bringInCompilers(const CMakeCommand &command) {
    if ((!usesApi && !command.has("CUDA")) || findsOurs(command) ||
        (&command != commands.data() && findsOurs((&command)[-1])))
      return;
    StringRef before = text.take_front(edits.offsetOf(command.whole));
    StringRef indent = before.substr(before.rtrim(" \t").size());
    edits.replace(command.whole.take_front(0),
                  (findPackageLike(command) + "(hpcm REQUIRED COMPONENTS Compilers)" +
                   (text.contains("\r\n") ? "\r\n" : "\n") + indent)
                      .str());
  }

  /// It is required, lest an optional MPI that is not found give a serial program in silence.
  void findOurPackage(const CMakeCommand &command, StringRef package) {
    StringRef inner =
        between(command.arguments.front().whole.begin(), command.arguments.back().whole.end());
    if (command.is("include"))
      edits.replace(command.name, findPackageLike(command));
    edits.replace(inner, ("hpcm REQUIRED COMPONENTS " + package).str());
  }

  /// Our package's variable holds the wrapper together with the settings of the cache.
  std::string replacementOf(Tool::Role role, const CMakeCommand &command) const {
    if (role == Tool::Role::Launcher || beforeProject || !usesApi || command.is("find_program"))
      return Tool{role, Tool::Origin::Vendor}.replacement().str();
    return role == Tool::Role::CCompiler ? "${HPCM_C_COMPILER}" : "${HPCM_CXX_COMPILER}";
  }

  void convertTools(const CMakeCommand &command) {
    static const Regex holdsCommand(
        "^CMAKE_.*_COMPILER$|^ENV\\{(CC|CXX|CUDACXX)\\}$|MPI|NVCC|LAUNCH");
    StringRef variable = command.is("set") ? command.argument(0) : "";
    for (size_t index = 1; index < command.arguments.size(); ++index) {
      StringRef value = command.argument(index).take_until(llvm::isSpace);
      bool isRun = command.is("find_program") || command.argument(index - 1) == "COMMAND" ||
                   (index == 1 && (command.is("add_test") || holdsCommand.match(variable)));
      std::optional<Tool> tool = isRun ? findTool(value) : std::nullopt;
      // Before project(), a plain compiler becomes the one that the wrapper runs.
      bool displacesWrapper =
          usesApi && isList() && !beforeProject &&
          llvm::is_contained({"CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"}, variable);
      if (tool && (tool->origin == Tool::Origin::Vendor ||
                   (tool->origin == Tool::Origin::Plain && displacesWrapper)))
        edits.replace(value, replacementOf(tool->role, command));
    }
  }

  void convertVendorPaths(const CMakeCommand &command) {
    bool listsFolders = command.name.ends_with_insensitive("_directories");
    bool mayListLibraries =
        command.name.ends_with_insensitive("link_libraries") || isOneOf(command, {"set", "list"});
    std::vector<StringRef> removed;
    for (auto [index, argument] : llvm::enumerate(command.arguments)) {
      StringRef value = argument.value;
      if (listsFolders && isVendorFolder(value) && !pathWithin(tree.root, value.str()))
        removed.push_back(
            index ? between(command.arguments[index - 1].whole.end(), argument.whole.end())
                  : argument.whole);
      // CMake would wait for the file. The wrappers drop the library by its name.
      else if (mayListLibraries && value.contains("/lib") && !value.contains(' ') &&
               isVendorLibrary(value))
        edits.replace(value, ("-l" + value.rsplit("/lib").second.split('.').first).str());
    }
    if (!removed.empty() && removed.size() == command.arguments.size())
      removed = {wholeLineOf(command)};
    for (StringRef piece : removed)
      edits.replace(piece, "");
  }

  StringRef wholeLineOf(const CMakeCommand &command) const {
    StringRef after = between(command.whole.end(), text.end()).ltrim(" \t\r");
    if (!after.consume_front("\n"))
      return command.whole;
    return between(between(text.begin(), command.whole.begin()).rtrim(" \t").end(), after.begin());
  }

  /// A value such as MPI_DOUBLE reaches the sources through a definition or a generated header.
  void renameValues(const CMakeCommand &command) {
    static const Regex takesValues(
        "^(set|list|string|foreach|if|elseif|file|add_definitions|set_.*propert(y|ies)|"
        "(add|target)_compile_(definitions|options))$",
        Regex::IgnoreCase);
    if (!takesValues.match(command.name))
      return;
    for (const CMakeArgument &argument : command.arguments) {
      for (StringRef rest = argument.value, name; !rest.empty();
           rest = rest.drop_front(name.size())) {
        // The text of a string is the program's own, and a macro's name is tested by the sources.
        if (rest.starts_with("\\\""))
          name = rest.take_front(2 + rest.substr(2).split("\\\"").first.size() + 2);
        else if (name = rest.take_while(inName); name.empty())
          name = rest.take_front();
        const api::Name *known = api::findLegacy(name);
        bool isInPath = rest.substr(name.size()).starts_with(".") || name.data()[-1] == '/';
        if (known && known->isRenamed() && api::hasLegacyPrefix(name) && !isInPath &&
            !ownNames.contains(name))
          edits.replace(name, known->replacement);
      }
    }
  }

  StringRef path, text;
  const SourceTree &tree;
  const llvm::StringSet<> &ownNames;
  std::vector<CMakeCommand> commands;
  TextEdits edits;
  bool usesApi;
  bool beforeProject;
};

} // namespace

FileContents convertCMakeFiles(const SourceTree &tree, const FolderFactsMap &folders,
                               Diagnostics &diagnostics) {
  FileContents texts, converted;
  llvm::StringSet<> ownNames = {"MPI_VERSION", "CUDA_VERSION"};
  for (const TreeFile &file : tree.files) {
    // A list of tests may name each after its source.
    ownNames.insert(fs::path(file.path).stem().native());
    if (file.kind == FileKind::CMake && !isReplacedModule(file.path))
      collectVariables(parseCMake(texts[file.path] = readFile(fs::path(tree.root) / file.path)),
                       ownNames);
  }
  for (const auto &[path, text] : texts) {
    std::string result = Converter(path, text, tree, ownNames, buildsApiCode(folders, path)).run();
    if (result != text)
      converted[path] = std::move(result);
    if (size_t at = findFolder(text, tree.root); at != StringRef::npos)
      diagnostics.add(describeSourcePath(placeOf(path, text, at)));
  }
  return converted;
}

} // namespace hpcm
