// The state of each macro is taken at the end of the file, where a guard can test it again. So it
// does not matter whether a flag or a generated header sets it.
#include "Configuration.h"

#include "hpcm/Dialect/SourceFacts.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

/// These tell Clang from the compiler that will build the tree, or are ours to define.
bool isSettled(StringRef name) {
  return name == "defined" || name == "true" || name == "false" || name == "__llvm__" ||
         name.starts_with("__clang") || name.starts_with("__has_") || name.starts_with("HPCM") ||
         name.starts_with("__CUDA") || name.starts_with("__HPCM") || api::findLegacy(name);
}

class Configuration {
public:
  Configuration(SourceMap &map, Preprocessor &preprocessor)
      : map(map), preprocessor(preprocessor) {}

  void read(StringRef text, hpc::FileOp file) {
    const std::vector<hpcm::Token> tokens = tokenize(text);
    for (auto [index, token] : llvm::enumerate(tokens)) {
      const bool isArgument = token.directive && index > *token.directive + 1;
      const StringRef directive = isArgument ? tokens[*token.directive + 1].text : "";
      const bool isCondition = directive.starts_with("if") || directive.starts_with("elif");
      if (!isCondition && (token.text == "(" || token.text == "="))
        hasInactiveCode |= !file.isActiveAt(token.begin);
      if (!token.isIdentifier)
        continue;
      if (isCondition)
        test(token.text, /*byValue=*/!directive.ends_with("def") &&
                             tokens[index - 1].text != "defined" &&
                             tokens[index - 2].text != "defined");
      else if (token.text == "omp" && tokens[index - (index > 0)].text == "pragma" &&
               !macroOf("_OPENMP"))
        test("_OPENMP", false);
      else if (token.text == "acc" && tokens[index - (index > 0)].text == "pragma")
        test("_OPENACC", false);
      else if (token.text == "assert" && macroOf("NDEBUG"))
        test("NDEBUG", false);
      else if (const MacroInfo *macro = macroOf(token.text); macro && isFromFlags(*macro))
        test(token.text, true);
    }
  }

  std::set<std::string> conditions;
  bool hasInactiveCode = false;

private:
  const MacroInfo *macroOf(StringRef name) {
    return preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
  }

  bool isFromFlags(const MacroInfo &macro) {
    return macro.getDefinitionLoc().isValid() &&
           map.sources.isWrittenInCommandLineFile(macro.getDefinitionLoc());
  }

  std::optional<int64_t> numberOf(const MacroInfo &macro) {
    ArrayRef<clang::Token> body = macro.tokens();
    if (body.size() == 3 && body.front().is(tok::l_paren))
      body = body.slice(1, 1);
    int64_t value = 0;
    if (body.size() != 1 || macro.isFunctionLike() ||
        StringRef(preprocessor.getSpelling(body.front())).getAsInteger(0, value))
      return std::nullopt;
    return value;
  }

  void test(StringRef name, bool byValue) {
    if (isSettled(name) || !tested.emplace(name, byValue).second)
      return;
    const MacroInfo *macro = macroOf(name);
    if (!macro) {
      conditions.insert(("defined(" + name + ")").str());
      return;
    }
    const bool isOwn =
        macro->getDefinitionLoc().isValid() && map.isInTree(macro->getDefinitionLoc());
    if (!isOwn)
      conditions.insert(("!defined(" + name + ")").str());
    // The tree's own definition is often a default, under `#ifndef`.
    if (std::optional<int64_t> value = numberOf(*macro);
        value && (isOwn || byValue) && !name.starts_with("_"))
      conditions.insert((name + " + 0 != " + Twine(*value)).str());
    if (byValue && isOwn)
      for (const clang::Token &token : macro->tokens())
        if (const IdentifierInfo *inner = token.getIdentifierInfo();
            inner && macro->getParameterNum(inner) < 0)
          test(inner->getName(), true);
  }

  SourceMap &map;
  Preprocessor &preprocessor;
  std::set<std::pair<std::string, bool>> tested;
};

} // namespace

void noteConfiguration(UnitBuilder &unit, Preprocessor &preprocessor) {
  Configuration configuration(unit.map, preprocessor);
  const FileContents &sources = unit.map.workspace.tree->sources;
  for (hpc::FileOp file : unit.unit.getOps<hpc::FileOp>())
    if (auto source = sources.find(file.getPath().str()); source != sources.end())
      configuration.read(source->second, file);
  mlir::Builder builder(unit.unit);
  unit.unit->setAttr(hpc::optimizableAttribute, builder.getUnitAttr());
  if (!configuration.conditions.empty())
    unit.unit->setAttr(hpc::otherMacrosAttribute,
                       builder.getStringAttr(llvm::join(configuration.conditions, " || ")));
  if (configuration.hasInactiveCode)
    unit.unit->setAttr(hpc::inactiveCodeAttribute, builder.getUnitAttr());
}

} // namespace hpcm::frontend
