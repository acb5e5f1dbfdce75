#include "Parse.h"

#include "FindBugs.h"
#include "ParseCache.h"
#include "Workers.h"
#include "hpcm/Simulation/Program.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace hpcm {
namespace {

/// One line on a terminal, which goes when the work is done.
class Progress {
public:
  explicit Progress(size_t total) : total(total) { show(); }
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() {
    if (isShown)
      errs() << "\r\33[K";
  }

  void advance() {
    ++done;
    show();
  }

private:
  void show() const {
    if (isShown)
      errs() << ("\rParsed " + Twine(done) + " of " + Twine(total) + " files").str();
  }

  size_t total, done = 0;
  bool isShown = total > 0 && errs().is_displayed();
};

/// What is kept of one command: the length of the first, then both.
struct Parsed {
  explicit Parsed(StringRef bytes) {
    const size_t length = std::stoul(bytes.split(':').first.str());
    forChecks = bytes.split(':').second.take_front(length);
    units = bytes.split(':').second.drop_front(length);
  }

  StringRef forChecks, units;
};

/// In a worker. The result is the paths, each ended by a zero, then a zero, then a `Parsed`.
Expected<std::string> parseCommand(const ParsedTree &tree, const CompileCommand &command,
                                   bool summarizes, Session &session) {
  std::string result;
  for (const std::string &path : lowerCommand(tree, command, session.module()))
    result += path + '\0';
  if (Error error = session.verify())
    return error;
  std::string forChecks;
  if (summarizes) {
    for (hpc::UnitOp unit : session.module().getOps<hpc::UnitOp>())
      forChecks += simulation::saveUnit(unit);
    if (Error error = tree.isOptimized ? Error::success() : session.summarize())
      return error;
  }
  return result + '\0' + std::to_string(forChecks.size()) + ":" + forChecks + session.toBytecode();
}

void checkUnits(const ParsedTree &tree, ArrayRef<CompileCommand> commands, ParseCache &cache,
                bool isWhole, Session &session, Diagnostics &diagnostics) {
  if (const std::string *known = isWhole ? cache.findBugs(commands) : nullptr)
    return addFindings(*known, tree.sources, diagnostics);
  std::vector<StringRef> units;
  for (const CompileCommand &command : commands)
    if (const std::string *parsed = cache.find(command))
      units.push_back(Parsed(*parsed).forChecks);
  Expected<std::string> found = findBugsIn(units, session);
  if (found && isWhole)
    cache.addBugs(commands, *found);
  addFindings(std::move(found), tree.sources, diagnostics);
}

} // namespace

Error parseTree(const ParsedTree &tree, ArrayRef<CompileCommand> commands,
                const MigrateOptions &options, Session &session, Diagnostics &diagnostics) {
  ParseCache cache(tree, options.output, options.prefix + "/bin/hpc-migrate",
                   commands.empty() ? "" : generatedFolderOf(commands.front()));
  std::vector<const CompileCommand *> stale;
  for (const CompileCommand &command : commands)
    if (!cache.find(command))
      stale.push_back(&command);

  std::map<const CompileCommand *, std::string> crashes;
  Progress progress(stale.size());
  bool summarizes = options.result != MigrateOptions::Result::Module;
  auto job = [&](size_t index) { return parseCommand(tree, *stale[index], summarizes, session); };
  auto finished = [&](size_t index, Expected<std::string> result) {
    progress.advance();
    if (!result) {
      crashes[stale[index]] = toString(result.takeError());
      return;
    }
    std::vector<StringRef> paths;
    StringRef rest = *result;
    while (!rest.consume_front(StringRef("\0", 1)))
      std::tie(paths.emplace_back(), rest) = rest.split('\0');
    cache.add(*stale[index], paths, rest.str());
  };
  if (Error error = runInWorkers(stale.size(), options.jobs, job, finished))
    return error;
  if (summarizes)
    checkUnits(tree, commands, cache, crashes.empty(), session, diagnostics);
  cache.save();

  for (const CompileCommand &command : commands) {
    if (auto crash = crashes.find(&command); crash != crashes.end())
      addFailedUnit(StringRef(command.file).substr(tree.files.root.size() + 1), "parser-crash",
                    "the parser stopped on this file (" + crash->second +
                        "), so its names are renamed unchecked; please report it",
                    session.module());
    else if (Error error = session.appendBytecode(Parsed(*cache.find(command)).units))
      return error;
  }
  return Error::success();
}

} // namespace hpcm
