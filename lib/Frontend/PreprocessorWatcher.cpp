#include "PreprocessorWatcher.h"

#include "hpcm/Tokens/ForeignCode.h"

#include "clang/Lex/MacroArgs.h"

using namespace clang;

namespace hpcm::frontend {

using Origin = SourceMap::Origin;

static void reportOutsideUse(UnitBuilder &unit, SourceLocation at, const Twine &use,
                             bool isMessaging) {
  const SourceManager &sources = unit.map.sources;
  unit.problem(at, "outside-tree",
               "'" + sources.getFilename(sources.getSpellingLoc(at)) + "' " + use +
                   ", but lies outside the tree; migrate a folder that holds it too, or build " +
                   (isMessaging ? "with HPCM_COMM=mpi" : "without it"),
               isMessaging);
}

PreprocessorWatcher::PreprocessorWatcher(UnitBuilder &unit, Preprocessor &preprocessor)
    : unit(unit), map(unit.map), sources(unit.map.sources) {
  preprocessor.setTokenWatcher([this](const clang::Token &token) { seeToken(token); });
}

void PreprocessorWatcher::LexedFileChanged(FileID file, LexedFileChangeReason reason,
                                           SrcMgr::CharacteristicKind, FileID, SourceLocation) {
  if (reason == LexedFileChangeReason::EnterFile &&
      map.isInTree(sources.getLocForStartOfFile(file)))
    readings.try_emplace(file);
}

void PreprocessorWatcher::SourceRangeSkipped(SourceRange range, SourceLocation) {
  auto *reading = readings.find(sources.getFileID(range.getBegin()));
  if (reading != readings.end())
    reading->second.emplace_back(map.offsetOf(range.getBegin()), map.offsetOf(range.getEnd()));
}

bool PreprocessorWatcher::finish() {
  llvm::MapVector<StringRef, std::pair<FileID, Ranges>> files;
  for (auto &[id, skipped] : readings) {
    auto [file, isNew] =
        files.try_emplace(map.pathOf(*sources.getFileEntryRefForID(id)), id, skipped);
    if (isNew)
      continue;
    Ranges common;
    for (auto [begin, end] : file->second.second)
      for (auto [otherBegin, otherEnd] : skipped)
        if (std::max(begin, otherBegin) < std::min(end, otherEnd))
          common.emplace_back(std::max(begin, otherBegin), std::min(end, otherEnd));
    file->second.second = common;
  }

  bool mentionsArchitecture = false;
  auto builder = mlir::OpBuilder::atBlockBegin(unit.unit.getBody());
  for (auto &[path, file] : files) {
    SmallVector<int32_t> inactive;
    for (auto [begin, end] : file.second)
      inactive.append({int32_t(begin), int32_t(end)});
    hpc::FileOp::create(builder, map.locate(sources.getLocForStartOfFile(file.first)), path,
                        map.checksumOf(file.first), inactive);
    mentionsArchitecture |= sources.getBufferData(file.first).contains("__CUDA_ARCH__");
  }
  return mentionsArchitecture;
}

bool PreprocessorWatcher::FileNotFound(StringRef name) {
  const api::Header *header = api::findHeader(name);
  bool isLibrary = header ? header->replacement.empty() && !header->isMessaging
                          : !foreignModelOfHeader(name).empty();
  if (isLibrary)
    unit.lackLibrary();
  return isLibrary;
}

void PreprocessorWatcher::InclusionDirective(SourceLocation hash, const clang::Token &,
                                             StringRef name, bool, CharSourceRange nameRange,
                                             OptionalFileEntryRef file, StringRef, StringRef,
                                             const Module *, bool, SrcMgr::CharacteristicKind) {
  const api::Header *header = api::findHeader(name);
  if (!header)
    return;
  Origin included = file ? map.originOf(*file) : Origin::NotAFile;
  SourceLocation at = nameRange.getBegin();
  legacyHeaderIncluded |= included == Origin::Legacy;
  // A library that keeps its name needs no edit, and what its own headers include is its affair.
  if (header->replacement == name ||
      (header->legacy.ends_with("/") && map.spellingOrigin(hash) != Origin::Tree &&
       sources.isInSystemHeader(hash)))
    return;
  if (included == Origin::Tree)
    unit.keep(at);
  else if (header->replacement.empty() && !header->isMessaging)
    unit.needsCuda(at, "unsupported-header", api::describeUnsupported(name, header->advice, false));
  else if (header->replacement.empty())
    unit.problem(at, "unsupported-header",
                 api::describeUnsupported(name, header->advice, header->isMessaging));
  else if (map.spellingOrigin(hash) == Origin::Outside)
    reportOutsideUse(unit, at, "includes '" + name + "'", header->isMessaging);
  else if (at.isMacroID())
    unit.problem(at, "computed-include",
                 "a macro names the header '" + name + "'; include it directly");
}

void PreprocessorWatcher::MacroExpands(const clang::Token &name,
                                       const clang::MacroDefinition &definition, SourceRange,
                                       const MacroArgs *arguments) {
  const MacroInfo &macro = *definition.getMacroInfo();
  if (map.spellingOrigin(macro.getDefinitionLoc()) == Origin::Legacy)
    return seeLegacyName(name);
  seeToken(name);
  if (!arguments)
    return;
  ArrayRef<clang::Token> body = macro.tokens();
  for (size_t index = 0; index + 1 < body.size(); ++index) {
    if (body[index + 1].isNot(tok::hashhash) || !body[index].getIdentifierInfo())
      continue;
    int parameter = macro.getParameterNum(body[index].getIdentifierInfo());
    if (parameter < 0)
      continue;
    const clang::Token *argument = arguments->getUnexpArgument(parameter);
    if (unsigned length = MacroArgs::getArgLength(argument))
      pastedArguments[{name.getLocation(), body[index].getLocation()}] =
          argument[length - 1].getLocation();
  }
}

/// Where the leftmost piece of a pasted token is written; any other token is its own.
SourceLocation PreprocessorWatcher::firstFragment(SourceLocation location) {
  location = map.writtenAt(location);
  if (!location.isMacroID() || !sources.isWrittenInScratchSpace(sources.getSpellingLoc(location)))
    return location;
  SourceLocation inBody = sources.getImmediateExpansionRange(location).getBegin();
  if (!inBody.isMacroID())
    return inBody;
  SourceLocation use = sources.getImmediateExpansionRange(inBody).getBegin();
  auto argument = pastedArguments.find({use, sources.getSpellingLoc(inBody)});
  return argument == pastedArguments.end() ? inBody : firstFragment(argument->second);
}

void PreprocessorWatcher::seeLegacyName(const clang::Token &token) {
  StringRef name = token.getIdentifierInfo()->getName();
  SourceLocation fragment = firstFragment(token.getLocation());
  // System headers test the compiler's own macros, such as __CUDACC__, and work either way.
  if (map.spellingOrigin(fragment) == Origin::Outside && api::hasLegacyPrefix(name))
    reportOutsideUse(unit, fragment, api::findLegacy(name)->isMessaging ? "uses MPI" : "uses CUDA",
                     api::findLegacy(name)->isMessaging);
  else if (fragment != map.writtenAt(token.getLocation()))
    unit.paste(fragment, name);
}

void PreprocessorWatcher::seeToken(const clang::Token &token) {
  if (token.isNot(tok::identifier) || !legacyHeaderIncluded)
    return;
  StringRef name = token.getIdentifierInfo()->getName();
  const api::Name *known = api::findLegacy(name);
  if (known && known->kind == api::Kind::Unsupported) {
    if (!map.isInTree(token.getLocation()))
      return;
    std::string message = api::describeUnsupported(name, known->advice, known->isMessaging);
    if (known->isMessaging || known->isRemoved)
      unit.problem(token.getLocation(), "unsupported-name", message, known->isMessaging);
    else
      unit.needsCuda(token.getLocation(), "unsupported-name", message);
  } else if (token.getLocation().isMacroID() && api::hasLegacyPrefix(name)) {
    // A pasted name of the program's own, whose fragment must stay as it is.
    SourceLocation fragment = firstFragment(token.getLocation());
    if (fragment != map.writtenAt(token.getLocation()))
      unit.paste(fragment, name);
  }
}

} // namespace hpcm::frontend
