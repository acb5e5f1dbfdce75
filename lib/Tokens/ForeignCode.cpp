#include "hpcm/Tokens/ForeignCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace hpcm {

StringRef foreignModelOfHeader(StringRef header) {
  if (header.starts_with("OpenCL/") || header.starts_with("CL/cl") ||
      header.starts_with("CL/opencl"))
    return "OpenCL";
  return header == "openacc.h" ? "OpenACC" : "";
}

static StringRef foreignModelOfPragma(StringRef text) {
  auto [first, rest] = getToken(text, " \t\r\n\\\"(");
  auto [second, third] = getToken(rest, " \t\r\n\\\"()");
  if (second == "declare")
    second = getToken(third, " \t\r\n\\\"()").first;
  if (first == "acc")
    return "OpenACC";
  return first == "omp" && second == "target" ? "OpenMP target" : "";
}

std::optional<unsigned> findHipOnlyInclude(StringRef text) {
  if (!text.contains("hip/hip_"))
    return std::nullopt;
  std::optional<unsigned> found;
  std::vector<Token> tokens = tokenize(text);
  for (size_t at = 0; at < tokens.size(); ++at) {
    StringRef word = tokens[at].text;
    if (word.ltrim("_\"").starts_with_insensitive("cuda") || word == "hpcmLaunch" ||
        word == "__HPCMCC__")
      return std::nullopt;
    if (!found && word == "include" && at > 0 && tokens[at].directive == at - 1 &&
        text.substr(tokens[at].end()).ltrim(" \t<\"").starts_with("hip/hip_"))
      found = tokens[at - 1].begin;
  }
  return found;
}

std::map<StringRef, unsigned> findForeignCode(StringRef text) {
  std::map<StringRef, unsigned> uses;
  if (std::optional<unsigned> include = findHipOnlyInclude(text))
    uses["HIP"] = *include;
  if (none_of(std::array{"CL/", "acc", "target"},
              [&](StringRef word) { return text.contains(word); }))
    return uses;
  std::vector<Token> tokens = tokenize(text);
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    StringRef rest = text.substr(tokens[at + 1].begin), model;
    bool isDirective = at > 0 && tokens[at].directive == at - 1;
    if (isDirective && tokens[at].text == "include")
      model = foreignModelOfHeader(getToken(rest, "<>\"\n").first);
    else if (tokens[at].text == (isDirective ? "pragma" : "_Pragma"))
      model = foreignModelOfPragma(rest);
    if (!model.empty())
      uses.try_emplace(model, tokens[at - isDirective].begin);
  }
  return uses;
}

} // namespace hpcm
