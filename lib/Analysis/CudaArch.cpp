// On cpu the host and the device share one program. A function can have a body for each, but a
// type or a variable cannot have two definitions. It has the device's, unless the host needs it.

#include "hpcm/Analysis/Checks.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Tokens/Tokens.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace hpcm {
namespace {

/// The variables and type aliases that one side alone defines outside functions: for each name, its
/// token and its declaration without the qualifiers that make no difference.
using Definitions = std::map<StringRef, std::pair<size_t, std::string>>;

Definitions definitionsOf(ArrayRef<Token> tokens, hpc::FileOp side, hpc::FileOp other) {
  Definitions found;
  std::optional<size_t> name;
  std::string text;
  bool isOwn = false, isNamed = false, isFunction = false;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token &token = tokens[at];
    if (token.directive || !side.isActiveAt(token.begin))
      continue;
    if (token.text == ";" || (!isNamed && (token.text == "{" || token.text == "}"))) {
      if (token.text == ";" && isOwn && name && !isFunction)
        found[tokens[*name].text] = {*name, text};
      // Past a function's body, counting only this side's braces.
      for (int depth = token.text == "{" && isFunction; depth > 0 && ++at < tokens.size();)
        if (!tokens[at].directive && side.isActiveAt(tokens[at].begin))
          depth += int(tokens[at].text == "{") - int(tokens[at].text == "}");
      name.reset();
      text.clear();
      isOwn = isNamed = isFunction = false;
      continue;
    }
    isOwn |= !other.isActiveAt(token.begin);
    isFunction |= !isNamed && (token.text == "(" || token.text == "operator");
    isNamed |= !isFunction && (token.text == "=" || token.text == "[");
    if (!isNamed && token.isIdentifier)
      name = at;
    if (!llvm::is_contained(
            {"static", "const", "constexpr", "inline", "__device__", "__constant__"}, token.text))
      text += token.text.str() + " ";
  }
  return found;
}

/// The names within the functions that run on the host. The wrapper also follows them through
/// macros and other definitions.
void addHostNames(hpc::FileOp file, StringRef source, llvm::StringSet<> &names) {
  std::vector<Token> tokens = tokenize(source);
  llvm::erase_if(
      tokens, [&](const Token &token) { return token.directive || !file.isActiveAt(token.begin); });
  for (size_t at = 0, start = 0; at < tokens.size(); ++at) {
    if (!llvm::is_contained({";", "{", "}"}, tokens[at].text))
      continue;
    const auto headHas = [&](StringRef word) {
      return llvm::any_of(ArrayRef(tokens).slice(start, at - start),
                          [&](const Token &token) { return token.text == word; });
    };
    if (tokens[at].text == "{" && headHas("(")) {
      const bool onHost = headHas("__host__") || !(headHas("__device__") || headHas("__global__"));
      at = matchingBracket(tokens, at).value_or(tokens.size() - 1);
      for (; onHost && start < at; ++start)
        names.insert(tokens[start].text);
    }
    start = at + 1;
  }
}

} // namespace

void checkCudaArch(hpc::UnitOp device, const FileContents &sources, Severity severity,
                   Diagnostics &diagnostics) {
  auto host = dyn_cast_or_null<hpc::UnitOp>(device->getPrevNode());
  if (device.getSide() != hpc::Side::device || !host)
    return;
  llvm::StringSet<> hostNames;
  for (hpc::FileOp file : host.getOps<hpc::FileOp>())
    addHostNames(file, sources.at(file.getPath().str()), hostNames);
  for (hpc::FileOp hostFile : host.getOps<hpc::FileOp>()) {
    for (hpc::FileOp deviceFile : device.getOps<hpc::FileOp>()) {
      if (hostFile.getPath() != deviceFile.getPath() ||
          hostFile.getInactive() == deviceFile.getInactive())
        continue;
      std::string path = hostFile.getPath().str();
      std::vector<Token> tokens = tokenize(sources.at(path));
      Definitions onHost = definitionsOf(tokens, hostFile, deviceFile);
      for (const auto &[name, definition] : definitionsOf(tokens, deviceFile, hostFile))
        if (auto twin = onHost.find(name); hostNames.contains(name) && twin != onHost.end() &&
                                           twin->second.second != definition.second)
          diagnostics.add(
              {hpc::placeAt(path, sources.at(path), tokens[definition.first].begin), severity,
               "cuda-arch",
               "__CUDA_ARCH__ gives '" + name.str() +
                   "' one definition for the device and another for the host, and cpu can have "
                   "only "
                   "one; give them two names, or move the test into the functions that use it"});
    }
  }
}

} // namespace hpcm
