// Pairs up the streams and files of the runs.
#include "Recording.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace hpcm::verify {
namespace {

using Files = std::map<std::string, fs::path>;

/// With a `*` for each run of digits.
std::string withoutDigits(StringRef name) {
  std::string pattern;
  for (const char each : name)
    if (!isDigit(each) || !pattern.ends_with('*'))
      pattern += isDigit(each) ? '*' : each;
  return pattern;
}

/// A file whose name holds the time or a process id gets one name in all runs. Its name must differ
/// between the runs of the original, which come first, and each run must have just one such file.
void unifyNames(std::vector<Files> &runs, Tally &tally) {
  const MutableArrayRef<Files> originals = MutableArrayRef(runs).drop_back();
  std::map<std::string, std::vector<std::vector<std::string>>> namesByPattern;
  for (auto [index, run] : enumerate(runs)) {
    for (const std::string &name : make_first_range(run)) {
      if (all_of(originals, [&](const Files &other) { return other.contains(name); }))
        continue;
      auto &names = namesByPattern[withoutDigits(name)];
      names.resize(runs.size());
      names[index].push_back(name);
    }
  }
  for (const auto &[pattern, names] : namesByPattern) {
    if (!all_of(names, [](const auto &ofRun) { return ofRun.size() == 1; }))
      continue;
    tally.putAside(pattern, "the digits of the file's name");
    for (auto [run, ofRun] : zip(runs, names))
      run[pattern] = run.extract(ofRun[0]).mapped();
  }
}

class RunComparison {
public:
  explicit RunComparison(const Options &options) : options(options) {
    for (const std::string &pattern : options.ignoredLines)
      if (std::string error; !ignoredLines.emplace_back(pattern).isValid(error))
        fail("--ignore=" + pattern, error);
    for (const std::string &pattern : options.ignoredFiles) {
      Expected<GlobPattern> glob = GlobPattern::create(pattern);
      if (!glob)
        fail("--ignore-file=" + pattern, toString(glob.takeError()));
      ignoredFiles.push_back(std::move(*glob));
    }
  }

  Tally run(ArrayRef<Recording> originals, const Recording &migrated) {
    if (!all_equal(map_range(originals, std::mem_fn(&Recording::status))))
      tally.gaps.emplace_back("the exit status: the runs of the original differ in it");
    else if (originals[0].status != migrated.status)
      tally.add({"the exit status", std::to_string(originals[0].status),
                 std::to_string(migrated.status), "the programs ended differently"});
    compareStream(0, "standard output", originals, migrated);
    compareStream(1, "standard error", originals, migrated);
    compareFiles(originals, migrated);
    if (linesIgnored != 0)
      tally.putAside("--ignore",
                     formatv("matches {0} of the migrated program's lines", linesIgnored));
    return std::move(tally);
  }

private:
  StringRef load(const fs::path &file) {
    auto buffer = MemoryBuffer::getFile(file.native(), /*IsText=*/false,
                                        /*RequiresNullTerminator=*/false);
    if (!buffer)
      fail(file, "cannot read: " + buffer.getError().message());
    return loaded.emplace_back(std::move(*buffer))->getBuffer();
  }

  /// A pattern drops what its first group matches, or the whole line if it has none.
  bool dropIgnored(StringRef &line) {
    bool hasMatched = false;
    for (const Regex &pattern : ignoredLines) {
      SmallVector<StringRef> groups;
      if (!pattern.match(line, &groups))
        continue;
      hasMatched = true;
      if (groups.size() == 1)
        line = "";
      else if (const StringRef part = groups[1]; !part.empty())
        line = saver.save(line.take_front(part.begin() - line.begin()) + "(ignored)" +
                          line.drop_front(part.end() - line.begin()));
    }
    return hasMatched;
  }

  Lines linesOf(ArrayRef<fs::path> files, bool isMigrated) {
    Lines lines;
    for (const fs::path &file : files)
      append_range(lines, splitLines(load(file)));
    size_t ignored = 0;
    for (Line &line : lines)
      ignored += dropIgnored(line.text);
    std::erase_if(lines, [](const Line &line) { return line.text.empty(); });
    linesIgnored += isMigrated ? ignored : 0;
    return lines;
  }

  void compareContents(const std::string &name, ArrayRef<fs::path> originals,
                       const fs::path &ours) {
    if (load(originals[0]).contains('\0')) {
      const auto theirs = to_vector(map_range(originals, [&](auto &file) { return load(file); }));
      compareBinary(name, theirs, load(ours), options.element, options.tolerance, tally);
    } else {
      std::vector<Lines> theirs;
      for (const fs::path &file : originals)
        theirs.push_back(linesOf(file, false));
      compareText(name, std::move(theirs), linesOf(ours, true), options.tolerance, tally);
    }
    loaded.clear();
  }

  void compareStream(size_t stream, const std::string &name, ArrayRef<Recording> originals,
                     const Recording &migrated) {
    const std::vector<fs::path> &ours = migrated.streams[stream];
    auto haveFiles = [&](size_t count) {
      return [=](const Recording &run) { return run.streams[stream].size() == count; };
    };
    if (any_of(originals, haveFiles(0))) {
      if (!linesOf(ours, true).empty())
        tally.gaps.push_back(name +
                             ": the migrated program wrote to it, and the recording lacks it");
    } else if (all_of(originals, haveFiles(ours.size()))) {
      for (const size_t rank : seq(ours.size()))
        compareContents(
            formatv("rank {0}'s {1}", rank, name),
            to_vector(map_range(originals, [&](auto &run) { return run.streams[stream][rank]; })),
            ours[rank]);
    } else {
      compareMerged(stream, name, originals, ours);
    }
  }

  /// The recording does not say which rank wrote a line.
  void compareMerged(size_t stream, const std::string &name, ArrayRef<Recording> originals,
                     ArrayRef<fs::path> files) {
    std::vector<Lines> theirs;
    for (const Recording &run : originals)
      theirs.push_back(linesOf(run.streams[stream], false));
    Lines ours = linesOf(files, true);
    if (count_if(files, [&](const fs::path &file) { return !linesOf(file, false).empty(); }) > 1) {
      tally.putAside(name, "the order of the lines, which several ranks write");
      for (Lines &other : drop_begin(theirs))
        if (other.size() == theirs[0].size())
          other = inOrderOf(theirs[0], other);
      ours = inOrderOf(theirs[0], ours);
    }
    compareText(name, std::move(theirs), std::move(ours), options.tolerance, tally);
  }

  void compareFiles(ArrayRef<Recording> originals, const Recording &migrated) {
    std::vector<Files> runs;
    for (const Recording &run : originals)
      runs.push_back(run.files.value_or(Files()));
    runs.push_back(migrated.files.value_or(Files()));
    unifyNames(runs, tally);
    const Files &ours = runs.back();
    std::map<std::string, std::vector<fs::path>> theirs;
    for (const auto &[name, file] : ours)
      theirs[name];
    for (const Files &run : drop_end(runs))
      for (const auto &[name, file] : run)
        theirs[name].push_back(file);
    const bool areKnown = all_of(originals, [](auto &run) { return run.files.has_value(); });

    for (const auto &[name, files] : theirs) {
      const auto found = ours.find(name);
      if (any_of(ignoredFiles, [&](const GlobPattern &pattern) { return pattern.match(name); }))
        tally.putAside("--ignore-file", name);
      else if (!areKnown)
        tally.gaps.push_back(name + ": the recording has no files");
      else if (files.empty())
        tally.add({name, "", "", "only the migrated program wrote this file", true});
      else if (files.size() != originals.size())
        tally.gaps.push_back(name + ": only some runs of the original wrote it");
      else if (found == ours.end())
        tally.add({name, "", "", "the migrated program did not write this file", true});
      else
        compareContents(name, files, found->second);
    }
  }

  const Options &options;
  std::vector<Regex> ignoredLines;
  std::vector<GlobPattern> ignoredFiles;
  std::vector<std::unique_ptr<MemoryBuffer>> loaded;
  size_t linesIgnored = 0;
  BumpPtrAllocator memory;
  StringSaver saver{memory};
  Tally tally;
};

} // namespace

Tally compareRuns(ArrayRef<Recording> originals, const Recording &migrated,
                  const Options &options) {
  return RunComparison(options).run(originals, migrated);
}

void checkPatterns(const Options &options) { const RunComparison compiled(options); }

} // namespace hpcm::verify
