#ifndef HPCM_DATAFLOW_SUM_H
#define HPCM_DATAFLOW_SUM_H

#include "llvm/ADT/ArrayRef.h"

#include <map>
#include <optional>
#include <vector>

namespace hpcm::dataflow {

/// A whole number that is not known. A later one has a higher index.
using Unknown = unsigned;

/// A polynomial in unknowns. One that would grow too large is invalid, and proves nothing.
class Sum {
public:
  /// Sorted, with repeats for powers.
  using Product = std::vector<Unknown>;

  Sum(int64_t constant = 0) { add({}, constant); }
  static Sum of(Unknown unknown);

  friend Sum operator+(Sum left, const Sum &right);
  friend Sum operator*(const Sum &left, const Sum &right);
  friend Sum operator-(const Sum &left, const Sum &right) { return left + right * -1; }
  auto operator<=>(const Sum &) const = default;

  bool isValid() const { return valid; }
  std::optional<int64_t> constant() const;
  const std::map<Product, int64_t> &terms() const { return coefficients; }
  std::vector<Unknown> unknowns() const;
  Sum substitute(Unknown unknown, const Sum &value) const;

private:
  void add(const Product &product, int64_t coefficient);

  std::map<Product, int64_t> coefficients;
  bool valid = true;
};

/// The values that a loop's counter takes, both ends included.
struct Range {
  Unknown counter;
  Sum lowest, highest;
};

/// What is known of some unknowns.
struct Facts {
  /// Whether `sum` is at least 0. False where that cannot be shown.
  bool prove(const Sum &sum) const;

  /// Each is at least 0.
  std::vector<Sum> sums;
  std::vector<Range> ranges;
};

} // namespace hpcm::dataflow

#endif
