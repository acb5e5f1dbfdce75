#include "ExpressionPrinter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace hpcm::rewrite {
namespace {

/// Whether `op` is a constructor that converts its first argument without being written.
bool isConversion(Operation *op) {
  auto call = dyn_cast_or_null<hpc::CallOp>(op);
  return call && call.getImplicit() && call.getNumOperands() > 0 && hpc::spanOf(call) &&
         llvm::none_of(call->getOpOperands(), ChangeFinder::slotOf) &&
         ChangeFinder::recordedSpanOf(call->getOpOperand(0)) == hpc::spanOf(call);
}

/// The op whose syntax a value has: loads and implicit conversions have none of their own.
Operation *syntaxOf(Value value) {
  Operation *op = value.getDefiningOp();
  auto conversion = dyn_cast_or_null<hpc::CastOp>(op);
  if (isa_and_nonnull<hpc::LoadOp, hpc::TemporaryOp>(op) || isConversion(op) ||
      (conversion && !conversion.getWritten()))
    return syntaxOf(op->getOperand(0));
  return op;
}

bool liesWithin(hpc::SpanAttr inner, hpc::SpanAttr outer) {
  return inner && inner.getFile() == outer.getFile() && inner.getBegin() >= outer.getBegin() &&
         inner.getEnd() <= outer.getEnd();
}

bool isOnlyLoadedAndAssigned(Value variable) {
  return llvm::all_of(variable.getUses(), [](OpOperand &use) {
    return isa<hpc::LoadOp>(use.getOwner()) ||
           (isa<hpc::AssignOp>(use.getOwner()) && use.getOperandNumber() == 0 &&
            use.getOwner()->use_empty());
  });
}

/// Whether reading the object again just before `user` must give what `load` gave.
bool isStillCurrent(hpc::LoadOp load, Operation *user) {
  auto variable = load.getObject().getDefiningOp<hpc::VarOp>();
  bool isPrivate = variable && variable.getStorage() == hpc::Storage::automatic &&
                   isOnlyLoadedAndAssigned(variable);
  auto mayChangeIt = [&](Operation *op) {
    auto assign = dyn_cast<hpc::AssignOp>(op);
    // A label lets control arrive without passing the load.
    bool changes = isa<hpc::LabelOp, hpc::CaseOp>(op) ||
                   (isPrivate ? assign && assign.getObject() == variable
                              : hpc::hasEffects(op) && !isa<hpc::VarOp, hpc::BindOp>(op) &&
                                    op->getNumRegions() == 0 && op != user) ||
                   (!isPrivate && isa<hpc::OpaqueOp>(op) && hpc::hasEffects(op));
    return changes ? WalkResult::interrupt() : WalkResult::advance();
  };
  // All of a statement around the user counts, since it may be a loop.
  Operation *last = load->getBlock()->findAncestorOpInBlock(*user);
  for (Operation *op = load->getNextNode(); op && op != user; op = op->getNextNode()) {
    if (op->walk(mayChangeIt).wasInterrupted())
      return false;
    if (op == last)
      return last == user || isPrivate;
  }
  return last == user;
}

bool isNumber(StringRef text) {
  return llvm::all_of(text, [](char c) { return llvm::isAlnum(c) || c == '.' || c == '_'; });
}

} // namespace

llvm::Expected<std::string> ExpressionPrinter::printOperand(OpOperand &operand) {
  Operation *owner = operand.getOwner();
  bool betweenCommas = hpc::apiFunctionOf(owner) || isa<hpc::VarOp, hpc::ReturnOp>(owner) ||
                       (isa<hpc::LaunchOp>(owner) && operand.getOperandNumber() > 0) ||
                       (isa<hpc::CallOp>(owner) && !cast<hpc::CallOp>(owner).getImplicit());
  StringRef written = sources.fileOf(target).text.slice(target.getBegin(), target.getEnd());
  std::string text = betweenCommas ? argument(operand.get()) : primary(operand.get());
  if (isa<hpc::LaunchOp>(owner) && operand.getOperandNumber() == 0 && !written.contains(',') &&
      StringRef(text).contains(','))
    text = "(" + text + ")";
  return finish(text);
}

llvm::Expected<std::string> ExpressionPrinter::printWhole(Operation *op) {
  return finish(print(op));
}

llvm::Expected<std::string> ExpressionPrinter::finish(std::string text) {
  if (failure.empty() && target.getInMacroBody() && StringRef(text).contains('\n'))
    fail("its text has several lines, and would stand in a macro");
  if (!failure.empty())
    return errorAt(user->getLoc(), "cannot print the changed expression: " + failure);
  return text;
}

std::string ExpressionPrinter::fail(const Twine &reason) {
  if (failure.empty())
    failure = reason.str();
  return "";
}

/// Checks that evaluating `op` at the target does what the module says.
void ExpressionPrinter::cover(Operation *op) {
  bool isNew = covered.insert(op).second;
  bool wasHere = liesWithin(hpc::spanOf(op), target);
  if (hpc::hasEffects(op)) {
    if (!isNew || (!wasHere && op != user && hpc::spanOf(op)) ||
        (!op->use_empty() && !op->hasOneUse()))
      fail("'" + op->getName().getStringRef() + "' has effects, and would be moved or repeated");
  } else if (auto load = dyn_cast<hpc::LoadOp>(op);
             load && !wasHere && !isStillCurrent(load, user)) {
    fail("it reads memory that may have changed since the load");
  }
}

/// Fails if another variable of the same name hides this one at the target.
void ExpressionPrinter::checkName(Value variable) {
  Operation *declaration = variable.getDefiningOp();
  for (Operation *scope = user; scope && !isa<hpc::UnitOp>(scope); scope = scope->getParentOp()) {
    for (Operation *op = scope->getPrevNode(); op; op = op->getPrevNode()) {
      if (op == declaration)
        return;
      if (isa<hpc::VarOp, hpc::BindOp>(op) &&
          hpc::sourceNameOf(op) == hpc::sourceNameOf(declaration))
        fail("another '" + hpc::sourceNameOf(op) + "' hides the one that it names");
    }
  }
}

std::string ExpressionPrinter::argument(Value value) {
  auto binary = dyn_cast_or_null<hpc::BinaryOp>(syntaxOf(value));
  return binary && binary.getSpelling() == "," ? "(" + print(value) + ")" : print(value);
}

std::string ExpressionPrinter::primary(Value value) {
  Operation *syntax = syntaxOf(value);
  std::string text = print(value);
  auto call = dyn_cast_or_null<hpc::CallOp>(syntax);
  bool bindsTightly = isDeclaration(value) || (call && !call.getImplicit()) ||
                      (syntax && hpc::apiFunctionOf(syntax)) ||
                      (isa_and_nonnull<hpc::ConstantOp>(syntax) && isNumber(text)) ||
                      (syntax && !hpc::indexVariableOf(syntax).empty()) ||
                      isa_and_nonnull<hpc::VarOp, hpc::BindOp, hpc::SymbolOp, hpc::ApiConstantOp,
                                      hpc::ThisOp, hpc::SubscriptOp, hpc::MemberOp>(syntax);
  return bindsTightly ? text : "(" + text + ")";
}

std::string ExpressionPrinter::arguments(ValueRange values) {
  return llvm::join(llvm::map_to_vector(values, [&](Value value) { return argument(value); }),
                    ", ");
}

std::string ExpressionPrinter::print(Value value) {
  if (isa<BlockArgument>(value))
    return fail("it uses a parameter's first value, which has no name");
  if (!isDeclaration(value))
    return print(value.getDefiningOp());
  checkName(value);
  return hpc::sourceNameOf(value.getDefiningOp()).str();
}

std::string ExpressionPrinter::print(Operation *op) {
  hpc::SpanAttr span = hpc::spanOf(op);
  // Text from a macro's body may name its parameters, which mean nothing elsewhere.
  if (!span || !changes.isUntouched(op) || (span.getInMacroBody() && !liesWithin(span, target))) {
    cover(op);
    return printFromParts(op);
  }
  SmallVector<Operation *> parts = {op};
  while (!parts.empty()) {
    parts.pop_back_val()->walk([&](Operation *part) {
      if (isa<hpc::VarOp, hpc::BindOp>(part))
        return;
      cover(part);
      for (Value operand : part->getOperands()) {
        Operation *source = operand.getDefiningOp();
        if (source && isDeclaration(operand))
          checkName(operand);
        else if (source && !covered.contains(source))
          parts.push_back(source);
      }
    });
  }
  return sources.fileOf(span).render(span.getBegin(), span.getEnd());
}

std::string ExpressionPrinter::nameOf(Operation *op, FlatSymbolRefAttr symbol) {
  return hpc::sourceNameOf(SymbolTable::lookupNearestSymbolFrom(op, symbol)).str();
}

std::string ExpressionPrinter::printFromParts(Operation *op) {
  if (const api::Name *function = hpc::apiFunctionOf(op))
    return function->replacement.str() + "(" + arguments(op->getOperands()) + ")";
  if (StringRef index = hpc::indexVariableOf(op); !index.empty())
    return (index + "." +
            stringifyEnum(op->getAttrOfType<hpc::DimensionAttr>("dimension").getValue()))
        .str();

  auto unprintable = [&](Operation *) {
    return fail("'" + op->getName().getStringRef() + "' has no spelling but its original text");
  };
  return llvm::TypeSwitch<Operation *, std::string>(op)
      .Case([&](hpc::ConstantOp constant) { return printConstant(constant); })
      .Case([&](hpc::ApiConstantOp constant) {
        return api::findLegacy(constant.getLegacyName())->replacement.str();
      })
      .Case([&](hpc::SymbolOp symbol) { return nameOf(symbol, symbol.getSymbolAttr()); })
      .Case([&](hpc::ThisOp) { return "this"; })
      .Case<hpc::LoadOp, hpc::TemporaryOp>([&](auto) { return print(op->getOperand(0)); })
      .Case([&](hpc::AddressOfOp address) { return "&" + primary(address.getObject()); })
      .Case([&](hpc::DerefOp deref) { return "*" + primary(deref.getPointer()); })
      .Case([&](hpc::SubscriptOp element) {
        return primary(element.getBase()) + "[" + argument(element.getIndex()) + "]";
      })
      .Case([&](hpc::MemberOp member) {
        return primary(member.getBase()) +
               (isa<hpc::PointerType>(member.getBase().getType()) ? "->" : ".") +
               member.getField().str();
      })
      .Case([&](hpc::UnaryOp unary) {
        return unary.getSpelling().str() + primary(unary.getOperand());
      })
      .Case([&](hpc::BinaryOp binary) {
        return primary(binary.getLeft()) + " " + binary.getSpelling().str() + " " +
               primary(binary.getRight());
      })
      .Case([&](hpc::AssignOp assign) {
        std::string object = primary(assign.getObject()), spelling = assign.getSpelling().str();
        if (assign.getValue())
          return object + " " + spelling + " " + argument(assign.getValue());
        return assign.getPostfix() ? object + spelling : spelling + object;
      })
      .Case([&](hpc::CastOp conversion) {
        std::optional<StringRef> type = conversion.getWritten();
        return type ? "(" + type->str() + ")" + primary(conversion.getOperand())
                    : print(conversion.getOperand());
      })
      .Case([&](hpc::CallOp call) {
        auto isChanged = [&](OpOperand &operand) { return changes.needsReplacement(operand); };
        if (isConversion(call) && llvm::none_of(call->getOpOperands().drop_front(), isChanged))
          return print(call.getOperand(0));
        return call.getImplicit() ? unprintable(call)
                                  : nameOf(call, call.getCalleeAttr()) + "(" +
                                        arguments(call.getArguments()) + ")";
      })
      .Case([&](hpc::LaunchOp launch) { return printLaunch(launch); })
      .Default(unprintable);
}

std::string ExpressionPrinter::printConstant(hpc::ConstantOp constant) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (auto string = dyn_cast<StringAttr>(constant.getValue())) {
    stream << '"';
    stream.write_escaped(string.getValue()) << '"';
  } else if (auto real = dyn_cast<FloatAttr>(constant.getValue())) {
    if (!real.getValue().isFinite())
      return fail("an infinity or a NaN has no literal");
    SmallString<32> digits;
    real.getValue().toString(digits);
    stream << digits << (digits.find_first_of(".E") == StringRef::npos ? ".0" : "")
           << (real.getType().isF32() ? "f" : "");
  } else {
    auto integer = cast<IntegerAttr>(constant.getValue());
    auto type = cast<IntegerType>(integer.getType());
    integer.getValue().print(stream, type.isSigned());
    stream << (type.isUnsigned() && type.getWidth() >= 32 ? "u" : "")
           << (type.getWidth() > 32 ? "L" : "");
  }
  return text;
}

std::string ExpressionPrinter::printLaunch(hpc::LaunchOp launch) {
  std::string kernel = print(launch.getKernel());
  if (StringRef(kernel).contains(','))
    kernel = "(" + kernel + ")";
  return "hpcmLaunch(" + kernel + ", " + arguments(launch->getOperands().slice(1, 4)) + ")(" +
         arguments(launch.getArguments()) + ")";
}

} // namespace hpcm::rewrite
