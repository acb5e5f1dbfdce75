#include "hpcm/Verify/Verify.h"

#include "Recording.h"
#include "Workplace.h"

#include "hpcm/Project/RealBuild.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace hpcm::verify {
namespace {

constexpr StringRef adviceToRecord =
    "\nTo compare with a run made elsewhere, record it there with --record=FOLDER, or save its "
    "output to a file, and pass --against";

std::string counted(size_t count, StringRef noun) {
  return formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

void say(const Twine &progress) { errs() << "hpc-migrate: " << progress << '\n'; }

SourceTree scan(StringRef source, StringRef output) {
  Expected<SourceTree> tree = scanTree(source, output);
  if (!tree)
    throw std::runtime_error(toString(tree.takeError()));
  return std::move(*tree);
}

/// A program from elsewhere would be the same on both sides, and so would always pass.
std::string programInTree(const Options &options, const SourceTree &original) {
  const fs::path given = options.command[0];
  if (!given.is_absolute())
    return given;
  for (const std::string &root : {options.migrated, original.root})
    if (std::optional<std::string> path = pathWithin(resolve(root), resolve(given));
        path && !root.empty())
      return fs::path(*path).lexically_proximate(options.workingFolder);
  fail(given, "the program must be one that the tree builds");
}

void checkOptions(const Options &options) {
  auto require = [](bool holds, const char *complaint) {
    if (!holds)
      throw std::runtime_error(complaint);
  };
  require(!options.source.empty() && !options.command.empty() && options.ranks != 0 &&
              !(options.migrated.empty() && options.recordFolder.empty()),
          "usage: hpc-migrate verify SRC OUT -n N -- PROGRAM ARGS");
  require(!options.migrated.empty() || options.recordings.empty(), "--against needs OUT");
  require(options.ranks <= 4096, "-n needs a number from 1 to 4096");
  for (const double each : {options.tolerance.relative, options.tolerance.absolute})
    require(each >= 0 && std::isfinite(each),
            "a tolerance must be a finite number, and at least 0");
  require(options.tolerance.relative < 1,
          "with a --tolerance of 1 or more, nearly anything passes");
  require(options.secondsAllowed != 0, "--timeout needs at least 1 second");
  require(options.buildCommand.empty() || options.buildOptions.empty(),
          "--build is the whole command, and takes no --build-option");
  const fs::path start = fs::path(options.workingFolder).lexically_normal();
  require(!start.is_absolute() && (start.empty() || *start.begin() != ".."),
          "--wdir needs a folder in the tree, relative to its top");
  checkPatterns(options);
  if (!options.inputFile.empty() && !fs::is_regular_file(options.inputFile))
    fail(options.inputFile, "no such file");
  if (!options.migrated.empty() && !isMigratedTree(options.migrated))
    fail(options.migrated, "not a tree that hpc-migrate wrote");
  if (!options.migrated.empty() && resolve(options.migrated) == resolve(options.source))
    fail(options.migrated, "SRC and OUT are the same tree");
  if (const fs::path folder = options.recordFolder; fs::exists(folder) && !fs::is_empty(folder))
    fail(folder, "a recording needs a new or empty folder");
}

void printDifference(const Difference &first, size_t count) {
  outs() << "The first difference" << (count > 1 ? formatv(" of {0}", count).str() : "")
         << " is in " << first.place << ": " << first.reason << '\n';
  if (!first.original.empty())
    outs() << "  original: " << first.original << '\n';
  if (!first.migrated.empty())
    outs() << "  migrated: " << first.migrated << '\n';
}

Verdict report(Tally tally, size_t runs, const Tolerance &tolerance) {
  if (tally.numbers + tally.bytes == 0 && tally.numbersSetAside != 0)
    tally.gaps.emplace_back("the numbers: every one differs between the runs of the original");
  else if (tally.numbers + tally.words + tally.bytes == 0 && tally.gaps.empty() && !tally.first)
    tally.gaps.emplace_back("anything but the exit status: there is no output, and no file");

  if (!tally.setAside.empty())
    outs() << "Set aside, as asked or because the runs of the original differ there:\n";
  for (const std::string &each : tally.setAside)
    outs() << "  " << each << '\n';
  if (const size_t more = tally.placesSetAside - tally.setAside.size())
    outs() << "  and " << counted(more, "more place") << '\n';
  for (const std::string &gap : tally.gaps)
    outs() << "Could not compare " << gap << '\n';
  outs() << "Agreed with " << counted(runs, "run")
         << " of the original: " << counted(tally.numbers, "number") << ", "
         << counted(tally.words, "word") << " and " << counted(tally.bytes, "byte")
         << " of binary files\n"
         << format("Tolerance: %g relative, %g absolute; the largest relative difference let "
                   "through is %.2g\n",
                   tolerance.relative, tolerance.absolute, tally.largestRelativeDifference);
  if (tally.first) {
    printDifference(*tally.first, tally.differences);
    for (const Difference &each : tally.next)
      outs() << "Also " << each.place << ": " << each.reason << '\n';
    if (runs == 1 && tally.first->isInValue)
      outs() << "If that is a timing, a second recording sets it aside, as --ignore does\n";
  }
  outs() << (tally.first ? "DIFFERENT\n" : !tally.gaps.empty() ? "NOT VERIFIED\n" : "SAME\n");
  return tally.first ? Verdict::Different : tally.gaps.empty() ? Verdict::Same : Verdict::Unknown;
}

class Verification {
public:
  Verification(const Options &options, const SourceTree &original)
      : options(options), original(original), workplace(options, original),
        originals(readRecordings(options)) {}

  Verdict run() {
    const bool runsOriginal = originals.empty();
    // Both builds come first, so that the runs follow each other closely.
    if (runsOriginal)
      onOriginal([&] { build(Side::Original, original); });
    else
      say("the original is not run; comparing with " + counted(originals.size(), "recorded run"));
    if (!options.migrated.empty())
      onMigrated([&] { build(Side::Migrated, scan(options.migrated, "")); });
    while (runsOriginal && originals.size() < 2)
      onOriginal([&] { runOriginal(Workplace::Pace::Normal); });
    if (options.migrated.empty()) {
      tryToRunSlowed();
      outs() << "Recorded " << counted(originals.size(), "run") << " of the original in "
             << options.recordFolder << '\n';
      return Verdict::Same;
    }

    Workplace::Run ours;
    say("running the migrated program");
    onMigrated([&] { ours = workplace.run(Side::Migrated, "migrated"); });
    keep(ours);
    const Recording migrated = Recording::read(ours.folder, options);
    Tally tally = compareRuns(originals, migrated, options);
    if (runsOriginal && tally.first && tally.first->isInValue && tryToRunSlowed())
      if (Tally again = compareRuns(originals, migrated, options);
          again.gaps.size() <= tally.gaps.size())
        tally = std::move(again);
    if (ours.ending.ranOutOfTime)
      tally.first = {
          "the exit status", "", "",
          formatv("the migrated program did not end within {0} s", options.secondsAllowed)};
    if (tally.first && migrated.status != originals[0].status)
      tally.first->reason += ours.lastWords;
    return report(std::move(tally), originals.size(), options.tolerance);
  }

private:
  template <class Action>
  static void onOriginal(Action action) {
    try {
      action();
    } catch (const CannotRun &reason) {
      throw std::runtime_error("the original " + (reason.what() + adviceToRecord).str());
    }
  }

  template <class Action>
  static void onMigrated(Action action) {
    try {
      action();
    } catch (const CannotRun &reason) {
      throw std::runtime_error("the migrated tree " + std::string(reason.what()));
    }
  }

  void build(Side side, const SourceTree &tree) {
    say(side == Side::Original ? "building the original" : "building the migrated tree");
    workplace.build(side, tree);
  }

  void keep(const Workplace::Run &run) const {
    if (options.recordFolder.empty())
      return;
    fs::create_directories(options.recordFolder);
    fs::copy(run.folder, options.recordFolder / run.folder.filename(), fs::copy_options::recursive);
  }

  void runOriginal(Workplace::Pace pace) {
    const std::string number = std::to_string(originals.size() + 1);
    say("running the original, run " + number +
        (pace == Workplace::Pace::Slowed ? ", slowed down to tell timings from answers" : ""));
    const Workplace::Run run = workplace.run(Side::Original, "original-" + number, pace);
    if (run.ending.ranOutOfTime)
      throw CannotRun(formatv("did not end within {0} s; see --timeout", options.secondsAllowed));
    // Two programs that fail alike, say for want of an input file, have shown nothing.
    if (run.ending.status != options.status)
      throw CannotRun(formatv("ended with status {0} here; if it should, pass --status={0}{1}",
                              run.ending.status, run.lastWords));
    keep(run);
    originals.push_back(Recording::read(run.folder, options));
  }

  bool tryToRunSlowed() {
    try {
      runOriginal(Workplace::Pace::Slowed);
      return true;
    } catch (const CannotRun &) {
      say("that run failed, and is not used");
      return false;
    }
  }

  const Options &options;
  const SourceTree &original;
  Workplace workplace;
  std::vector<Recording> originals;
};

} // namespace

Expected<Verdict> verify(const Options &given) {
  return catchFailures<Expected<Verdict>>([&] {
    checkOptions(given);
    const SourceTree original = scan(given.source, given.migrated);
    Options options = given;
    options.command[0] = programInTree(given, original);
    return Verification(options, original).run();
  });
}

} // namespace hpcm::verify
