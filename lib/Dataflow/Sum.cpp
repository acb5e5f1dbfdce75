#include "hpcm/Dataflow/Sum.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace hpcm::dataflow {
namespace {

constexpr size_t mostTerms = 48, highestDegree = 5;
constexpr int64_t largestCoefficient = int64_t(1) << 60;

Sum termOf(const Sum::Product &product, int64_t coefficient) {
  Sum term = coefficient;
  for (Unknown unknown : product)
    term = term * Sum::of(unknown);
  return term;
}

/// The same fact about whole numbers, with its common factor taken out.
Sum reduced(const Sum &fact) {
  int64_t factor = 0;
  for (const auto &[product, coefficient] : fact.terms())
    factor = product.empty() ? factor : std::gcd(factor, coefficient);
  if (factor <= 1)
    return fact;
  Sum result;
  for (const auto &[product, coefficient] : fact.terms())
    result = result + termOf(product, llvm::divideFloorSigned(coefficient, factor));
  return result;
}

class Prover {
public:
  explicit Prover(const Facts &facts) : ranges(facts.ranges) {
    for (const Sum &fact : facts.sums)
      if (fact.isValid())
        sums.push_back(reduced(fact));
    for (const Sum &fact : sums) {
      const std::vector<Unknown> unknowns = fact.unknowns();
      if (unknowns.size() != 1)
        continue;
      if (std::optional<int64_t> bound = (Sum::of(unknowns.front()) - fact).constant()) {
        int64_t &known = lowerBounds.try_emplace(unknowns.front(), *bound).first->second;
        known = std::max(known, *bound);
      }
    }
  }

  /// A sum that is linear in a counter is least at one of the counter's ends.
  bool prove(const Sum &sum) {
    if (followsFromFacts(sum, /*steps=*/2))
      return true;
    const std::vector<Unknown> unknowns = sum.unknowns();
    for (Unknown unknown : llvm::reverse(unknowns)) {
      const auto *range =
          llvm::find_if(ranges, [&](const Range &each) { return each.counter == unknown; });
      if (range == ranges.end())
        continue;
      const Sum rest = sum.substitute(unknown, 0), slope = sum.substitute(unknown, 1) - rest;
      if (slope * Sum::of(unknown) + rest != sum)
        return false;
      const Sum low = sum.substitute(unknown, range->lowest),
                high = sum.substitute(unknown, range->highest);
      if (prove(slope))
        return prove(low);
      return prove(high) && (prove(0 - slope) || prove(low));
    }
    return false;
  }

private:
  bool isEvident(Sum sum) const {
    for (Unknown unknown : sum.unknowns()) {
      auto bound = lowerBounds.find(unknown);
      if (bound == lowerBounds.end())
        return false;
      sum = sum.substitute(unknown, Sum::of(unknown) + bound->second);
    }
    return sum.isValid() &&
           llvm::all_of(sum.terms(), [](const auto &term) { return term.second > 0; });
  }

  /// Takes away multiples of the facts, each of which cancels a term.
  bool followsFromFacts(const Sum &sum, int steps) {
    if (!sum.isValid() || --effort < 0)
      return false;
    if (isEvident(sum))
      return true;
    if (steps == 0)
      return false;
    for (const Sum &fact : sums) {
      if (fact.constant())
        continue;
      const auto &[leading, weight] = *fact.terms().rbegin();
      for (const auto &[product, coefficient] : sum.terms()) {
        if (coefficient % weight != 0 || coefficient / weight < 0 ||
            !std::ranges::includes(product, leading))
          continue;
        Sum::Product others;
        std::ranges::set_difference(product, leading, std::back_inserter(others));
        const Sum factor = termOf(others, coefficient / weight);
        if (isEvident(factor) && followsFromFacts(sum - factor * fact, steps - 1))
          return true;
      }
    }
    return false;
  }

  std::vector<Sum> sums;
  llvm::ArrayRef<Range> ranges;
  std::map<Unknown, int64_t> lowerBounds;
  int effort = 2000;
};

} // namespace

Sum Sum::of(Unknown unknown) {
  Sum sum;
  sum.add({unknown}, 1);
  return sum;
}

void Sum::add(const Product &product, int64_t coefficient) {
  int64_t &total = coefficients[product];
  valid &= !llvm::AddOverflow(total, coefficient, total) && total < largestCoefficient &&
           total > -largestCoefficient && product.size() <= highestDegree;
  if (total == 0)
    coefficients.erase(product);
  valid &= coefficients.size() <= mostTerms;
  if (!valid)
    coefficients.clear();
}

Sum operator+(Sum left, const Sum &right) {
  left.valid &= right.valid;
  for (const auto &[product, coefficient] : right.coefficients)
    left.add(product, coefficient);
  return left;
}

Sum operator*(const Sum &left, const Sum &right) {
  Sum result;
  result.valid = left.valid && right.valid;
  for (const auto &[one, first] : left.coefficients)
    for (const auto &[other, second] : right.coefficients) {
      Sum::Product product;
      std::ranges::merge(one, other, std::back_inserter(product));
      int64_t coefficient = 0;
      result.valid &= !llvm::MulOverflow(first, second, coefficient);
      result.add(product, coefficient);
    }
  return result;
}

std::optional<int64_t> Sum::constant() const {
  if (!valid || (!coefficients.empty() && !coefficients.rbegin()->first.empty()))
    return std::nullopt;
  return coefficients.empty() ? 0 : coefficients.begin()->second;
}

std::vector<Unknown> Sum::unknowns() const {
  std::vector<Unknown> all;
  for (const auto &[product, coefficient] : coefficients)
    llvm::append_range(all, product);
  llvm::sort(all);
  all.erase(llvm::unique(all), all.end());
  return all;
}

Sum Sum::substitute(Unknown unknown, const Sum &value) const {
  Sum result;
  result.valid = valid;
  for (const auto &[product, coefficient] : coefficients) {
    Sum term = coefficient;
    for (Unknown each : product)
      term = term * (each == unknown ? value : of(each));
    result = result + term;
  }
  return result;
}

bool Facts::prove(const Sum &sum) const {
  if (std::optional<int64_t> value = sum.constant())
    return *value >= 0;
  return Prover(*this).prove(sum);
}

} // namespace hpcm::dataflow
