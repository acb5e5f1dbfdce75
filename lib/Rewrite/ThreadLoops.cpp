#include "ThreadLoops.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace hpcm::rewrite {
namespace {

StringRef nameOf(const Statement &declaration) {
  return hpc::sourceNameOf(declaration.variable.getDefiningOp());
}

void addNames(StringRef text, llvm::StringSet<> &names) {
  for (const Token &token : tokenize(text))
    if (token.isIdentifier && !token.directive)
      names.insert(token.text);
}

bool holdsLambda(Operation *function) {
  return function
      ->walk([](hpc::OpaqueOp op) {
        return op.getConstruct() == "LambdaExpr" ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

std::string keeper(StringRef name) {
  return formatv(
      " const ::hpcm::cpu::Keeper<decltype({0})> hpcm_keeper_{0}({0}, hpcm_kept_{0}, hpcm_t);",
      name);
}

} // namespace

bool mayLeave(const Statement &statement) {
  return llvm::any_of(statement.ops, [](Operation *root) {
    return root
        ->walk([&](Operation *op) {
          Operation *target = targetOfJump(op);
          return isa<hpc::ReturnOp>(op) || (target && !root->isAncestor(target))
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  });
}

ThreadLoops::ThreadLoops(BlockPlan &plan, StatementText &text, std::string &out)
    : hidesIndices(!holdsLambda(plan.function)), plan(plan), text(text), out(out) {}

void ThreadLoops::add(const Statement &statement) {
  pending.push_back(
      {&statement, statement.variable ? "" : text.of(statement), text.endOf(statement)});
}

void ThreadLoops::addContribution(const Statement &statement, Operation *call) {
  const std::string name = text.exchangeName(call), part = text.contribution(call);
  const std::string types =
      probe("decltype(" + part + "), decltype(" + text.originalCall(call) + ")", pending.size());
  out += formatv(" ::hpcm::cpu::ExchangeFor<{0}> {1}(hpcm_blocks);", types, name);
  // What the statement names is needed again after the exchange.
  const hpc::SpanAttr span = hpc::spanOf(statement.anchor);
  const unsigned start = statement.variable ? hpc::markOf(statement.anchor, 1).getEnd()
                         : span             ? span.getBegin()
                                            : hpc::markOf(statement.anchor, 0).getBegin();
  pending.push_back({&statement,
                     formatv("{0}{1}.put(hpcm_t, {2});", text.lineMarker(call), name, part), start,
                     /*isContribution=*/true});
}

bool ThreadLoops::pendingMayLeave() const {
  return llvm::any_of(pending, [](const Piece &piece) {
    return !piece.isContribution && mayLeave(*piece.statement);
  });
}

bool ThreadLoops::pendingPhaseWrites() const {
  return llvm::any_of(pending, [&](const Piece &piece) {
    return plan.isPhase(*piece.statement) && plan.effects.of(piece.statement->ops).writes;
  });
}

std::string ThreadLoops::lambda(const Twine &body, StringRef result) const {
  return formatv("[&](const int hpcm_t, const int hpcm_k, const unsigned hpcm_first, const ::uint3 "
                 "{0}) __attribute__((always_inline)){1} {{{2}\n}",
                 hidesIndices ? "threadIdx" : "", result, body);
}

std::string ThreadLoops::prologue(StringRef body, ArrayRef<const Statement *> users) const {
  llvm::StringSet<> names;
  addNames(body, names);
  std::string all;
  for (const auto &[declaration, keeping] : llvm::reverse(visible)) {
    const StringRef name = nameOf(*declaration);
    if (!names.contains(name))
      continue;
    std::string one;
    if (keeping == Keeping::InPlace) {
      one = formatv(" auto &{0} = hpcm_kept_{0}[hpcm_t];", name);
    } else if (keeping == Keeping::Copied) {
      one = formatv(" hpcm_type_{0} {0} = hpcm_kept_{0}[hpcm_t];", name);
      const auto isByUser = [&](Operation *writer) {
        const Statement *at = plan.tree.holding(writer);
        return llvm::any_of(users, [&](const Statement *user) {
          return at == user || (!plan.isHoisted(*user) && at->isWithin(user));
        });
      };
      if (llvm::any_of(plan.effects.useOf(declaration->variable).writers, isByUser))
        one += keeper(name);
    } else {
      const std::string first = text.firstOf(declaration->variable);
      one = text.declaration(*declaration) + first;
      if (plan.values->roleOf(declaration->variable) == Role::Induction)
        one += formatv(" ::hpcm::cpu::stepBy(hpcm_step_{0}, {0}{1});", name,
                       first.empty() ? "" : ", hpcm_first_" + name.str());
      addNames(one, names);
    }
    all.insert(0, one);
  }
  return all;
}

std::string ThreadLoops::probe(const Twine &types, size_t pieces) {
  std::string body = (" return ::hpcm::cpu::Types<" + types + ">();").str();
  llvm::StringSet<> names;
  addNames(body, names);
  for (const Piece &piece : llvm::reverse(ArrayRef(pending).take_front(pieces))) {
    if (!piece.text.empty() || !names.contains(nameOf(*piece.statement)))
      continue;
    const std::string declared = declare(*piece.statement, std::nullopt);
    addNames(declared, names);
    body.insert(0, declared);
  }
  const std::string name = "hpcm_probe" + std::to_string(probes++);
  out +=
      formatv(" const auto {0} = {1};", name, lambda(prologue(body, {}) + " {" + body + "}", ""));
  return "decltype(" + name + "(0, 0, 0, ::uint3()))";
}

std::optional<ThreadLoops::Keeping> ThreadLoops::chooseKeeping(const Statement &declaration,
                                                               bool isVector, bool endsScope) {
  Value variable = declaration.variable;
  if (plan.values->roleOf(variable) != Role::Varying)
    return Keeping::Recomputed;
  const bool isReference = variable.getDefiningOp<hpc::BindOp>() != nullptr;
  const ObjectUse use = isReference ? ObjectUse() : plan.effects.useOf(variable);
  const StringRef obstacle = plan.whyUnmovable(variable);
  const bool hasDestructor = declaration.anchor && declaration.last() != variable.getDefiningOp();
  const bool outlasts = !endsScope && (use.escapes || hasDestructor ||
                                       text.isNamedFrom(declaration, pending.back().end));
  if (!outlasts && !(isVector && (use.escapes || use.indexed) && obstacle.empty()))
    return std::nullopt;
  const Type type = cast<hpc::RefType>(variable.getType()).getObject();
  if (plan.optimizes && !isReference && !use.escapes &&
      (type.isIntOrFloat() || isa<hpc::PointerType>(type)))
    return Keeping::Copied;
  if (!obstacle.empty())
    plan.refuse(variable.getDefiningOp(),
                "keeps '" + nameOf(declaration) + "' across a wait, though it " + obstacle);
  else if (!isReference && text.isTypeOfTaken(nameOf(declaration)))
    plan.refuse(variable.getDefiningOp(), "takes the type of '" + nameOf(declaration) + "'");
  return Keeping::InPlace;
}

std::string ThreadLoops::declare(const Statement &declaration, std::optional<Keeping> keeping) {
  const StringRef name = nameOf(declaration);
  if (keeping != Keeping::InPlace)
    return text.declaration(declaration) + text.firstOf(declaration.variable) +
           (keeping == Keeping::Copied ? keeper(name) : "");
  Value initial = initialValueOf(declaration.variable);
  auto opaque = initial ? initial.getDefiningOp<hpc::OpaqueOp>() : nullptr;
  if (declaration.anchor && (!initial || (opaque && opaque.getConstruct() == "default value")))
    return formatv(" auto &{0} = hpcm_kept_{0}[hpcm_t];", name);
  return formatv("{1} auto &{0} = hpcm_kept_{0}.set(hpcm_t, hpcm_new_{0});", name,
                 text.declaration(declaration, ("hpcm_new_" + name).str()));
}

StringRef ThreadLoops::paceOf(ArrayRef<const Statement *> statements) {
  const auto needsIndices = [&](const Statement *statement) {
    const auto ops = plan.isHoisted(*statement)
                         ? statement->ownOps()
                         : SmallVector<Operation *>(ArrayRef(statement->ops));
    // What waits is replaced, and runs with loops of its own.
    return llvm::any_of(ops, [&](Operation *op) {
      const Effects does = plan.effects.of(op);
      return does.needsIndices && !does.synchronizes;
    });
  };
  if (!hidesIndices || llvm::any_of(statements, needsIndices))
    return "published";
  const bool suits = llvm::all_of(statements, [&](auto *each) { return plan.suitsVectors(*each); });
  if (!plan.optimizes || !suits)
    return "scalar";
  const bool unrolls = llvm::any_of(
      statements, [&](auto *each) { return plan.isShortLoop(*each) && !plan.isHoisted(*each); });
  return unrolls && plan.effects.of(plan.function).barrier ? "tiled" : "vector";
}

bool ThreadLoops::flush(StringRef lanes, bool endsScope) {
  const auto statements =
      llvm::map_to_vector(pending, [](const Piece &piece) { return piece.statement; });
  const StringRef pace = paceOf(statements);
  const bool isVector = pace == "vector" || pace == "tiled";
  const bool leaves = pendingMayLeave();
  std::vector<Variable> declared;
  std::string body;
  bool hasWork = false;
  for (const auto &[index, piece] : llvm::enumerate(pending)) {
    if (!piece.text.empty()) {
      body += piece.text;
      hasWork = true;
      continue;
    }
    const Statement &declaration = *piece.statement;
    const std::optional<Keeping> keeping = chooseKeeping(declaration, isVector, endsScope);
    if (keeping)
      declared.push_back({&declaration, *keeping});
    if (keeping && keeping != Keeping::Recomputed) {
      const std::string types = probe("decltype(" + nameOf(declaration) + ")", index + 1);
      out += formatv(" typedef ::hpcm::cpu::FirstOf<{1}> hpcm_type_{0};"
                     " ::hpcm::cpu::PerThread<hpcm_type_{0}> hpcm_kept_{0}(hpcm_blocks);",
                     nameOf(declaration), types);
    }
    hasWork |= keeping != Keeping::Recomputed &&
               (!declaration.anchor || initialValueOf(declaration.variable));
    body += declare(declaration, keeping);
  }
  if (hasWork) {
    hasVectorLoop |= isVector;
    out += formatv(" hpcm_blocks.{0}<::hpcm::cpu::Pace::{1}>(hpcm_fast, {2}, {3});",
                   leaves ? "eachMayLeave" : "each", pace, lanes,
                   lambda(prologue(body, statements) + " {" + body + "} return 0;", " -> int"));
  }
  llvm::append_range(visible, declared);
  pending.clear();
  return leaves;
}

std::string ThreadLoops::keep(const Statement &statement, StringRef lanes, bool negated) {
  const std::string body =
      formatv(" return {0}bool({1});", negated ? "!" : "", text.conditionOf(statement));
  Value condition = statement.condition();
  const bool isRange = plan.optimizes && hidesIndices &&
                       plan.values->isDerived(condition, statement) &&
                       plan.values->isConvex(condition, !negated);
  return formatv(" hpcm_blocks.{0}<::hpcm::cpu::Pace::{1}>(hpcm_fast, {2}, {3});",
                 isRange ? "keepRange" : "keep", paceOf(&statement), lanes,
                 lambda(prologue(body, &statement) + body, " -> bool"));
}

} // namespace hpcm::rewrite
