#include "hpcm/Simulation/Memory.h"

#include "llvm/ADT/StringSwitch.h"

namespace hpcm::simulation {
namespace {

std::optional<int64_t> computeKnown(int64_t left, llvm::StringRef spelling, int64_t right,
                                    bool isUnsigned) {
  const uint64_t a = left, b = right;
  if (spelling == "/" || spelling == "%") {
    if (right == 0 || (!isUnsigned && right == -1 && left == INT64_MIN))
      return std::nullopt;
    if (spelling == "/")
      return isUnsigned ? int64_t(a / b) : left / right;
    return isUnsigned ? int64_t(a % b) : left % right;
  }
  if (spelling == "<<" || spelling == ">>") {
    if (b > 63)
      return std::nullopt;
    return spelling == "<<" ? int64_t(a << b) : isUnsigned ? int64_t(a >> b) : left >> right;
  }
  const std::strong_ordering order = isUnsigned ? a <=> b : left <=> right;
  return llvm::StringSwitch<std::optional<int64_t>>(spelling)
      .Case("+", a + b)
      .Case("-", a - b)
      .Case("*", a * b)
      .Case("&", a & b)
      .Case("|", a | b)
      .Case("^", a ^ b)
      .Case("==", order == 0)
      .Case("!=", order != 0)
      .Case("<", order < 0)
      .Case("<=", order <= 0)
      .Case(">", order > 0)
      .Case(">=", order >= 0)
      .Default(std::nullopt);
}

Value negate(Value truth) {
  if (truth.isInteger())
    return Value::integer(truth.number == 0, truth.born);
  truth.isNegated = !truth.isNegated;
  return truth;
}

bool isCertainAddress(const Value &value) {
  return value.kind == Value::Kind::Function || (value.isAddress() && !value.object->isSymbolic);
}

Value compareEqual(const Value &left, const Value &right) {
  if (left.isSameAs(right))
    return Value::integer(1, std::min(left.born, right.born));
  if (left.isInteger() && !right.isInteger())
    return compareEqual(right, left);
  if (isCertainAddress(left) && right.isInteger())
    return Value::integer(0, std::min(left.born, right.born));
  // So that `x`, `x != 0` and `!x` are seen to be one test.
  if (right.is(0))
    return Value::resultOf(!conditionOf(left));
  return Value::resultOf({mix("==", left.identity() ^ right.identity())});
}

} // namespace

bool Value::isSameAs(const Value &other) const {
  return std::tie(kind, number, hasIndex, isNegated, object, function) ==
         std::tie(other.kind, other.number, other.hasIndex, other.isNegated, other.object,
                  other.function);
}

Identity Value::identity() const {
  return kind == Kind::Unknown && !isNegated ? number : mix(kind, number, object, function);
}

Value constant(llvm::StringRef legacy, Time now) {
  const api::Name *name = api::findLegacy(legacy);
  Value value = name->value ? Value::integer(*name->value, now, Value::Meaning::Handle)
                            : Value::unknown(mix(name));
  value.name = name;
  return value;
}

Condition conditionOf(const Value &value) {
  const Identity tested = value.kind == Value::Kind::Unknown ? value.number : value.identity();
  return {static_cast<Identity>(Value::resultOf({tested}).number), !value.isNegated};
}

int64_t wrap(int64_t value, mlir::Type type) {
  auto integer = mlir::dyn_cast<mlir::IntegerType>(type);
  if (!integer || integer.getWidth() >= 64)
    return value;
  if (integer.getWidth() == 1)
    return value != 0;
  return integer.isUnsigned()
             ? int64_t(value & llvm::maskTrailingOnes<uint64_t>(integer.getWidth()))
             : llvm::SignExtend64(value, integer.getWidth());
}

Value compute(const Value &left, llvm::StringRef spelling, const Value &right, mlir::Type type) {
  const Time born = std::min(left.born, right.born);
  const bool areComparable =
      (left.isInteger() && right.isInteger()) ||
      (left.index() && right.index() && left.object == right.object && spelling != "-");
  if (areComparable)
    if (auto result = computeKnown(left.number, spelling, right.number, type.isUnsignedInteger()))
      return Value::integer(*result, born);
  if (spelling == "==")
    return compareEqual(left, right);
  if (spelling == "!=")
    return negate(compareEqual(left, right));
  if (spelling == ">")
    return compute(right, "<", left, type);
  // With a NaN both `a < b` and `a >= b` are false.
  if (!type.isFloat() && (spelling == ">=" || spelling == "<="))
    return negate(compute(left, spelling == ">=" ? "<" : ">", right, type));
  if (type.isInteger() && (spelling == "*" || spelling == "&") && (left.is(0) || right.is(0)))
    return Value::integer(0, born);
  const Identity identity = mix(spelling, left.identity(), right.identity());
  return spelling == "<" ? Value::resultOf({identity}) : Value::unknown(identity);
}

std::optional<int64_t> bytesOf(mlir::Type type) {
  if (!type)
    return std::nullopt;
  if (auto array = mlir::dyn_cast<hpc::ArrayType>(type)) {
    const std::optional<int64_t> each = bytesOf(array.getElement());
    return each && array.getSize() ? std::optional(*each * int64_t(array.getSize())) : std::nullopt;
  }
  if (mlir::isa<hpc::PointerType>(type))
    return sizeof(void *);
  if (type.isIntOrFloat())
    return (type.getIntOrFloatBitWidth() + 7) / 8;
  auto named = mlir::dyn_cast<hpc::NamedType>(type);
  if (named && named.getSpelling() == "long double")
    return sizeof(long double);
  return std::nullopt;
}

std::string spell(mlir::Type type) {
  if (auto pointer = mlir::dyn_cast<hpc::PointerType>(type))
    return spell(pointer.getPointee()) + " *";
  if (auto array = mlir::dyn_cast<hpc::ArrayType>(type))
    return spell(array.getElement()) + "[]";
  if (auto named = mlir::dyn_cast<hpc::NamedType>(type))
    return named.getSpelling().str();
  if (type.isFloat())
    return type.isF32() ? "float" : "double";
  if (!type.isInteger())
    return "void";
  const unsigned bits = type.getIntOrFloatBitWidth();
  const char *name = bits == 1    ? "bool"
                     : bits == 8  ? "char"
                     : bits == 16 ? "short"
                     : bits == 32 ? "int"
                     : bits == 64 ? "long"
                                  : "__int128";
  return (type.isUnsignedInteger() ? "unsigned " : "") + std::string(name);
}

} // namespace hpcm::simulation
