// The proofs hold for the code that was parsed. A build that compiles other code includes a header
// which turns the optimizations off, so that the program runs as it was written.
#include "SourceFile.h"

#include "hpcm/Dialect/SourceFacts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace hpcm::rewrite {
namespace {

bool definesAny(const SourceFile &file, const llvm::StringSet<> &functions) {
  const std::vector<Token> &tokens = file.tokens;
  for (size_t index = 0; index + 1 < tokens.size(); ++index) {
    if (!functions.contains(tokens[index].text) || tokens[index + 1].text != "(")
      continue;
    const std::optional<size_t> close = matchingBracket(tokens, index + 1);
    if (close && *close + 1 < tokens.size() &&
        (tokens[*close + 1].text == "{" || tokens[*close + 1].isIdentifier))
      return true;
  }
  return false;
}

} // namespace

void guardOptimizations(ModuleOp module, Sources &sources) {
  llvm::StringSet<> units, functions;
  for (hpc::AdviceOp advice : module.getOps<hpc::AdviceOp>()) {
    if (advice.getKind() != hpc::AdviceKind::relies)
      continue;
    units.insert(advice.getSubject().value_or(""));
    functions.insert(advice.getText());
  }
  // Any file's inactive code may make two pointers one, or receive from any source.
  std::map<StringRef, std::set<StringRef>> conditions;
  for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>())
    if (unit.getSide() != hpc::Side::device &&
        (units.contains(unit.getFile()) || unit->hasAttr(hpc::inactiveCodeAttribute)))
      if (auto condition = unit->getAttrOfType<StringAttr>(hpc::otherMacrosAttribute))
        conditions[unit.getFile()].insert(condition);

  const std::string include = "#include <hpcm/unoptimized.h>";
  for (auto &[path, file] : sources.files) {
    if (auto found = conditions.find(path); found != conditions.end()) {
      const std::string all = llvm::join(found->second, ") && (");
      file.append({"/* The optimizations were proved for other settings of these macros. */",
                   "#if " + (found->second.size() > 1 ? "(" + all + ")" : all), include, "#endif"});
    } else if (file.readings.empty() && definesAny(file, functions)) {
      file.append({"/* The optimizations were proved for a build without this file. */", include});
    }
  }
}

} // namespace hpcm::rewrite
