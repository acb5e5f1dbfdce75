#ifndef HPCM_SIMULATION_VALUE_H
#define HPCM_SIMULATION_VALUE_H

#include "hpcm/Dialect/Ops.h"
#include "hpcm/Simulation/Guards.h"

namespace hpcm::simulation {

struct Definition;
struct Object;

/// What an expression gives in one rank. Floating-point values are always unknown. A reference,
/// and a value of class type, is the address of the object.
struct Value {
  enum class Kind : uint8_t { Unknown, Integer, Address, Function };
  /// Programs set these once, so they outlast a write whose target is not known.
  enum class Meaning : uint8_t { Plain, Rank, Size, Handle };

  /// The top bit of its identity is that of a test's result, which must not pass for the number
  /// that it tested.
  static Value unknown(Identity identity) {
    return {.number = static_cast<int64_t>(identity & INT64_MAX)};
  }
  static Value resultOf(Condition test) {
    return {.isNegated = !test.outcome, .number = static_cast<int64_t>(test.identity) | INT64_MIN};
  }
  static Value integer(int64_t number, Time born, Meaning meaning = Meaning::Plain) {
    return {.kind = Kind::Integer, .meaning = meaning, .born = born, .number = number};
  }
  static Value address(Object &object, Time born) {
    return {.kind = Kind::Address, .born = born, .object = &object};
  }

  bool isInteger() const { return kind == Kind::Integer; }
  bool isAddress() const { return kind == Kind::Address; }
  bool is(int64_t other) const { return isInteger() && number == other; }
  bool isNamed(llvm::StringRef legacy) const { return name && name->legacy == legacy; }
  std::optional<int64_t> known() const {
    return isInteger() ? std::optional(number) : std::nullopt;
  }
  std::optional<int64_t> index() const {
    return isAddress() && hasIndex ? std::optional(number) : std::nullopt;
  }
  bool isSameAs(const Value &other) const;
  /// That of an address is its own rank's alone.
  Identity identity() const;

  Kind kind = Kind::Unknown;
  Meaning meaning = Meaning::Plain;
  /// Of an unknown truth value: it is the opposite of its identity's.
  bool isNegated = false;
  bool hasIndex = true;
  /// When the oldest constant that went into it was evaluated.
  Time born = 0;
  /// The integer, or the index of the element. Where that is not known, its identity.
  int64_t number = 0;
  Object *object = nullptr;
  Definition *function = nullptr;
  /// The constant of the API that it is a copy of.
  const api::Name *name = nullptr;
  /// What a pointer was last declared to point to, apart from `void` and casts to `char`.
  mlir::Type view = {};
};

/// The constant of the API with this name.
Value constant(llvm::StringRef legacy, Time now);
/// `value`, cut to fit the integer `type`.
int64_t wrap(int64_t value, mlir::Type type);
/// `left spelling right` for numbers of `type`, and for the comparison of pointers.
Value compute(const Value &left, llvm::StringRef spelling, const Value &right, mlir::Type type);
/// The condition under which an unknown `value` is true.
Condition conditionOf(const Value &value);
/// None for a class, and for `void`.
std::optional<int64_t> bytesOf(mlir::Type type);
/// As C spells it on the usual 64-bit targets.
std::string spell(mlir::Type type);

} // namespace hpcm::simulation

#endif
