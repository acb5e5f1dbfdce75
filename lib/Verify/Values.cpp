#include "Values.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

using namespace llvm;

namespace hpcm::verify {
namespace {

bool isInWord(char each) { return isAlnum(each) || each == '_' || !isASCII(each); }

/// The number that `text` starts with; its text is empty if there is none.
Value numberAt(StringRef text, bool mayHaveSign) {
  StringRef rest = text;
  auto sign = [&] { return rest.consume_front("-") || rest.consume_front("+"); };
  auto digits = [&] {
    const size_t count = rest.take_while(isDigit).size();
    rest = rest.drop_front(count);
    return count;
  };
  if (mayHaveSign)
    sign();
  if (rest.starts_with_insensitive("0x"))
    return {};
  Value::Kind kind = Value::Kind::Whole;
  size_t count = digits();
  if (rest.size() > 1 && rest[0] == '.' && (isDigit(rest[1]) || (count && rest[1] == 'E'))) {
    rest = rest.drop_front();
    count += digits();
    kind = Value::Kind::Real;
  }
  if (count == 0)
    return {};
  // Fortran writes the exponent of a double with a D.
  if (const StringRef before = rest; !rest.empty() && StringRef("eEdD").contains(rest[0])) {
    rest = rest.drop_front();
    if ((sign() || kind == Value::Kind::Real) && digits() != 0)
      kind = Value::Kind::Real;
    else
      rest = before;
  }
  return {text.drop_back(rest.size()), kind};
}

} // namespace

double Value::toDouble() const {
  std::string plain = text.ltrim('+').str();
  std::ranges::replace_if(plain, [](char each) { return each == 'd' || each == 'D'; }, 'e');
  double value = NAN;
  std::from_chars(plain.data(), plain.data() + plain.size(), value);
  return value;
}

Values splitValues(StringRef line) {
  Values values;
  for (StringRef rest = line.ltrim(); !rest.empty(); rest = rest.ltrim()) {
    // The dashes of a date or a range are no signs.
    const bool followsValue = rest.data() != line.data() && isAlnum(rest.data()[-1]) &&
                              values.back().kind != Value::Kind::Real;
    // Nor is the last dot of "solving...12.5" a decimal point.
    const bool isLeader = rest[0] == '.' && rest.data() != line.data() && rest.data()[-1] == '.';
    Value value = isLeader ? Value() : numberAt(rest, !followsValue);
    if (value.text.empty())
      value = {isInWord(rest[0]) ? rest.take_while(isInWord) : rest.take_front()};
    values.push_back(value);
    rest = rest.drop_front(value.text.size());
  }
  return values;
}

} // namespace hpcm::verify
