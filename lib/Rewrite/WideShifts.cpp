// On an NVIDIA GPU a shift by the operand's whole width gives zero. C++ leaves it undefined, and
// x86 and AMD shift by nothing. Two idioms reach that count: `x << (32 - n)` when n is 0, and
// `(1 << n) - 1` when n is 32. In device code they become calls that keep CUDA's result.

#include "SourceFile.h"

#include "hpcm/Analysis/KernelFacts.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace hpcm::rewrite {
namespace {

/// Looks through conversions, and through variables that keep their first value.
Value originOf(Value value) {
  while (true) {
    auto load = value.getDefiningOp<hpc::LoadOp>();
    auto variable = load ? load->getOperand(0).getDefiningOp<hpc::VarOp>() : hpc::VarOp();
    if (auto cast = value.getDefiningOp<hpc::CastOp>())
      value = cast.getOperand();
    else if (variable && variable.getInitial() &&
             llvm::all_of(variable->getUsers(), llvm::IsaPred<hpc::LoadOp>))
      value = variable.getInitial();
    else
      return value;
  }
}

std::optional<uint64_t> constantOf(Value value) {
  auto constant = originOf(value).getDefiningOp<hpc::ConstantOp>();
  auto number = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : IntegerAttr();
  return number ? std::optional(number.getValue().getLimitedValue()) : std::nullopt;
}

hpc::BinaryOp binary(Value value, ArrayRef<StringRef> spellings) {
  auto op = originOf(value).getDefiningOp<hpc::BinaryOp>();
  return op && llvm::is_contained(spellings, op.getSpelling()) ? op : hpc::BinaryOp();
}

/// Whether the result is joined with the opposite shift of the same variable, where either
/// meaning gives the same bits.
bool isHalfOfRotation(hpc::BinaryOp shift) {
  auto variableOf = [](hpc::BinaryOp op) {
    Operation *load = op.getLeft().getDefiningOp<hpc::LoadOp>();
    return load ? load->getOperand(0) : Value();
  };
  return llvm::any_of(shift->getUsers(), [&](Operation *user) {
    auto join = dyn_cast<hpc::BinaryOp>(user);
    if (!join || join.getSpelling() != "|")
      return false;
    hpc::BinaryOp left = binary(join.getLeft(), {"<<", ">>"});
    hpc::BinaryOp right = binary(join.getRight(), {"<<", ">>"});
    return left && right && left.getSpelling() != right.getSpelling() && variableOf(left) &&
           variableOf(left) == variableOf(right);
  });
}

bool mayReachWidth(hpc::BinaryOp shift) {
  auto type = dyn_cast<IntegerType>(shift.getType());
  if (!type || constantOf(shift.getRight()))
    return false;
  if (hpc::BinaryOp count = binary(shift.getRight(), {"-"}))
    if (constantOf(count.getLeft()) == type.getWidth())
      return constantOf(count.getRight()).value_or(0) == 0 && !isHalfOfRotation(shift);
  if (hpc::BinaryOp count = binary(shift.getRight(), {"&", "%"}))
    if (constantOf(count.getRight()).value_or(~0U) < type.getWidth() + (count.getSpelling() == "%"))
      return false;
  return shift.getSpelling() == "<<" && constantOf(shift.getLeft()) == 1 &&
         llvm::any_of(shift->getUsers(), [](Operation *user) {
           auto mask = dyn_cast<hpc::BinaryOp>(user);
           return mask && mask.getSpelling() == "-" && constantOf(mask.getRight()) == 1;
         });
}

/// The shift's first and last token, and the first of its operator's two.
struct Spelling {
  size_t first, sign, last;
};

/// Fails where macros hide the operator. It is the last one outside brackets, as shifts group to
/// the left.
std::optional<Spelling> spellingOf(hpc::BinaryOp shift, hpc::SpanAttr span,
                                   const SourceFile &file) {
  std::optional<size_t> first = file.tokenAt(span.getBegin()), sign;
  if (!first)
    return std::nullopt;
  ArrayRef<Token> tokens = file.tokens;
  size_t last = *first;
  while (tokens[last].end() < span.getEnd())
    ++last;
  for (; tokens[*first].text == "(" && matchingBracket(tokens, *first) == last; --last)
    ++*first;
  for (size_t at = *first; at < last; ++at) {
    if (tokens[at].text == "(" || tokens[at].text == "[")
      at = matchingBracket(tokens, at).value_or(at);
    else if (file.text.substr(tokens[at].begin).starts_with(shift.getSpelling()))
      sign = at;
  }
  return sign ? std::optional(Spelling{*first, *sign, last}) : std::nullopt;
}

} // namespace

void convertWideShifts(ModuleOp module, Sources &sources) {
  llvm::SetVector<Operation *> functions;
  for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>()) {
    SymbolTable symbols(unit);
    for (hpc::KernelOp kernel : unit.getOps<hpc::KernelOp>())
      functions.insert_range(KernelFacts(kernel, symbols).functions);
  }
  // Shifts may share an end, and the walk reaches the inner one first.
  std::map<std::pair<SourceFile *, unsigned>, std::string> insertions;
  for (Operation *function : functions)
    function->walk([&](hpc::BinaryOp shift) {
      Place place = hpc::placeOf(shift.getLoc());
      if (!llvm::is_contained({"<<", ">>"}, shift.getSpelling()) ||
          !sources.files.contains(place.file) || !mayReachWidth(shift))
        return;
      hpc::SpanAttr span = hpc::spanOf(shift);
      std::optional<Spelling> spelling =
          span ? spellingOf(shift, span, sources.fileOf(span)) : std::nullopt;
      StringRef name = shift.getSpelling() == "<<" ? "hpcmShiftLeft" : "hpcmShiftRight";
      if (!spelling)
        return sources.diagnostics.add(
            {place, Severity::Warning, "wide-shift",
             "a macro holds a shift whose count may be the operand's width, which gives zero only "
             "on cuda; if it can be, write the shift as " +
                 name.str() + "(value, count)"});
      SourceFile &file = sources.fileOf(span);
      if (!file.settle(spelling->sign))
        return;
      ArrayRef<Token> tokens = file.tokens;
      const Token &first = tokens[spelling->first], &last = tokens[spelling->last];
      insertions[{&file, first.begin}].insert(0, name.str() + "(");
      file.edit(tokens[spelling->sign - 1].end(), tokens[spelling->sign + 2].begin, ", ");
      insertions[{&file, last.end()}] += ")";
      ++file.report.renamedTokens;
    });
  for (const auto &[place, text] : insertions)
    place.first->edit(place.second, place.second, text);
}

} // namespace hpcm::rewrite
