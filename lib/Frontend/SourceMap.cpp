#include "SourceMap.h"

#include "hpcm/Dialect/Anchors.h"

#include "clang/Basic/FileManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

std::optional<StringRef> relativeTo(StringRef folder, StringRef path) {
  if (path.consume_front(folder) && (folder.ends_with("/") || path.consume_front("/")))
    return path;
  return std::nullopt;
}

} // namespace

SourceMap::File SourceMap::describe(FileEntryRef entry) {
  auto [known, isNew] = files.try_emplace(&entry.getFileEntry());
  File &file = known->second;
  if (!isNew)
    return file;
  StringRef path = sources.getFileManager().getCanonicalName(entry);
  std::optional<StringRef> inTree = relativeTo(workspace.root, path);
  if (workspace.kernelsOnly && entry != sources.getFileEntryRefForID(sources.getMainFileID()))
    inTree.reset();
  const ParsedTree *tree = workspace.tree;
  // A build folder is no part of the tree, even where it lies in it.
  if (tree && inTree && !tree->files.find(*inTree) &&
      llvm::any_of(tree->files.leftOut,
                   [&](StringRef folder) { return relativeTo(folder, *inTree); }))
    inTree.reset();

  if (relativeTo(workspace.headers.runtime + "/hpcm", path)) {
    file.origin = Origin::Runtime;
  } else if (relativeTo(workspace.headers.legacy, path)) {
    file.origin = Origin::Legacy;
  } else if (inTree) {
    file.origin = Origin::Tree;
    path = *inTree;
    if (auto patch = workspace.patched.find(path); patch != workspace.patched.end())
      file.patch = &patch->second;
  } else if (tree &&
             (tree->files.templated.contains(llvm::sys::path::filename(path).str()) ||
              (!tree->generatedFolder.empty() && relativeTo(tree->generatedFolder, path)))) {
    file.origin = Origin::Generated;
  } else {
    file.origin = Origin::Outside;
  }
  file.path = mlir::StringAttr::get(&context, path);
  return file;
}

SourceMap::File SourceMap::describe(SourceLocation fileLocation) {
  OptionalFileEntryRef entry = sources.getFileEntryRefForID(sources.getFileID(fileLocation));
  return entry ? describe(*entry) : File();
}

SourceMap::Origin SourceMap::spellingOrigin(SourceLocation location) {
  return describe(sources.getSpellingLoc(location)).origin;
}

bool SourceMap::isInTree(SourceLocation location) {
  return describe(sources.getExpansionLoc(location)).origin == Origin::Tree;
}

std::string SourceMap::checksumOf(FileID file) {
  const PatchedFile *patch = describe(sources.getLocForStartOfFile(file)).patch;
  return patch ? patch->checksum : hpc::checksumOf(sources.getBufferData(file));
}

unsigned SourceMap::offsetOf(SourceLocation location, bool isEnd) {
  unsigned offset = sources.getFileOffset(location);
  const PatchedFile *patch = describe(location).patch;
  if (!patch)
    return offset;
  for (const Edit &edit : patch->edits) {
    if (offset <= edit.begin)
      break;
    if (offset < edit.begin + edit.text.size())
      return isEnd ? edit.end : edit.begin;
    offset = offset - edit.text.size() + (edit.end - edit.begin);
  }
  return offset;
}

/// `location`, then each macro use or parameter whose expansion it begins (or ends), outwards.
SmallVector<SourceLocation> SourceMap::widen(SourceLocation location, bool isEnd) {
  SmallVector<SourceLocation> chain = {location};
  while (location.isMacroID()) {
    SourceLocation outer;
    if (isEnd) {
      int length = Lexer::MeasureTokenLength(sources.getSpellingLoc(location), sources, language);
      // The closing chevron was lexed as CUDA, where it is one token.
      if (spellingOrigin(location) == Origin::Legacy &&
          StringRef(sources.getCharacterData(location)).starts_with(">>>"))
        length = 3;
      if (!sources.isAtEndOfImmediateMacroExpansion(location.getLocWithOffset(length), &outer))
        break;
    } else if (!sources.isAtStartOfImmediateMacroExpansion(location, &outer)) {
      break;
    }
    chain.push_back(location = outer);
  }
  return chain;
}

hpc::SpanAttr SourceMap::spanInOneContext(SourceLocation begin, SourceLocation end, Prefer prefer) {
  SourceLocation beginParameter, endParameter;
  if (sources.isMacroArgExpansion(begin, &beginParameter)) {
    if (!sources.isMacroArgExpansion(end, &endParameter) || beginParameter != endParameter)
      return {};
    return spanOf({sources.getImmediateSpellingLoc(begin), sources.getImmediateSpellingLoc(end)},
                  prefer);
  }
  if (sources.getFileID(begin) != sources.getFileID(end))
    return {};
  SourceLocation first = sources.getSpellingLoc(begin), last = sources.getSpellingLoc(end);
  File file = describe(first);
  if (file.origin != Origin::Tree || last < first)
    return {};
  last = last.getLocWithOffset(Lexer::MeasureTokenLength(last, sources, language));
  return hpc::SpanAttr::get(&context, file.path, offsetOf(first), offsetOf(last, /*isEnd=*/true),
                            begin.isMacroID());
}

hpc::SpanAttr SourceMap::spanOf(SourceRange range, Prefer prefer) {
  if (range.isInvalid())
    return {};
  SmallVector<SourceLocation> begins = widen(range.getBegin(), /*isEnd=*/false);
  SmallVector<SourceLocation> ends = widen(range.getEnd(), /*isEnd=*/true);
  hpc::SpanAttr found;
  for (SourceLocation begin : begins) {
    for (SourceLocation end : ends) {
      hpc::SpanAttr span = spanInOneContext(begin, end, prefer);
      if (!span)
        continue;
      // Outside every macro body there is nothing left to choose: `CHECK(call)` is more than
      // `call`.
      if (prefer == Prefer::Innermost || !span.getInMacroBody())
        return span;
      found = span;
    }
  }
  return found;
}

SourceLocation SourceMap::writtenAt(SourceLocation location) {
  while (location.isMacroID()) {
    if (sources.isMacroArgExpansion(location))
      location = sources.getImmediateSpellingLoc(location);
    else if (spellingOrigin(location) == Origin::Legacy)
      location = sources.getImmediateExpansionRange(location).getBegin();
    else
      break;
  }
  return location;
}

hpc::TextLoc SourceMap::locate(SourceLocation at, hpc::SpanAttr span,
                               ArrayRef<hpc::SpanAttr> marks) {
  mlir::Builder builder(&context);
  at = sources.getFileLoc(at);
  PresumedLoc place = sources.getPresumedLoc(at, /*UseLineDirectives=*/workspace.kernelsOnly);
  mlir::StringAttr path = describe(at).path;
  if (!path || workspace.kernelsOnly)
    path = builder.getStringAttr(place.isValid() ? place.getFilename() : "");
  auto markAttributes = llvm::map_to_vector(marks, [&](hpc::SpanAttr mark) {
    return mark ? mlir::Attribute(mark) : builder.getUnitAttr();
  });
  unsigned line = place.isValid() ? place.getLine() : 0;
  unsigned column =
      place.isValid() ? offsetOf(at) - offsetOf(at.getLocWithOffset(1 - place.getColumn())) + 1 : 0;
  return hpc::TextLoc::get(&context, path, line, column, span,
                           marks.empty() ? mlir::ArrayAttr() : builder.getArrayAttr(markAttributes),
                           /*digest=*/0, /*operands=*/{});
}

} // namespace hpcm::frontend
