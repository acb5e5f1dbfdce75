#include "ReadTree.h"

#include "hpcm/Dialect/Anchors.h"

using namespace llvm;

namespace hpcm {
namespace {

/// What only a migration would stumble over is left out.
Diagnostics selectForCheck(ReadTree &tree) {
  std::set<std::pair<Place, StringRef>> aboutMigration;
  for (bool isIncomplete : {false, true}) {
    for (hpc::UnitOp unit : tree.session.module().getOps<hpc::UnitOp>()) {
      for (hpc::ProblemOp problem : unit.getOps<hpc::ProblemOp>()) {
        if (!isIncomplete)
          aboutMigration.emplace(hpc::placeOf(problem.getLoc()), problem.getId());
        else if (unit.getIncomplete())
          aboutMigration.erase({hpc::placeOf(problem.getLoc()), problem.getId()});
      }
    }
  }
  Diagnostics selected;
  for (const Diagnostic &each : tree.diagnostics.all())
    if (!aboutMigration.contains({each.place, each.id}))
      selected.add(each);
  return selected;
}

} // namespace

Expected<Outcome> check(const MigrateOptions &options) {
  Expected<SourceTree> files = scanSources(options);
  if (!files)
    return files.takeError();
  ReadTree tree(options, std::move(*files));
  if (Error error = tree.read())
    return error;
  tree.diagnostics = selectForCheck(tree);
  if (Error error = tree.publishDiagnostics())
    return error;

  const auto found = count_if(tree.diagnostics.all(), std::mem_fn(&Diagnostic::isFinding));
  std::set<StringRef> checked, unchecked;
  for (hpc::UnitOp unit : tree.session.module().getOps<hpc::UnitOp>())
    (unit.getIncomplete() ? unchecked : checked).insert(unit.getFile());
  outs() << "Checked " << checked.size() << (checked.size() == 1 ? " file: " : " files: ")
         << (found ? std::to_string(found) : "no") << (found > 1 ? " findings" : " finding");
  if (!unchecked.empty())
    outs() << "; " << unchecked.size() << " more did not parse";
  outs() << '\n';
  return !tree.isWhollyChecked() ? Outcome::Incomplete
         : found                 ? Outcome::NeedsAttention
                                 : Outcome::Done;
}

} // namespace hpcm
