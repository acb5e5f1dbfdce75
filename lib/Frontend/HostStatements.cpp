// The text of the statements of host code, beside which the optimizations add their own.
#include "BodyLowering.h"

#include "hpcm/Dialect/SourceFacts.h"

#include "clang/AST/StmtOpenMP.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringSet.h"

using namespace clang;

namespace hpcm::frontend {
namespace {

/// One or more statements that one stretch of text spells, as a macro's may.
struct Written {
  SmallVector<const Stmt *, 1> statements;
  unsigned begin = 0, end = 0;
  bool isPlaced = false;
  /// Only a label, whose statement is the next one.
  bool isLabel = false;
  std::vector<hpcm::Token> tokens = {};
};

const Stmt *labelled(const Stmt *statement) {
  if (const auto *label = dyn_cast<SwitchCase>(statement))
    return label->getSubStmt();
  const auto *label = dyn_cast<LabelStmt>(statement);
  return label ? label->getSubStmt() : nullptr;
}

/// Clang ends an OpenMP directive with its line, and so too whatever statement ends in one.
SourceLocation endOf(const Stmt *statement) {
  if (const auto *directive = dyn_cast<OMPExecutableDirective>(statement))
    return directive->hasAssociatedStmt() && !directive->isStandaloneDirective()
               ? endOf(directive->getRawStmt())
               : directive->getEndLoc();
  if (!isa<IfStmt, ForStmt, WhileStmt, CXXForRangeStmt, AttributedStmt>(statement))
    return statement->getEndLoc();
  const Stmt *last = nullptr;
  for (const Stmt *child : statement->children())
    last = child ? child : last;
  return endOf(last);
}

bool isConditional(ArrayRef<hpcm::Token> tokens, size_t index) {
  return tokens[index].directive == index && index + 1 < tokens.size() &&
         llvm::is_contained({"if", "ifdef", "ifndef", "elif", "else", "endif"},
                            tokens[index + 1].text);
}

bool hasDirective(ArrayRef<hpcm::Token> tokens) {
  return llvm::any_of(tokens, [](const hpcm::Token &token) { return token.directive.has_value(); });
}

bool mayDefine(ArrayRef<hpcm::Token> tokens) {
  return llvm::any_of(llvm::enumerate(tokens), [](auto each) {
    return each.value().directive == each.index() - 1 &&
           llvm::is_contained({"define", "undef", "include"}, each.value().text);
  });
}

bool closesItsConditionals(ArrayRef<hpcm::Token> tokens) {
  int depth = 0;
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (!isConditional(tokens, index))
      continue;
    const StringRef name = tokens[index + 1].text;
    if (!name.starts_with("if") && depth == 0)
      return false;
    depth += int(name.starts_with("if")) - int(name == "endif");
  }
  return depth == 0;
}

/// Whether inactive text in a gap may be a part of the statement before or after it.
bool entangles(ArrayRef<hpcm::Token> gap) {
  bool isInBranch = false;
  for (size_t index = 0; index < gap.size(); ++index) {
    isInBranch |= isConditional(gap, index);
    if (gap[index].directive || !isInBranch)
      continue;
    const bool isLast = index + 1 < gap.size() && isConditional(gap, index + 1);
    if ((gap[index - 1].directive && llvm::is_contained({"else", "catch"}, gap[index].text)) ||
        (isLast && !llvm::is_contained({";", "{", "}"}, gap[index].text)))
      return true;
  }
  return false;
}

/// Whether a declaration in `declaring` may change what a name in `tokens` means.
bool concerns(const Written &declaring, const llvm::StringSet<> &names) {
  return llvm::any_of(declaring.statements, [&](const Stmt *statement) {
    const auto *declarations = dyn_cast<DeclStmt>(statement);
    return declarations && llvm::any_of(declarations->decls(), [&](const Decl *declaration) {
             const auto *variable = dyn_cast<VarDecl>(declaration);
             return !variable || !variable->getIdentifier() || names.contains(variable->getName());
           });
  });
}

/// Adds the names that a statement's macros use.
void addNamesUsed(const Stmt *statement, llvm::StringSet<> &names) {
  if (const auto *use = dyn_cast<DeclRefExpr>(statement); use && use->getDecl()->getIdentifier())
    names.insert(use->getDecl()->getName());
  for (const Stmt *child : statement->children())
    if (child)
      addNamesUsed(child, names);
}

std::array<int32_t, 2> reachOf(ArrayRef<Written> all, size_t index) {
  llvm::StringSet<> names;
  for (const hpcm::Token &token : all[index].tokens)
    names.insert(token.text);
  for (const Stmt *statement : all[index].statements)
    addNamesUsed(statement, names);
  // Beyond these, moving a statement gains little and finding out takes long.
  constexpr size_t farthest = 64;
  size_t first = index, last = index;
  while (first > 0 && index - first < farthest && !concerns(all[first - 1], names))
    --first;
  while (last + 1 < all.size() && last - index < farthest && !concerns(all[last + 1], names))
    ++last;
  return {int32_t(first > 0 ? all[first - 1].end : 0), int32_t(all[last].end)};
}

class BlockText {
public:
  BlockText(SourceMap &map, const LangOptions &language, FileID file)
      : map(map), language(language), file(file) {}

  void add(const Stmt *statement) {
    if (isa<NullStmt>(statement))
      return;
    const Stmt *inner = labelled(statement);
    const SourceManager &sources = map.sources;
    const SourceLocation begin = sources.getExpansionLoc(statement->getBeginLoc());
    SourceLocation last =
        sources.getExpansionRange(inner ? statement->getBeginLoc() : endOf(statement)).getEnd();
    Written written{{statement}};
    written.isLabel = inner != nullptr;
    if (sources.getFileID(begin) == file && sources.getFileID(last) == file) {
      if (auto next = Lexer::findNextToken(last, sources, language);
          next && next->is(tok::semi) && !inner)
        last = next->getLocation();
      written.begin = map.offsetOf(begin);
      written.end = map.offsetOf(
          last.getLocWithOffset(Lexer::MeasureTokenLength(last, sources, language)), true);
      written.isPlaced = !inner;
    }
    if (written.end && !all.empty() && written.begin < all.back().end && !all.back().isLabel &&
        !inner) {
      all.back().statements.push_back(statement);
      all.back().end = std::max(all.back().end, written.end);
    } else {
      if (written.end && !all.empty() && written.begin < all.back().end)
        written.isPlaced = all.back().isPlaced = false;
      all.push_back(std::move(written));
    }
    if (inner)
      add(inner);
  }

  std::vector<Written> all;

private:
  SourceMap &map;
  const LangOptions &language;
  FileID file;
};

} // namespace

void BodyLowering::noteExtent(hpc::LoopOp op, const Stmt *loop, const Stmt *body) {
  const SourceLocation start = map.sources.getExpansionLoc(loop->getBeginLoc());
  const hpc::SpanAttr first = map.spanOf(start);
  if (!first || (isa<CompoundStmt>(body) && loop->getBeginLoc().isMacroID() &&
                 body->getBeginLoc().isMacroID()))
    return;
  SmallVector<mlir::Attribute> spans;
  for (const Stmt *statement : {loop, body}) {
    BlockText found(map, unit.ast.getLangOpts(), map.sources.getFileID(start));
    found.add(statement);
    if (found.all.size() != 1 || !found.all[0].isPlaced ||
        (statement == body && found.all[0].begin <= first.getBegin()))
      return;
    spans.push_back(hpc::SpanAttr::get(builder.getContext(), first.getFile(), found.all[0].begin,
                                       found.all[0].end, false));
  }
  op->setAttr(hpc::extentAttribute, builder.getArrayAttr(spans));
}

bool BodyLowering::lowerAnchored(const CompoundStmt *block) {
  if (!map.workspace.isOptimized() || unit.isInDeviceCode() || valueBlocks ||
      block->getLBracLoc().isMacroID() || block->getRBracLoc().isMacroID())
    return false;
  const hpc::SpanAttr whole = map.spanOf(block->getSourceRange());
  const FileContents &sources = map.workspace.tree->sources;
  const auto source = whole ? sources.find(whole.getFile().str()) : sources.end();
  if (source == sources.end())
    return false;
  const StringRef text = source->second;
  BlockText found(map, unit.ast.getLangOpts(), map.sources.getFileID(block->getLBracLoc()));
  for (const Stmt *child : block->body())
    found.add(child);
  std::vector<Written> &all = found.all;

  std::vector<unsigned> gapBegins;
  std::vector<bool> followsDirective, followsConditional;
  for (size_t index = 0, at = whole.getBegin() + 1; index <= all.size(); ++index) {
    const bool isEnd = index == all.size();
    const std::vector<hpcm::Token> gap =
        tokenize(text.slice(at, isEnd ? whole.getEnd() - 1 : all[index].begin));
    gapBegins.push_back(at);
    followsDirective.push_back(!closesItsConditionals(gap) || mayDefine(gap));
    followsConditional.push_back(
        llvm::any_of(llvm::seq(gap.size()), [&](size_t each) { return isConditional(gap, each); }));
    const bool isTangled = entangles(gap);
    if (isTangled && index > 0)
      all[index - 1].isPlaced = false;
    if (isEnd)
      break;
    Written &written = all[index];
    written.tokens = tokenize(text.slice(written.begin, written.end));
    written.isPlaced &= !isTangled && closesItsConditionals(written.tokens);
    at = std::max<size_t>(at, written.end);
  }

  auto spanOf = [&](unsigned begin, unsigned end) {
    return hpc::SpanAttr::get(builder.getContext(), whole.getFile(), begin, end, false);
  };
  for (auto [index, written] : llvm::enumerate(all)) {
    const Stmt *first = written.statements.front();
    const bool declares = llvm::any_of(written.statements, llvm::IsaPred<DeclStmt>);
    auto op = hpc::StatementOp::create(
        builder,
        written.isPlaced ? map.locate(first->getBeginLoc(), spanOf(written.begin, written.end),
                                      spanOf(gapBegins[index], written.begin))
                         : locateStart(first),
        declares                         ? hpc::StatementKind::variable
        : written.statements.size() == 1 ? hpc::StatementKind::simple
                                         : hpc::StatementKind::rigid);
    if (followsDirective[index])
      op->setAttr(hpc::afterDirectiveAttribute, builder.getUnitAttr());
    if (followsConditional[index])
      op->setAttr(hpc::afterConditionalAttribute, builder.getUnitAttr());
    if (written.isPlaced && !hasDirective(written.tokens) &&
        llvm::any_of(written.tokens, [](const hpcm::Token &each) { return each.text == "("; }))
      op->setAttr(hpc::reachAttribute, builder.getDenseI32ArrayAttr(reachOf(all, index)));
    for (const Stmt *statement : written.statements)
      written.isLabel ? lowerLabel(statement) : lowerStatement(statement, /*inBlock=*/true);
  }
  return true;
}

} // namespace hpcm::frontend
