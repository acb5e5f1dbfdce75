// Writes out the synchronization that a kernel got from a warp's lockstep:
//
//   s[t] += s[t + 16];       const auto step1 = s[t + 16];
//   s[t] += s[t + 8];        __syncwarp();
//                            s[t] += step1;
//                            __syncwarp();
//                            ...
//
// Within an `if` that only some lanes enter, a ballot before it gives the mask.

#include "SourceFile.h"

#include "hpcm/Analysis/WarpSynchronous.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hpcm::rewrite {
namespace {

/// The tokens [first, last] of a statement.
struct Statement {
  SourceFile *file = nullptr;
  size_t first = 0, last = 0;
  /// It is the whole body of an `if` or a loop.
  bool needsBraces = false;
};

std::optional<size_t> endOfStatement(ArrayRef<Token> tokens, size_t first) {
  if (first + 2 >= tokens.size() || tokens[first].directive)
    return std::nullopt;
  StringRef keyword = tokens[first].text;
  if (keyword == "{")
    return matchingBracket(tokens, first);
  if (keyword == "do") {
    std::optional<size_t> body = endOfStatement(tokens, first + 1);
    return body ? endOfStatement(tokens, *body + 1) : std::nullopt;
  }
  if (llvm::is_contained({"if", "for", "while", "switch"}, keyword)) {
    std::optional<size_t> header = matchingBracket(tokens, first + 1);
    std::optional<size_t> body = header ? endOfStatement(tokens, *header + 1) : std::nullopt;
    bool hasElse =
        body && keyword == "if" && *body + 1 < tokens.size() && tokens[*body + 1].text == "else";
    return hasElse ? endOfStatement(tokens, *body + 2) : body;
  }
  for (size_t at = first; at < tokens.size() && !tokens[at].directive; ++at) {
    if (tokens[at].text == ";")
      return at;
    if (tokens[at].text == "}")
      break;
    if (tokens[at].text == "(" || tokens[at].text == "{")
      at = matchingBracket(tokens, at).value_or(tokens.size());
  }
  return std::nullopt;
}

bool isSideEffectFree(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || isa<hpc::VarOp, hpc::BindOp>(op))
    return true;
  auto hasEffect = [](Operation *part) {
    auto load = dyn_cast<hpc::LoadOp>(part);
    return (load ? load.getIsVolatile() : !isa<hpc::SelectOp>(part) && hpc::hasEffects(part))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return !op->walk(hasEffect).wasInterrupted() && llvm::all_of(op->getOperands(), isSideEffectFree);
}

class WarpSyncWriter {
public:
  explicit WarpSyncWriter(Sources &sources) : sources(sources) {}

  /// Takes on a kernel's sites, or says why they cannot be written.
  std::string accept(const LockstepKernel &kernel) {
    for (const auto &[place, site] : kernel.sites) {
      std::optional<Statement> statement = statementOf(site.statement);
      if (!statement || (site.within && !operatorOf(site.statement, *statement)))
        return "a macro or another construct hides the statement";
      if (mayRunOnHost(site.statement))
        return "the function is also compiled for the host";
    }
    for (const auto &[place, branch] : kernel.partialBranches) {
      std::optional<Statement> statement = statementOf(branch);
      if (!statement || !conditionOf(*statement) || !isSideEffectFree(branch->getOperand(0)))
        return "it is not known which lanes enter the branch";
    }
    for (const auto &[place, function] : kernel.partialFunctions)
      if (!bodyOf(function))
        return "only some lanes of a warp may call the function";
    partialFunctions.insert(kernel.partialFunctions.begin(), kernel.partialFunctions.end());
    for (const auto &[place, site] : kernel.sites) {
      WarpSyncSite &merged = sites.try_emplace(place, site).first->second;
      merged.before |= site.before;
      merged.within |= site.within;
    }
    for (const auto &[place, branch] : kernel.partialBranches) {
      sites.try_emplace(place, WarpSyncSite{branch});
      masks.try_emplace(place);
    }
    return "";
  }

  void write() {
    for (const auto &[place, function] : partialFunctions)
      writeEntry(place, function);
    for (const auto &[place, site] : sites)
      if (std::optional<Statement> statement = statementOf(site.statement))
        write(place, site, *statement);
    for (const auto &[where, text] : insertions)
      where.first->edit(where.second, where.second, text);
  }

private:
  std::optional<std::pair<SourceFile *, size_t>> tokenOf(Operation *op) {
    Place place = hpc::placeOf(op->getLoc());
    auto found = sources.files.find(place.file);
    if (found == sources.files.end())
      return std::nullopt;
    SourceFile &file = found->second;
    size_t token = *llvm::partition_point(llvm::seq<size_t>(0, file.tokens.size()),
                                          [&](size_t at) { return file.placeOf(at) < place; });
    if (token == 0 || token >= file.tokens.size() || file.placeOf(token) != place)
      return std::nullopt;
    return std::pair(&file, token);
  }

  std::optional<Statement> statementOf(Operation *op) {
    auto start = tokenOf(op);
    if (!start)
      return std::nullopt;
    auto [file, first] = *start;
    ArrayRef<Token> tokens = file->tokens;
    // A declaration's place is its name.
    if (isa<hpc::VarOp, hpc::BindOp>(op))
      while (first > 1 && !tokens[first - 1].directive && tokens[first - 1].text != "else" &&
             (tokens[first - 1].isIdentifier ||
              llvm::is_contained({"*", "&", "::", "<", ">"}, tokens[first - 1].text)))
        --first;
    size_t previous = first - 1;
    while (previous > 0 && tokens[previous].directive)
      --previous;
    StringRef before = tokens[previous].text;
    bool needsBraces = llvm::is_contained({")", "else", "do"}, before);
    std::optional<size_t> last = endOfStatement(tokens, first);
    if (needsBraces ? !last || previous != first - 1 : !llvm::is_contained({";", "{", "}"}, before))
      return std::nullopt;
    // The parts of a loop's header end in semicolons too.
    if (Region *region = op->getParentRegion();
        isa<hpc::LoopOp>(region->getParentOp()) && region->getRegionNumber() != 1)
      return std::nullopt;
    return Statement{file, first, last.value_or(first), needsBraces};
  }

  /// The opening brace of a named function.
  std::optional<std::pair<SourceFile *, size_t>> bodyOf(Operation *function) {
    auto name = tokenOf(function);
    if (!name || name->second + 2 >= name->first->tokens.size())
      return std::nullopt;
    ArrayRef<Token> tokens = name->first->tokens;
    size_t open = name->second + 1;
    if (tokens[name->second].text == "operator" && tokens[open + 1].text == ")")
      open += 2;
    std::optional<size_t> close =
        tokens[open].text == "(" ? matchingBracket(tokens, open) : std::nullopt;
    size_t brace = close ? *close + 1 : tokens.size();
    while (brace < tokens.size() && llvm::is_contained({"const", "noexcept"}, tokens[brace].text))
      ++brace;
    if (brace + 1 >= tokens.size() || tokens[brace].text != "{" || tokens[brace].directive)
      return std::nullopt;
    return std::pair(name->first, brace);
  }

  void writeEntry(const Place &place, Operation *function) {
    auto [file, brace] = *bodyOf(function);
    StringRef lead = lineUpTo(*file, brace + 1);
    std::string newline = file->text.contains("\r\n") ? "\r\n" : "\n";
    masks[place] = newName("lanes", &function->getRegion(0).front().front());
    insertions[{file, file->tokens[brace].end()}] +=
        (lead.trim().empty() ? newline + lead.str() : " ") + "const unsigned " + masks[place] +
        " = __activemask();";
  }

  bool mayRunOnHost(Operation *op) {
    auto name = tokenOf(op->getParentOfType<FunctionOpInterface>());
    if (!name)
      return false;
    ArrayRef<Token> tokens = name->first->tokens;
    for (size_t at = name->second; at > 0 && tokens[at].text != ";" && tokens[at].text != "}"; --at)
      if (tokens[at - 1].text == "__host__" && !tokens[at - 1].directive)
        return true;
    return false;
  }

  /// The token of an assignment's operator, if its target can be written after its value.
  static std::optional<size_t> operatorOf(Operation *op, const Statement &statement) {
    auto assign = cast<hpc::AssignOp>(op);
    ArrayRef<Token> tokens = statement.file->tokens;
    hpc::SpanAttr target = assign.getObject().getDefiningOp()
                               ? hpc::spanOf(assign.getObject().getDefiningOp())
                               : hpc::SpanAttr();
    if (!assign.getValue() || !target || target.getInMacroBody() ||
        target.getBegin() != tokens[statement.first].begin || !isSideEffectFree(assign.getObject()))
      return std::nullopt;
    for (size_t at = statement.first + 1; at + 1 < statement.last; ++at)
      if (tokens[at - 1].end() == target.getEnd() && tokens[at].text == assign.getSpelling() &&
          tokens[at + 1].text != "{")
        return at;
    return std::nullopt;
  }

  /// The text between the parentheses of an `if`.
  static std::optional<std::string> conditionOf(const Statement &statement) {
    ArrayRef<Token> tokens = statement.file->tokens;
    size_t open = statement.first + 1;
    std::optional<size_t> close = matchingBracket(tokens, open);
    if (tokens[statement.first].text != "if" || tokens[open].text != "(" || !close)
      return std::nullopt;
    return statement.file->render(tokens[open + 1].begin, tokens[*close - 1].end());
  }

  /// The lanes that reach `op`; empty for all.
  std::string maskAt(Operation *op) {
    for (; !isa<FunctionOpInterface>(op); op = op->getParentOp()) {
      auto branch = dyn_cast<hpc::IfOp>(op->getParentOp());
      auto mask = branch ? masks.find(hpc::placeOf(branch.getLoc())) : masks.end();
      if (mask == masks.end())
        continue;
      if (op->getParentRegion() == &branch.getWhenTrue())
        return mask->second;
      std::string outer = maskAt(branch);
      return (outer.empty() ? "~" : outer + " & ~") + mask->second;
    }
    auto entry = masks.find(hpc::placeOf(op->getLoc()));
    return entry == masks.end() ? "" : entry->second;
  }

  /// A name that neither the tree nor this function's earlier edits use.
  std::string newName(StringRef stem, Operation *op) {
    if (words.empty())
      for (const auto &[path, file] : sources.files)
        for (const Token &token : file.tokens)
          words.insert(token.text);
    unsigned &count =
        counts[{hpc::placeOf(op->getParentOfType<FunctionOpInterface>().getLoc()), stem}];
    std::string name;
    do
      name = stem.str() + std::to_string(++count);
    while (words.contains(name));
    return name;
  }

  static StringRef lineUpTo(const SourceFile &file, size_t token) {
    StringRef before = file.text.take_front(file.tokens[token].begin);
    return before.substr(before.find_last_of('\n') + 1);
  }

  void write(const Place &place, const WarpSyncSite &site, const Statement &statement) {
    SourceFile &file = *statement.file;
    ArrayRef<Token> tokens = file.tokens;
    StringRef lead = lineUpTo(file, statement.first);
    bool hasOwnLine = lead.trim().empty();
    std::string newline = file.text.contains("\r\n") ? "\r\n" : "\n";
    std::string gap = hasOwnLine ? newline + lead.str() : " ";
    std::string mask = maskAt(site.statement), wait = "__syncwarp(" + mask + ");";

    std::string before = site.before ? wait + gap : "";
    if (auto own = masks.find(place); own != masks.end()) {
      own->second = newName("lanes", site.statement);
      std::string condition = conditionOf(statement).value_or("");
      if (cast<hpc::IfOp>(site.statement).getCondition().getDefiningOp<hpc::CastOp>())
        condition = "bool(" + condition + ")";
      before += "const unsigned " + own->second + " = __ballot_sync(" +
                (mask.empty() ? "0xffffffff" : mask) + ", " + condition + ");" + gap;
    }

    unsigned end = tokens[statement.last].end();
    if (statement.needsBraces) {
      StringRef outer = lineUpTo(file, statement.first - 1).take_while(llvm::isSpace);
      insertions[{&file, tokens[statement.first - 1].end()}] += " {";
      insertions[{&file, end}].insert(0, (hasOwnLine ? newline + outer.str() : " ") + "}");
    }
    // A pragma belongs to the loop after it.
    size_t first = statement.first;
    while (tokens[first - 1].directive && tokens[*tokens[first - 1].directive + 1].text == "pragma")
      first = *tokens[first - 1].directive;
    if (first != statement.first)
      insertions[{&file, tokens[first].begin - lineUpTo(file, first).size()}] +=
          lead.str() + StringRef(before).drop_back(lead.size()).str();
    else
      insertions[{&file, tokens[first].begin}] += before;
    if (site.within)
      split(cast<hpc::AssignOp>(site.statement), statement, gap + wait + gap);
  }

  void split(hpc::AssignOp assign, const Statement &statement, const std::string &wait) {
    SourceFile &file = *statement.file;
    ArrayRef<Token> tokens = file.tokens;
    size_t value = operatorOf(assign, statement).value_or(statement.first) + 1;
    unsigned begin = tokens[statement.first].begin;
    std::string target = file.render(begin, tokens[value].begin), name, declaration;
    // In `s[t] = sum = sum + s[t + 16]`, the value has a name already.
    if (tokens[value].isIdentifier && llvm::is_contained({"=", "+="}, tokens[value + 1].text)) {
      name = tokens[value].text;
    } else {
      name = newName("step", assign);
      declaration = "const auto " + name + " = ";
    }
    file.overwrite(begin, tokens[value].begin, declaration, false);
    insertions[{&file, tokens[statement.last].end()}].insert(0, wait + target + name + ";");
  }

  Sources &sources;
  std::map<Place, WarpSyncSite> sites;
  std::map<Place, Operation *> partialFunctions;
  /// The variable that holds the lanes of each partial branch or function.
  std::map<Place, std::string> masks;
  std::map<std::pair<SourceFile *, unsigned>, std::string> insertions;
  std::map<std::pair<Place, StringRef>, unsigned> counts;
  llvm::StringSet<> words;
};

} // namespace

void writeWarpSync(ModuleOp module, Sources &sources, Severity ifLeft) {
  WarpSyncWriter writer(sources);
  for (LockstepKernel &kernel :
       findLockstepKernels(llvm::to_vector(module.getOps<hpc::UnitOp>()))) {
    if (kernel.obstacle.empty())
      kernel.obstacle = writer.accept(kernel);
    if (!kernel.obstacle.empty())
      sources.diagnostics.add(describeLockstep(kernel, ifLeft));
    else
      sources.diagnostics.add({kernel.evidence, Severity::Remark, "warp-sync-added",
                               "this relied on the threads of a warp running in lockstep, and now "
                               "has __syncwarp() between its steps"});
  }
  writer.write();
}

} // namespace hpcm::rewrite
