// Writes the code that shows the state to the runtime, and the plan that describes it.
#include "hpcm/Checkpoint/Checkpoint.h"

#include "State.h"
#include "TimeLoop.h"
#include "hpcm/Dialect/Anchors.h"
#include "hpcm/Dialect/SourceFacts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace hpcm {
namespace checkpoint {
namespace {

using Form = Root::Form;
using Lines = std::vector<std::string>;

StringRef macroFor(const Root &root) {
  switch (root.form) {
  case Form::value:
    return "HPCM_KEEP_VALUE";
  case Form::checkedValue:
    return "HPCM_CHECK_VALUE";
  case Form::object:
    return "HPCM_KEEP";
  case Form::staticLocal:
    return root.op->hasAttr(hpc::inInlineAttribute) ? "HPCM_KEEP_INLINE_STATIC"
                                                    : "HPCM_KEEP_STATIC";
  case Form::global:
    break;
  }
  return StringRef(root.spelling).contains("::") || StringRef(root.spelling).contains('<')
             ? "HPCM_KEEP_MEMBER"
             : "HPCM_KEEP_GLOBAL";
}

class Writer {
public:
  Writer(ModuleOp module, const FileContents &sources, const dataflow::Program &program,
         const State &state)
      : module(module), sources(sources), program(program), state(state) {}

  CheckpointPlan run() {
    for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>())
      for (hpc::FileOp file : unit.getOps<hpc::FileOp>())
        plan.files.try_emplace(file.getPath().str());
    for (auto [number, root] : llvm::enumerate(state.roots))
      shown[root.point ? root.point : root.op->getParentOp()].push_back(
          llvm::formatv("{0}({1}, {2});", macroFor(root), number, root.spelling));
    for (const Root &root : state.roots)
      if (root.form == Form::staticLocal)
        for (const std::string &line : std::exchange(shown[root.point], {}))
          insert(hpc::spanOf(root.point), /*isAfter=*/true, " " + line);
    for (auto [number, statement] : llvm::enumerate(state.sitesAt.keys())) {
      Lines lines = {llvm::formatv("hpcm_checkpoint_call({0});", number)};
      llvm::append_range(lines, shown[statement]);
      insert(hpc::spanOf(statement), /*isAfter=*/false, llvm::join(lines, "\n") + "\n");
    }
    writeLoop();
    writeEnds();
    writeReport();
    return std::move(plan);
  }

private:
  void insert(hpc::SpanAttr span, bool isAfter, const Twine &text) {
    CheckpointPlan::File &file = plan.files[span.getFile().str()];
    file.insertions[isAfter ? span.getEnd() : span.getBegin()] += text.str();
    file.needsHeader = true;
  }

  void writeLoop() {
    hpc::LoopOp loop = state.periods.loop;
    const auto extent = loop->getAttrOfType<ArrayAttr>(hpc::extentAttribute);
    const auto whole = cast<hpc::SpanAttr>(extent[0]), body = cast<hpc::SpanAttr>(extent[1]);
    Operation *statement = statementAround(loop);
    const bool standsAlone = statement && hpc::spanOf(statement) == whole;
    const bool hasBraces = sources.at(body.getFile().str())[body.getBegin()] == '{';
    const StringRef once = state.isInTeam ? "if (HPCM_THREAD == 0) " : "";
    insert(whole, /*isAfter=*/false,
           (standsAlone ? "" : "{ ") + once + "hpcm_checkpoint_enter();\n");
    std::string top = state.isInTeam ? "\n  while (hpcm_checkpoint_next_in_team()) {"
                                     : "\n  while (hpcm_checkpoint_next()) {";
    for (const std::string &line : shown[loop])
      top += "\n    " + line;
    top += "\n  }";
    plan.files[body.getFile().str()].insertions[body.getBegin() + hasBraces] +=
        hasBraces ? top : "{" + top + "\n";
    if (!hasBraces)
      insert(body, /*isAfter=*/true, " }");
    insert(whole, /*isAfter=*/true,
           "\n" + once + "hpcm_checkpoint_leave();" + (standsAlone ? "" : " }"));
  }

  Lines describePlan() {
    Lines lines = state.types.print(
        [&](StringRef field, unsigned type) { return state.traitsOfField(field, type); });
    for (auto [number, root] : llvm::enumerate(state.roots)) {
      const Place place = hpc::placeOf(root.op->getLoc());
      lines.push_back(llvm::formatv("root {0} {1} {2} '{3}' ({4}:{5})", number, root.type,
                                    root.traits.empty() ? "-" : root.traits, root.spelling,
                                    place.file, place.line));
    }
    if (state.roundsAddresses())
      lines.emplace_back("rounds");
    const Ops &chain = state.periods.chain;
    auto numberOf = [&](Operation *function) {
      return llvm::find(chain, function) - chain.begin();
    };
    for (auto [number, entry] : llvm::enumerate(state.sitesAt)) {
      std::string line =
          llvm::formatv("call {0} {1}", number, numberOf(dataflow::definitionAround(entry.first)));
      for (Operation *site : entry.second)
        for (Operation *callee : program.pointsTo.calleesOf(site).functions)
          if (chain.contains(callee))
            line += " " + std::to_string(numberOf(callee));
      lines.push_back(line);
    }
    std::string analysed = llvm::join(lines, "\n") +
                           hpc::placeOf(state.periods.loop->getLoc()).file +
                           std::to_string(hpc::placeOf(state.periods.loop->getLoc()).line);
    for (const std::string &path : llvm::make_first_range(plan.files))
      analysed += hpc::checksumOf(sources.at(path));
    for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>())
      analysed += conditionOf(unit);
    lines.insert(lines.begin(),
                 llvm::formatv("plan 1 {0} {1}", hpc::checksumOf(analysed), state.types.size()));
    return lines;
  }

  Lines writePlan() {
    Lines lines = {"static const char *const hpcm_plan[] = {"};
    for (const std::string &each : describePlan()) {
      // The parts of a type stay on its line while they fit.
      if ((!each.starts_with("part") && !each.starts_with("cast")) || lines.back().size() > 76)
        lines.emplace_back(" ");
      llvm::raw_string_ostream(lines.back()).write(" \"", 2).write_escaped(each) << "\",";
    }
    lines.insert(lines.end(), {"  0};", "HPCM_PLAN(hpcm_plan);"});
    return lines;
  }

  static std::string conditionOf(hpc::UnitOp unit) {
    const auto condition = unit->getAttrOfType<StringAttr>(hpc::otherMacrosAttribute);
    return condition ? condition.str() : "0";
  }

  /// The globals of each file, for each setting of the macros that it was analysed with.
  void writeEnds() {
    llvm::append_range(shown[dataflow::definitionAround(state.periods.loop)->getParentOp()],
                       writePlan());
    std::map<std::string, llvm::MapVector<StringRef, Lines>> settings;
    std::deque<std::string> conditions;
    for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>())
      if (unit.getSide() != hpc::Side::device && plan.files.contains(unit.getFile().str())) {
        Lines &lines = settings[unit.getFile().str()][conditions.emplace_back(conditionOf(unit))];
        if (shown[unit].size() > lines.size())
          lines = shown[unit];
      }
    for (const auto &[path, all] : settings) {
      CheckpointPlan::File &file = plan.files[path];
      const bool isPlain = all.size() == 1 && all.front().first == "0";
      for (const auto &[condition, lines] : all) {
        if (!isPlain)
          file.lastLines.push_back(
              ((file.lastLines.empty() ? "#if !(" : "#elif !(") + condition + ")").str());
        llvm::append_range(file.lastLines, lines);
        file.needsHeader |= !lines.empty();
      }
      if (!isPlain)
        file.lastLines.insert(file.lastLines.end(),
                              {"#else",
                               "#error \"the checkpoints were made for other macros: migrate again "
                               "with the flags of this build\"",
                               "#endif"});
      if (!file.lastLines.empty())
        file.lastLines.insert(file.lastLines.begin(), "/* For checkpoints. */");
    }
  }

  void writeReport() {
    plan.report.loop = hpc::placeOf(state.periods.loop->getLoc());
    std::set<SavedVariable> variables;
    for (const Root &root : state.roots)
      variables.insert({hpc::placeOf(root.op->getLoc()), root.spelling,
                        root.has('i')           ? "ignored"
                        : root.has('w')         ? "saved if reached"
                        : state.mayChange(root) ? "saved"
                                                : "checked"});
    plan.report.variables.assign(variables.begin(), variables.end());
  }

  ModuleOp module;
  const FileContents &sources;
  const dataflow::Program &program;
  const State &state;
  CheckpointPlan plan;
  /// By the statement, loop or unit that shows them.
  llvm::DenseMap<Operation *, Lines> shown;
};

} // namespace
} // namespace checkpoint

llvm::Expected<std::optional<CheckpointPlan>> planCheckpoints(ModuleOp module,
                                                              const FileContents &sources,
                                                              StringRef choice,
                                                              Diagnostics &diagnostics) {
  using namespace checkpoint;
  for (hpc::UnitOp unit : module.getOps<hpc::UnitOp>())
    if (!unit->hasAttr(hpc::layoutsAttribute) && !unit.getIncomplete())
      return llvm::createStringError("--checkpoint needs a module that was printed with it");
  if (module.getOps<hpc::UnitOp>().empty())
    return llvm::createStringError("--checkpoint needs a source that the tree's build compiles");
  dataflow::Program program(module);
  const Pragmas pragmas(module, sources, diagnostics);
  llvm::Expected<hpc::LoopOp> loop = findTimeLoop(module, program, choice, pragmas, diagnostics);
  if (!loop)
    return loop.takeError();
  if (!*loop || !pragmas.areValid)
    return std::nullopt;
  const State state(module, program, pragmas, *loop, diagnostics);
  if (!state.canBeSaved)
    return std::nullopt;
  CheckpointPlan plan = Writer(module, sources, program, state).run();
  diagnostics.add(
      {plan.report.loop, Severity::Remark, "checkpoint",
       "checkpoints are taken at the top of this loop; the report lists what they hold"});
  return plan;
}

} // namespace hpcm
