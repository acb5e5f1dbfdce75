#include "StatementText.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace hpcm::rewrite {
namespace {

/// nvcc's pragma means nothing to GCC, and Clang would not take it beside ours.
std::string withoutUnrollPragmas(std::string text) {
  for (size_t at = 0; (at = text.find("\n#pragma unroll", at)) != std::string::npos;)
    text.erase(at + 1, text.find('\n', at + 1) - at - 1);
  return text;
}

/// The name of a function without its namespace and its template arguments.
StringRef plainNameOf(Operation *call, EffectAnalysis &effects) {
  if (const api::Name *function = hpc::apiFunctionOf(call))
    return function->legacy;
  hpc::FuncOp callee = effects.bodyOf(cast<hpc::CallOp>(call));
  if (StringRef member = libraryExchangeName(callee); !member.empty())
    return member;
  StringRef name = callee.getSourceName().split('<').first;
  return name.substr(name.rfind(':') + 1);
}

} // namespace

std::string lineMarkerAt(StringRef unit, unsigned offset, bool asSystemHeader) {
  unsigned linesSince = 0;
  for (StringRef before = unit.take_front(unit.take_front(offset).rfind('\n') + 1); !before.empty();
       ++linesSince) {
    const size_t start = before.drop_back().rfind('\n') + 1;
    StringRef line = before.substr(start);
    if (unsigned number = 0; line.consume_front("# ") && !line.consumeInteger(10, number))
      return formatv("\n# {0}{1}\"{2}\n", number + linesSince, line.rsplit('"').first,
                     asSystemHeader ? " 3" : "");
    before = before.take_front(start);
  }
  return "\n";
}

StatementText::StatementText(BlockPlan &plan, const PrivateAtomics *atomics, StringRef unit)
    : plan(plan), unit(unit) {
  const unsigned start = hpc::markOf(plan.function, 0).getBegin();
  tokens = tokenize(unit.slice(start, hpc::markOf(plan.function, 1).getEnd()));
  llvm::erase_if(tokens, [](const Token &token) { return token.directive.has_value(); });
  for (Token &token : tokens)
    token.begin += start;

  for (const Statement &statement : plan.tree.all) {
    if (!statement.anchor)
      continue;
    const hpc::SpanAttr span = hpc::spanOf(statement.anchor);
    const bool isReached = plan.isHoisted(*statement.parent);
    replaceJump(statement);
    if (isReached && !plan.onlyWaits(statement))
      for (Operation *call : plan.exchangesIn(statement))
        replace(hpc::spanOf(call).getBegin(), hpc::spanOf(call).getEnd(),
                [name = exchangeName(call)] { return name + ".get(hpcm_t)"; });
    if (statement.variable && !isReached && plan.optimizes &&
        plan.values->isLinear(statement.variable))
      afterDeclarations[span.getEnd()].push_back(statement.variable);
    if (plan.isShortLoop(statement) && !plan.isHoisted(statement) && plan.suitsVectors(statement))
      replace(span.getBegin(), span.getBegin() + 1, [marker = lineMarker(statement.anchor)] {
        return "\n#pragma GCC unroll 33" + marker + "f";
      });
  }
  for (const auto &[end, variables] : afterDeclarations)
    replace(end - 1, end, [this, &variables] {
      std::string text = ";";
      for (Value variable : variables)
        text += firstOf(variable);
      return text;
    });
  if (plan.optimizes)
    plan.function->walk([&](hpc::SubscriptOp element) { replaceIndex(element); });
  if (atomics)
    replaceAtomics(*atomics);
  llvm::sort(replacements, [](const Replacement &left, const Replacement &right) {
    return std::pair(left.begin, right.end) < std::pair(right.begin, left.end);
  });
}

void StatementText::replace(unsigned begin, unsigned end, std::function<std::string()> text) {
  replacements.push_back({begin, end, std::move(text)});
}

void StatementText::replaceJump(const Statement &statement) {
  Operation *jump = statement.last();
  if (!isa_and_nonnull<hpc::ReturnOp, hpc::BreakOp, hpc::ContinueOp>(jump))
    return;
  const hpc::SpanAttr span = hpc::spanOf(statement.anchor);
  if (!isa<hpc::ReturnOp>(jump)) {
    const Statement &loop = *plan.tree.holding(targetOfJump(jump));
    const unsigned code = isa<hpc::BreakOp>(jump) ? breakCode(loop) : continueCode(loop);
    if (plan.isHoisted(loop))
      replace(span.getBegin(), span.getEnd(), [=] { return "return " + std::to_string(code); });
    return;
  }
  const unsigned value = span.getBegin() + StringRef("return").size();
  const char *format = value == span.getEnd() ? "return {1}"
                       : plan.function.getNumResults() == 0
                           ? "return ({0}), {1}"
                           : "return hpcm_result.set(hpcm_t, {0}), {1}";
  replace(span.getBegin(), span.getEnd(), [=, this]() -> std::string {
    return formatv(false, format, render(value, span.getEnd()), returnCode);
  });
}

/// Compilers take an index for one that may wrap around, and then gather its elements one by one.
void StatementText::replaceIndex(hpc::SubscriptOp element) {
  const Type type = cast<hpc::RefType>(element.getType()).getObject();
  Value index = element.getIndex();
  const SmallVector<Operation *> path = plan.values->linearPath(index);
  if (path.empty() || !plan.values->hasNoSideEffect(index) || !type.isIntOrFloat() ||
      type.getIntOrFloatBitWidth() < 32 || !llvm::all_of(path, hpc::spanOf))
    return;
  const hpc::SpanAttr span = hpc::spanOf(path.front());
  replace(span.getBegin(), span.getEnd(), [=, this]() -> std::string {
    return formatv("::hpcm::cpu::consecutive(hpcm_fast, ({0}), ({1}), hpcm_k)",
                   render(span.getBegin(), span.getEnd(), /*inner=*/true), inFirstThread(path));
  });
}

std::string StatementText::inFirstThread(ArrayRef<Operation *> path) const {
  Operation *op = path.front();
  if (isa<hpc::ThreadIdOp>(op))
    return "hpcm_first";
  if (isa<hpc::LoadOp>(op))
    return ("hpcm_first_" + hpc::sourceNameOf(op->getOperand(0).getDefiningOp())).str();
  const hpc::SpanAttr outer = hpc::spanOf(op), inner = hpc::spanOf(path[1]);
  std::string text = inFirstThread(path.drop_front());
  if (path[1]->getResultTypes()[0].isUnsignedInteger(32) && op->getResultTypes()[0].isInteger(64))
    text = "::hpcm::cpu::unwrapped(" + text + ")";
  return render(outer.getBegin(), inner.getBegin()) + " " + text + " " +
         render(inner.getEnd(), outer.getEnd());
}

std::string StatementText::firstOf(Value variable) const {
  if (!plan.optimizes || !plan.values->isLinear(variable))
    return "";
  return formatv(" auto hpcm_first_{0} = static_cast<decltype(+{0})>({1});",
                 hpc::sourceNameOf(variable.getDefiningOp()),
                 inFirstThread(plan.values->linearPath(initialValueOf(variable))));
}

unsigned StatementText::argumentsStart(Operation *call) const {
  // Brackets around the whole call are part of its span.
  size_t token = tokenAt(hpc::spanOf(call).getBegin());
  const StringRef name = plainNameOf(call, plan.effects);
  auto function = dyn_cast<hpc::CallOp>(call);
  const bool isMember = function && !libraryExchangeName(plan.effects.bodyOf(function)).empty();
  // The object's type may have the member's name, as in `Reduce(storage).Reduce(x, op)`.
  const auto isCalledMember = [&] {
    return llvm::is_contained({".", "->", "template"}, tokens[token - 1].text) &&
           llvm::is_contained({"(", "<"}, tokens[token + 1].text);
  };
  while (token + 2 < tokens.size() &&
         (tokens[token].text != name || (isMember && !isCalledMember())))
    ++token;
  return tokens[token].end();
}

void StatementText::replaceAtomics(const PrivateAtomics &atomics) {
  const auto rename = [&](Operation *call, const std::string &name) {
    const size_t after = tokenAt(argumentsStart(call));
    const size_t first = after - (tokens[after - 2].text == "::" ? 2 : 1);
    replace(tokens[first].begin, tokens[after].end(), [=] { return name; });
  };
  for (Operation *call : atomics.plain)
    rename(call, "::hpcm::cpu::addPlainly(");
  for (Operation *call : atomics.scattered)
    rename(call, "hpcm_blocks.addLater(");
  for (auto [index, call] : llvm::enumerate(atomics.single))
    rename(call, formatv("hpcm_sum{0}.add(hpcm_fast, hpcm_t, ", index));
}

std::string StatementText::render(unsigned begin, unsigned end, bool inner) const {
  std::string text;
  unsigned done = begin;
  for (const Replacement &each : replacements) {
    if (each.begin < done || each.end > end || (inner && each.begin == begin && each.end == end))
      continue;
    text += unit.slice(done, each.begin).str() + each.text();
    done = each.end;
  }
  return withoutUnrollPragmas(text + unit.slice(done, end).str());
}

std::string StatementText::lineMarker(Operation *op) const {
  const hpc::SpanAttr span = hpc::spanOf(op) ? hpc::spanOf(op) : hpc::markOf(op, 0);
  return lineMarkerAt(unit, span.getBegin(), /*asSystemHeader=*/true);
}

std::string StatementText::of(const Statement &statement) const {
  const hpc::SpanAttr span = hpc::spanOf(statement.anchor);
  return lineMarker(statement.anchor) + render(span.getBegin(), span.getEnd()) + ";";
}

std::string StatementText::of(Value expression) const {
  const hpc::SpanAttr span = hpc::spanOf(expression.getDefiningOp());
  return render(span.getBegin(), span.getEnd());
}

std::string StatementText::conditionOf(const Statement &statement) const {
  const hpc::SpanAttr span = hpc::markOf(statement.anchor, 0);
  return lineMarker(statement.anchor) + render(span.getBegin(), span.getEnd());
}

size_t StatementText::tokenAt(unsigned offset) const {
  return llvm::partition_point(tokens, [&](const Token &token) { return token.begin < offset; }) -
         tokens.begin();
}

unsigned StatementText::declaratorStart(unsigned name) const {
  const auto isQualifier = [](const Token &token) {
    return token.text == "const" || token.text == "volatile";
  };
  size_t start = tokenAt(name);
  while (isQualifier(tokens[start - 1]) ||
         llvm::is_contained({"*", "&", "&&", "("}, tokens[start - 1].text))
    --start;
  while (isQualifier(tokens[start]))
    ++start;
  return tokens[start].begin;
}

unsigned StatementText::endOf(const Statement &statement) const {
  if (!statement.anchor)
    return 0;
  if (!statement.variable)
    return hpc::spanOf(statement.anchor).getEnd();
  // Attributes may follow what Clang takes for the end.
  const unsigned last = hpc::markOf(statement.anchor, 2).getBegin();
  int depth = 0;
  for (size_t at = tokenAt(declaratorStart(hpc::markOf(statement.anchor, 1).getBegin()));; ++at) {
    const StringRef text = tokens[at].text;
    if (depth == 0 && tokens[at].begin > last && (text == "," || text == ";"))
      return tokens[at].begin;
    depth += llvm::is_contained({"(", "[", "{"}, text) - llvm::is_contained({")", "]", "}"}, text);
  }
}

std::string StatementText::declaration(const Statement &statement, StringRef name) const {
  const StringRef own = hpc::sourceNameOf(statement.variable.getDefiningOp());
  name = name.empty() ? own : name;
  if (!statement.anchor)
    return isa<hpc::KernelOp>(*plan.function)
               ? formatv(" hpcm_given_type_{0} {1} = hpcm_given_{0};", own, name).str()
               : formatv(" hpcm_given_type_{0} {1} = hpcm_given[hpcm_t].hpcm_{0};", own, name)
                     .str();
  const hpc::SpanAttr written = hpc::markOf(statement.anchor, 1);
  return formatv("{0}{1} {2}{3}{4};", lineMarker(statement.anchor),
                 unit.slice(hpc::spanOf(statement.anchor).getBegin(),
                            declaratorStart(hpc::markOf(statement.anchor, 0).getBegin())),
                 unit.slice(declaratorStart(written.getBegin()), written.getBegin()), name,
                 render(written.getEnd(), endOf(statement)));
}

std::string StatementText::exchangeName(Operation *call) const {
  return "hpcm_exchange" + std::to_string(hpc::spanOf(call).getBegin());
}

std::string StatementText::originalCall(Operation *call) const {
  return render(hpc::spanOf(call).getBegin(), hpc::spanOf(call).getEnd(), /*inner=*/true);
}

std::string StatementText::contribution(Operation *call) const {
  const hpc::SpanAttr span = hpc::spanOf(call);
  const StringRef name = plainNameOf(call, plan.effects);
  const unsigned after = argumentsStart(call);
  StringRef before = unit.slice(span.getBegin(), after - name.size());
  const bool isBuiltIn = hpc::apiFunctionOf(call) != nullptr;
  return formatv("{0}{1}{2}{3}", isBuiltIn ? before.rtrim(": ") : before,
                 isBuiltIn ? "::hpcm::cpu::parts::" : "hpcm_block_", name,
                 render(after, span.getEnd()));
}

bool StatementText::isNamedFrom(const Statement &declaration, unsigned offset) const {
  const Statement *scope = declaration.parent;
  while (scope->anchor && !hpc::spanOf(scope->anchor))
    scope = scope->parent;
  const size_t first = tokenAt(offset),
               last = scope->anchor ? tokenAt(endOf(*scope)) : tokens.size();
  const StringRef name = hpc::sourceNameOf(declaration.variable.getDefiningOp());
  return first < last && llvm::any_of(
                             ArrayRef(tokens).slice(first, last - first),
                             [&](const Token &token) { return token.text == name; });
}

bool StatementText::isTypeOfTaken(StringRef name) const {
  for (size_t at = 0; at + 3 < tokens.size(); ++at)
    if (tokens[at].text == "decltype" && tokens[at + 2].text == name && tokens[at + 3].text == ")")
      return true;
  return false;
}

} // namespace hpcm::rewrite
