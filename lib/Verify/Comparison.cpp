#include "hpcm/Verify/Comparison.h"

#include "Values.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <cstring>

using namespace llvm;

namespace hpcm::verify {
namespace {

constexpr size_t mostListed = 20, mostFollowing = 5, mostShownBytes = 160;
/// Runs that agree this closely differ by the order of their sums, and no timing does. Such a
/// number is still compared, with room for this many times their spread.
constexpr double roundingNoise = 1e-6, roomForNoise = 100;

/// The part of a long line around `focus`.
std::string excerpt(StringRef line, size_t focus = 0) {
  const size_t start =
      focus > mostShownBytes / 2 && line.size() > mostShownBytes ? focus - mostShownBytes / 2 : 0;
  std::string shown = line.substr(start, mostShownBytes).rtrim().str();
  std::ranges::replace_if(shown, [](char each) { return isASCII(each) && !isPrint(each); }, ' ');
  return (start ? "..." : "") + shown + (start + mostShownBytes < line.size() ? "..." : "");
}

enum class Judgement { Same, Varies, Differs };

/// One real number of the migrated program against its place in each run of the original.
Judgement judge(ArrayRef<double> originals, double migrated, const Tolerance &tolerance,
                Tally &tally) {
  const auto [least, most] = std::ranges::minmax(originals);
  const double spread = most - least, size = std::max(std::abs(least), std::abs(most));
  auto isFinite = [](double each) { return std::isfinite(each); };
  if (!isFinite(migrated) || !all_of(originals, isFinite))
    return Judgement::Differs;
  const double allowed = std::max(tolerance.absolute, tolerance.relative * size);
  if (spread > std::max(allowed, roundingNoise * size))
    return Judgement::Varies;
  const double distance = std::max({least - migrated, migrated - most, 0.0});
  if (distance > std::max(allowed, roomForNoise * spread))
    return Judgement::Differs;
  if (distance > 0)
    tally.largestRelativeDifference =
        std::max(tally.largestRelativeDifference, distance / std::max(size, std::abs(migrated)));
  return Judgement::Same;
}

std::string howFar(double original, double migrated) {
  const double distance = std::abs(original - migrated);
  if (!std::isfinite(distance))
    return "";
  return formatv(", by {0:e1} ({1:e1} of the larger)", distance,
                 distance / std::max(std::abs(original), std::abs(migrated)));
}

Judgement judge(ArrayRef<Value> originals, const Value &migrated, const Tolerance &tolerance,
                Tally &tally) {
  const bool isSteady = all_equal(map_range(originals, std::mem_fn(&Value::text)));
  if (isSteady && originals[0].text == migrated.text)
    return Judgement::Same;
  if (!all_of(originals, std::mem_fn(&Value::isNumber)))
    return isSteady ? Judgement::Differs : Judgement::Varies;
  // A timing may be any number, and never NaN.
  if (!migrated.isNumber())
    return Judgement::Differs;
  auto isWhole = [](const Value &each) { return each.kind == Value::Kind::Whole; };
  if (all_of(originals, isWhole) && isWhole(migrated)) {
    // C prints a negative zero as -0.
    const bool areZero = originals[0].toDouble() == 0 && migrated.toDouble() == 0;
    return !isSteady ? Judgement::Varies : areZero ? Judgement::Same : Judgement::Differs;
  }
  return judge(to_vector(map_range(originals, std::mem_fn(&Value::toDouble))), migrated.toDouble(),
               tolerance, tally);
}

class LineComparison {
public:
  LineComparison(StringRef name, ArrayRef<Line> originals, Line migrated, Tally &tally)
      : name(name), originals(originals), migrated(migrated), tally(tally) {}

  void run(const Tolerance &tolerance) {
    const Values ours = splitValues(migrated.text);
    if (all_of(originals, [&](const Line &each) { return each.text == migrated.text; })) {
      for (const Value &value : ours)
        count(value);
      return;
    }
    SmallVector<Values, 3> theirs;
    for (const Line &line : originals)
      theirs.push_back(splitValues(line.text));
    if (!all_equal(map_range(theirs, [](const Values &each) { return each.size(); }))) {
      tally.numbersSetAside += count_if(theirs[0], std::mem_fn(&Value::isNumber));
      return tally.putAside(place(), "<" + excerpt(originals[0].text.trim()) + ">");
    }
    std::string marked;
    StringRef unmarked = originals[0].text.ltrim();
    for (size_t index = 0; index < std::min(ours.size(), theirs[0].size()); ++index) {
      const auto column = to_vector(map_range(theirs, [&](auto &each) { return each[index]; }));
      const Judgement judgement = judge(column, ours[index], tolerance, tally);
      if (judgement == Judgement::Differs)
        return differ(column[0], ours[index]);
      if (judgement == Judgement::Same) {
        count(ours[index]);
        continue;
      }
      const StringRef text = column[0].text;
      tally.numbersSetAside += column[0].isNumber();
      marked += (unmarked.take_front(text.data() - unmarked.data()) + "<" + text + ">").str();
      unmarked = unmarked.drop_front(text.end() - unmarked.begin());
    }
    if (ours.size() != theirs[0].size())
      tally.add({place(), excerpt(originals[0].text), excerpt(migrated.text),
                 "one line ends before the other"});
    else if (!marked.empty())
      tally.putAside(place(), excerpt(marked + unmarked.str()));
  }

private:
  std::string place() const { return formatv("line {0} of {1}", originals[0].number, name); }

  void count(const Value &value) { ++(value.isNumber() ? tally.numbers : tally.words); }

  void differ(const Value &theirs, const Value &ours) {
    const bool areNumbers = theirs.isNumber() && ours.isNumber();
    tally.add({place(), excerpt(originals[0].text, theirs.text.data() - originals[0].text.data()),
               excerpt(migrated.text, ours.text.data() - migrated.text.data()),
               "'" + excerpt(theirs.text) + "' became '" + excerpt(ours.text) + "'" +
                   (areNumbers ? howFar(theirs.toDouble(), ours.toDouble()) : ""),
               true});
  }

  StringRef name;
  ArrayRef<Line> originals;
  Line migrated;
  Tally &tally;
};

/// As when one rank prints what the others send it, in the order of arrival.
bool differOnlyInOrder(const std::vector<Lines> &runs) {
  auto texts = [](const Lines &lines, bool isSorted) {
    std::vector<StringRef> all;
    append_range(all, map_range(lines, std::mem_fn(&Line::text)));
    if (isSorted)
      sort(all);
    return all;
  };
  return any_of(drop_begin(runs), [&](const Lines &other) {
    return texts(runs[0], false) != texts(other, false) &&
           texts(runs[0], true) == texts(other, true);
  });
}

double realAt(StringRef bytes, size_t offset, Element element) {
  float narrow = 0;
  double wide = 0;
  if (element == Element::Float)
    std::memcpy(&narrow, bytes.data() + offset, sizeof narrow);
  else
    std::memcpy(&wide, bytes.data() + offset, sizeof wide);
  return element == Element::Float ? narrow : wide;
}

} // namespace

void Tally::add(Difference difference) {
  if (differences++ == 0)
    first = std::move(difference);
  else if (next.size() < mostFollowing)
    next.push_back(std::move(difference));
}

void Tally::putAside(const std::string &place, const std::string &text) {
  if (placesSetAside++ < mostListed)
    setAside.push_back(place + ": " + text);
}

Lines splitLines(StringRef text) {
  Lines lines;
  size_t number = 0;
  for (StringRef line : split(text, '\n'))
    if (++number; !line.trim().empty())
      lines.push_back({line, number});
  return lines;
}

void compareText(StringRef name, std::vector<Lines> originals, Lines migrated,
                 const Tolerance &tolerance, Tally &tally) {
  if (!all_equal(map_range(originals, [](const Lines &each) { return each.size(); }))) {
    tally.gaps.push_back(formatv("{0}: the runs of the original differ in their number of lines; "
                                 "leave those that come and go out with --ignore",
                                 name));
    return;
  }
  if (differOnlyInOrder(originals)) {
    tally.putAside(name.str(), "the order of the lines");
    for (Lines &other : drop_begin(originals))
      other = inOrderOf(originals[0], other);
    migrated = inOrderOf(originals[0], migrated);
  }
  const Lines &first = originals[0];
  const size_t common = std::min(first.size(), migrated.size());
  for (size_t index = 0; index < common; ++index) {
    const auto row = to_vector(map_range(originals, [&](auto &each) { return each[index]; }));
    LineComparison(name, row, migrated[index], tally).run(tolerance);
  }
  if (first.size() > common)
    tally.add({formatv("line {0} of {1}", first[common].number, name), excerpt(first[common].text),
               "", "the migrated program did not write this line"});
  if (migrated.size() > common)
    tally.add({formatv("line {0} of {1}", migrated[common].number, name), "",
               excerpt(migrated[common].text), "only the migrated program wrote this line"});
}

void compareBinary(StringRef name, ArrayRef<StringRef> originals, StringRef migrated,
                   Element element, const Tolerance &tolerance, Tally &tally) {
  const size_t size = originals[0].size();
  if (any_of(originals, [&](StringRef each) { return each.size() != size; })) {
    tally.gaps.push_back(formatv("{0}: the runs of the original differ in its size", name));
    return;
  }
  if (migrated.size() != size)
    return tally.add({name.str(), formatv("{0} bytes", size), formatv("{0} bytes", migrated.size()),
                      "the sizes differ"});
  if (all_of(originals, [&](StringRef each) { return each == migrated; })) {
    tally.bytes += size;
    return;
  }
  const size_t header = size % static_cast<size_t>(element);
  size_t varying = 0, firstVarying = 0;
  for (size_t offset = 0, width = 1; offset < size; offset += width) {
    width = offset < header ? 1 : static_cast<size_t>(element);
    const StringRef theirs = originals[0].substr(offset, width),
                    ours = migrated.substr(offset, width);
    const bool isSteady =
        all_of(originals, [&](StringRef each) { return each.substr(offset, width) == theirs; });
    auto real = [&](StringRef bytes) { return realAt(bytes, offset, element); };
    Judgement judgement = isSteady ? Judgement::Differs : Judgement::Varies;
    if (isSteady && theirs == ours)
      judgement = Judgement::Same;
    else if (width > 1)
      judgement = judge(to_vector(map_range(originals, real)), real(migrated), tolerance, tally);

    if (judgement == Judgement::Same) {
      tally.bytes += width;
    } else if (judgement == Judgement::Varies) {
      firstVarying = varying == 0 ? offset : firstVarying;
      varying += width;
    } else if (const std::string place = formatv("offset {0} of {1}", offset, name); width > 1) {
      return tally.add({place, formatv("{0:e16}", real(originals[0])),
                        formatv("{0:e16}", real(migrated)),
                        "the numbers differ" + howFar(real(originals[0]), real(migrated)), true});
    } else {
      return tally.add(
          {place, toHex(originals[0].substr(offset, 8)), toHex(migrated.substr(offset, 8)),
           "the bytes differ; --binary compares an array of numbers with the tolerance", true});
    }
  }
  if (varying != 0)
    tally.putAside(name.str(),
                   formatv("{0} of {1} bytes, from offset {2}", varying, size, firstVarying));
}

} // namespace hpcm::verify
