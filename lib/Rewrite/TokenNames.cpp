// What has no op is renamed token by token: includes, types, constants, and whatever stands in
// inactive branches, unused macros and files outside the build.

#include "SourceFile.h"

#include "hpcm/Tokens/CxxBindings.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace hpcm::rewrite {
namespace {

struct Include {
  /// The string, or the `<`.
  size_t token;
  StringRef header;
  bool isQuoted;
};

StringRef directiveOf(ArrayRef<Token> tokens, size_t token) {
  std::optional<size_t> hash = tokens[token].directive;
  return hash && *hash + 1 < tokens.size() ? tokens[*hash + 1].text : "";
}

/// `#include NAME` and `__has_include(NAME)`, for the headers that the table lists.
std::vector<Include> findIncludes(const SourceFile &file) {
  std::vector<Include> includes;
  ArrayRef<Token> tokens = file.tokens;
  for (size_t token = 2; token < tokens.size(); ++token) {
    bool isIncluded = tokens[token].directive == token - 2 && tokens[token - 1].text == "include";
    bool isProbed = tokens[token - 2].text == "__has_include" && tokens[token - 1].text == "(";
    char opening = tokens[token].text.front();
    if (!(isIncluded || isProbed) || (opening != '"' && opening != '<'))
      continue;
    StringRef header = file.text.substr(tokens[token].begin + 1).take_until([](char character) {
      return character == '"' || character == '>' || character == '\n';
    });
    if (api::findHeader(header))
      includes.push_back({token, header, opening == '"'});
  }
  return includes;
}

/// Whether an include names a file of the tree, which only looks like a vendor's header.
bool isOwnHeader(const Include &include, const SourceFile &file, const Sources &sources) {
  SmallString<128> sibling(sys::path::parent_path(file.report.path));
  sys::path::append(sibling, include.header);
  return file.isSettled(include.token) ||
         (include.isQuoted && sources.files.contains(sibling.str()));
}

/// A stand-in for MPI or CUDA that the build does not use, such as a serial `mpi.h` and its
/// `mpi.c`.
bool isUnusedStandIn(const SourceFile &file, ArrayRef<Include> includes, const Sources &sources) {
  if (!file.readings.empty())
    return false;
  if (sys::path::filename(file.report.path) == "mpi.h")
    return true;
  return any_of(includes, [&](const Include &include) {
    return include.header == "mpi.h" && isOwnHeader(include, file, sources);
  });
}

void warnUnlessActive(SourceFile &file, size_t token, StringRef id, std::string message,
                      Diagnostics &diagnostics) {
  // In active code the Frontend has told an API name from one of the program's own.
  if (!file.isActive(token) || enclosingMacro(file.tokens, token))
    diagnostics.add({file.placeOf(token), Severity::Warning, id.str(), std::move(message)});
}

void renameInclude(const Include &include, SourceFile &file, Sources &sources) {
  const api::Header &header = *api::findHeader(include.header);
  if (header.replacement == include.header)
    return;
  if (header.replacement.empty())
    return warnUnlessActive(
        file, include.token, "unsupported-header",
        api::describeUnsupported(include.header, header.advice, header.isMessaging),
        sources.diagnostics);
  unsigned begin = file.tokens[include.token].begin + 1;
  file.edit(begin, begin + include.header.size(),
            sources.usesCxxBindings && header.legacy == "mpi.h" ? "hpcm/mpi-cxx.h"
                                                                : header.replacement);
  ++file.report.renamedTokens;
}

/// What the start of a pasted name becomes, in a macro that no unit expands.
std::string guessFragment(StringRef fragment) {
  for (const api::Name &name : api::allNames())
    if (name.isRenamed() && name.legacy.starts_with(fragment) && api::hasLegacyPrefix(name.legacy))
      return api::renameFragment(fragment, name);
  return "";
}

/// In a template, `@NAME@`, `${NAME}` and `#cmakedefine NAME` are variables of the build.
bool isPlaceholder(size_t token, const SourceFile &file) {
  const Token &name = file.tokens[token];
  StringRef before = file.text.take_front(name.begin);
  return (before.ends_with("@") && file.text.substr(name.end()).starts_with("@")) ||
         before.ends_with("${") ||
         (name.directive == token - 2 && file.tokens[token - 1].text.starts_with("cmakedefine"));
}

void renameName(size_t token, SourceFile &file, Sources &sources) {
  ArrayRef<Token> tokens = file.tokens;
  StringRef text = tokens[token].text;
  const api::Name *name = api::findLegacy(text);
  std::string replacement = name && name->isRenamed() ? name->replacement.str() : "";

  if (sources.usesCxxBindings && namesMpiNamespace(tokens, token)) {
    // These are macros of the C library too, so no namespace can hold them.
    if (token + 2 < tokens.size() &&
        is_contained({"SEEK_SET", "SEEK_CUR", "SEEK_END"}, tokens[token + 2].text)) {
      file.edit(tokens[token].begin, tokens[token + 2].begin, "HPCM_");
      ++file.report.renamedTokens;
      return;
    }
    replacement = "HPCM";
  }

  std::optional<MacroDefinition> macro = enclosingMacro(tokens, token);
  if (macro && token >= macro->body && !is_contained(macro->parameters, text)) {
    if (tokens[token - 1].text == "##" && tokens[token - 2].text != ",")
      return;
    if (token + 1 < tokens.size() && tokens[token + 1].text == "##")
      replacement = guessFragment(text);
  }

  if (!replacement.empty() && !isPlaceholder(token, file)) {
    file.replaceToken(token, replacement);
    ++file.report.renamedTokens;
  } else if (name && name->kind == api::Kind::Unsupported) {
    warnUnlessActive(file, token, "unsupported-name",
                     api::describeUnsupported(text, name->advice, name->isMessaging),
                     sources.diagnostics);
  }
}

} // namespace

void renameTokens(SourceFile &file, Sources &sources) {
  std::vector<Include> includes = findIncludes(file);
  if (isUnusedStandIn(file, includes, sources))
    return;
  for (const Include &include : includes)
    if (!isOwnHeader(include, file, sources))
      renameInclude(include, file, sources);

  for (size_t token = 0; token < file.tokens.size(); ++token)
    if (file.tokens[token].isIdentifier && !file.isSettled(token) &&
        !is_contained({"include", "error", "warning"}, directiveOf(file.tokens, token)))
      renameName(token, file, sources);
}

} // namespace hpcm::rewrite
