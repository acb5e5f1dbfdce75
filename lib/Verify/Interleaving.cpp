#include "Values.h"

#include "hpcm/Verify/Comparison.h"

#include "llvm/ADT/STLExtras.h"

#include <list>
#include <map>

using namespace llvm;

namespace hpcm::verify {
namespace {

/// Lines come in nearly the same order, so the search for one need not go far.
constexpr size_t mostCandidates = 256;

/// The line without its numbers.
std::string shapeOf(StringRef line) {
  std::string shape;
  for (const Value &value : splitValues(line))
    (shape += value.isNumber() ? "0" : value.text) += ' ';
  return shape;
}

/// Of two lines of one shape. A rank or a step says more than a real number does.
size_t likeness(const Values &one, const Values &other) {
  size_t sum = 0;
  for (auto [left, right] : zip(one, other))
    if (left.text == right.text)
      sum += left.kind == Value::Kind::Whole ? one.size() : 1;
  return sum;
}

} // namespace

Lines inOrderOf(const Lines &model, const Lines &lines) {
  std::vector<const Line *> placed(model.size());
  std::vector<bool> isTaken(lines.size());
  auto match = [&](auto keyOf) {
    std::map<decltype(keyOf("")), std::list<size_t>> free;
    for (auto [index, line] : enumerate(lines))
      if (!isTaken[index])
        free[keyOf(line.text)].push_back(index);
    for (auto [wanted, place] : zip(model, placed)) {
      const auto found = place ? free.end() : free.find(keyOf(wanted.text));
      if (found == free.end() || found->second.empty())
        continue;
      std::list<size_t> &candidates = found->second;
      const Values values = splitValues(wanted.text);
      auto best = candidates.begin();
      size_t most = 0, seen = 0;
      for (auto each = best;
           each != candidates.end() && seen++ < mostCandidates && lines[*best].text != wanted.text;
           ++each) {
        if (const size_t score = likeness(values, splitValues(lines[*each].text)); score > most) {
          most = score;
          best = each;
        }
      }
      place = &lines[*best];
      isTaken[*best] = true;
      candidates.erase(best);
    }
  };
  match([](StringRef text) { return text; });
  match(shapeOf);
  match([](StringRef) { return 0; });

  // A line that is missing shows as an empty one, at its place.
  Lines ordered;
  for (const Line *line : placed)
    ordered.push_back(line ? *line : Line());
  for (auto [index, line] : enumerate(lines))
    if (!isTaken[index])
      ordered.push_back(line);
  return ordered;
}

} // namespace hpcm::verify
