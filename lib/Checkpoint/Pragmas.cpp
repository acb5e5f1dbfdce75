#include "Pragmas.h"

#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Tokens/Tokens.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

bool readClauses(ArrayRef<Token> rest, Pragmas &pragmas) {
  while (!rest.empty()) {
    llvm::StringSet<> *names = rest[0].text == "ignore"    ? &pragmas.ignored
                               : rest[0].text == "save"    ? &pragmas.saved
                               : rest[0].text == "scratch" ? &pragmas.scratch
                                                           : nullptr;
    rest = rest.drop_front();
    if (!names || rest.empty() || rest[0].text != "(")
      return false;
    do {
      if (rest.size() < 3 || !rest[1].isIdentifier)
        return false;
      names->insert(rest[1].text);
      rest = rest.drop_front(2);
    } while (rest[0].text == ",");
    if (rest.consume_front().text != ")")
      return false;
  }
  return true;
}

} // namespace

Pragmas::Pragmas(ModuleOp module, const FileContents &sources, Diagnostics &diagnostics) {
  std::map<StringRef, std::vector<hpc::FileOp>> readings;
  for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>())
    for (hpc::FileOp file : unit.getOps<hpc::FileOp>())
      readings[file.getPath()].push_back(file);
  for (const auto &[path, files] : readings) {
    const StringRef text = sources.at(path.str());
    const std::vector<Token> tokens = text.contains("hpcm") ? tokenize(text) : std::vector<Token>();
    for (size_t index = 0; index + 3 < tokens.size(); ++index) {
      const unsigned offset = tokens[index].begin;
      if (tokens[index + 3].directive != index || tokens[index + 1].text != "pragma" ||
          tokens[index + 2].text != "hpcm" || tokens[index + 3].text != "checkpoint" ||
          llvm::none_of(files, [&](hpc::FileOp file) { return file.isActiveAt(offset); }))
        continue;
      const ArrayRef<Token> rest = ArrayRef(tokens).drop_front(index + 4);
      const ArrayRef<Token> clauses =
          rest.take_while([&](const Token &token) { return token.directive == index; });
      const ArrayRef<Token> code =
          rest.drop_while([](const Token &token) { return token.directive.has_value(); });
      if (clauses.empty()) {
        loops.push_back(hpc::placeAt(path, text, code.empty() ? offset : code.front().begin));
      } else if (!readClauses(clauses, *this)) {
        areValid = false;
        diagnostics.add({hpc::placeAt(path, text, offset), Severity::Blocker, "checkpoint-pragma",
                         "this pragma takes nothing, or ignore(NAMES), save(NAMES) and "
                         "scratch(NAMES), with plain names between commas"});
      }
    }
  }
}

} // namespace hpcm::checkpoint
