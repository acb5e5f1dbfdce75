#include "hpcm/Tokens/CxxBindings.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace hpcm {
namespace {

StringRef textAt(ArrayRef<Token> tokens, size_t index) {
  // An index before the first token has wrapped around.
  return index < tokens.size() ? tokens[index].text : "";
}

bool definesMpiScope(ArrayRef<Token> tokens, size_t index) {
  return tokens[index].text == "MPI" &&
         is_contained({"namespace", "class", "struct"}, textAt(tokens, index - 1)) &&
         is_contained({"{", ":", "="}, textAt(tokens, index + 1));
}

bool mayNameNamespace(StringRef text) {
  while (!(text = text.split("MPI").second).empty())
    if (!text.starts_with("_"))
      return true;
  return false;
}

} // namespace

bool namesMpiNamespace(ArrayRef<Token> tokens, size_t index) {
  if (tokens[index].text != "MPI")
    return false;
  size_t before = index - 1;
  if (textAt(tokens, before) == "::") {
    // In `Utilities::MPI` the scope touches the colons; in `return ::MPI` it does not.
    if (before > 0 && tokens[before - 1].isIdentifier &&
        tokens[before - 1].end() == tokens[before].begin)
      return false;
    --before;
  }
  bool isAliased = textAt(tokens, before) == "=" && textAt(tokens, before - 2) == "namespace";
  return textAt(tokens, index + 1) == "::" ||
         (textAt(tokens, index + 1) == ";" && (textAt(tokens, before) == "namespace" || isAliased));
}

bool usesCxxBindings(const std::map<std::string, std::string> &sources) {
  bool used = false;
  for (const auto &[path, text] : sources) {
    std::vector<Token> tokens = mayNameNamespace(text) ? tokenize(text) : std::vector<Token>();
    for (size_t index = 0; index < tokens.size(); ++index) {
      if (definesMpiScope(tokens, index))
        return false;
      used |= namesMpiNamespace(tokens, index);
    }
  }
  return used;
}

} // namespace hpcm
