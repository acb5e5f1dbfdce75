#ifndef HPCM_VERIFY_COMPARISON_H
#define HPCM_VERIFY_COMPARISON_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

/// Compares what the migrated program wrote with what several runs of the original wrote.
namespace hpcm::verify {

/// For numbers with a fraction or an exponent. Whole numbers and words must be the same.
struct Tolerance {
  double relative = 1e-12, absolute = 0;
};

struct Line {
  llvm::StringRef text;
  /// From 1.
  size_t number = 0;
};
using Lines = std::vector<Line>;

struct Difference {
  /// Such as "line 3 of out.txt".
  std::string place;
  std::string original, migrated;
  std::string reason;
  /// Another run of the original might show that this is a timing, or a date.
  bool isInValue = false;
};

/// Of all that has been compared so far.
struct Tally {
  size_t numbers = 0, words = 0, bytes = 0, differences = 0;
  /// Of the numbers that were within the tolerance.
  double largestRelativeDifference = 0;
  std::optional<Difference> first;
  /// A few of those that follow it.
  std::vector<Difference> next;
  size_t numbersSetAside = 0, placesSetAside = 0;
  /// The first places, each with its text, in which the values are marked.
  std::vector<std::string> setAside;
  /// What could not be compared, and why.
  std::vector<std::string> gaps;

  void add(Difference difference);
  void putAside(const std::string &place, const std::string &text);
};

/// Without blank lines.
Lines splitLines(llvm::StringRef text);

/// `originals` has at least one run. `name` is what the text is, such as a file's name.
void compareText(llvm::StringRef name, std::vector<Lines> originals, Lines migrated,
                 const Tolerance &tolerance, Tally &tally);

/// What a binary file holds, up to its end. Whatever does not divide evenly is its header.
enum class Element { Byte = 1, Float = 4, Double = 8 };

void compareBinary(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> originals,
                   llvm::StringRef migrated, Element element, const Tolerance &tolerance,
                   Tally &tally);

/// For output in which ranks took turns by chance: `lines`, each at the place of its like in
/// `model`.
Lines inOrderOf(const Lines &model, const Lines &lines);

} // namespace hpcm::verify

#endif
