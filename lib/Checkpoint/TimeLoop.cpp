#include "TimeLoop.h"

#include "hpcm/Dialect/Anchors.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

using dataflow::Program;
using Loops = SmallVector<hpc::LoopOp>;

Place placeOf(hpc::LoopOp loop) { return hpc::placeOf(loop.getLoc()); }

void addOutermost(Program &program, Operation *function, unsigned traits,
                  llvm::DenseSet<Operation *> &seen, Loops &loops) {
  if (!seen.insert(function).second || isa<hpc::KernelOp>(function))
    return;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto loop = dyn_cast<hpc::LoopOp>(op);
        loop && !dataflow::runsOnce(loop) && (program.footprintOf(op).traits & traits)) {
      loops.push_back(loop);
      return WalkResult::skip();
    }
    for (Operation *callee : program.pointsTo.calleesOf(op).functions)
      addOutermost(program, callee, traits, seen, loops);
    return WalkResult::advance();
  });
}

/// A loop that only sends, only receives or only waits is one part of an exchange.
bool exchanges(Program &program, hpc::LoopOp loop) {
  llvm::SetVector<Operation *> code;
  program.addReachable(loop, code);
  code.insert(loop);
  bool sends = false, receives = false;
  for (Operation *each : code)
    each->walk([&](Operation *op) {
      const api::Name *function = hpc::apiFunctionOf(op);
      if (!function || !function->isMessaging)
        return;
      const bool isBoth = function->isCollective || function->op.starts_with("start") ||
                          function->op.starts_with("sendrecv");
      sends |= isBoth || function->op.contains("send");
      receives |= isBoth || function->op.contains("recv");
    });
  return sends && receives;
}

/// A loop of a function that another of them calls, as a halo exchange has, is an inner one.
Loops findOutermost(Program &program, unsigned traits) {
  Loops loops;
  llvm::DenseSet<Operation *> seen;
  for (Operation *main : program.linkage.mains)
    addOutermost(program, main, traits, seen, loops);
  llvm::SetVector<Operation *> called;
  for (hpc::LoopOp loop : loops)
    program.addReachable(loop, called);
  const Loops outer = llvm::filter_to_vector(
      loops, [&](hpc::LoopOp loop) { return !called.contains(dataflow::definitionAround(loop)); });
  const Loops whole =
      llvm::filter_to_vector(outer, [&](hpc::LoopOp loop) { return exchanges(program, loop); });
  return !whole.empty() ? whole : !outer.empty() ? outer : loops;
}

/// `file` may lack its first folders.
Loops findAt(Program &program, StringRef file, unsigned line) {
  llvm::SetVector<Operation *> reached;
  for (Operation *main : program.linkage.mains)
    program.addReachable(main, reached);
  Loops loops;
  for (Operation *function : reached)
    function->walk<WalkOrder::PreOrder>([&](hpc::LoopOp loop) {
      const Place place = placeOf(loop);
      const bool isNamed = StringRef("/" + place.file).ends_with(("/" + file).str()) ||
                           file.ends_with("/" + place.file);
      if (!isNamed || place.line != line || isa<hpc::KernelOp>(function))
        return WalkResult::advance();
      loops.push_back(loop);
      return WalkResult::skip();
    });
  return loops;
}

} // namespace

llvm::Expected<hpc::LoopOp> findTimeLoop(ModuleOp module, Program &program, StringRef choice,
                                         const Pragmas &pragmas, Diagnostics &diagnostics) {
  auto refuse = [&](const Place &place, const Twine &message, std::vector<Note> notes = {}) {
    diagnostics.add({place, Severity::Blocker, "checkpoint-loop", message.str(), std::move(notes)});
    return hpc::LoopOp();
  };
  Loops loops;
  if (!choice.empty()) {
    auto [file, number] = choice.rsplit(':');
    if (unsigned line = 0; !number.getAsInteger(10, line))
      loops = findAt(program, file, line);
    if (loops.empty())
      return llvm::createStringError("--checkpoint=" + choice +
                                     ": no loop that main reaches starts there; give FILE:LINE");
  } else if (!pragmas.loops.empty()) {
    for (const Place &place : pragmas.loops) {
      const Loops found = findAt(program, place.file, place.line);
      if (found.empty())
        return refuse(place, "a loop that main reaches must follow '#pragma hpcm checkpoint'");
      loops.append(found);
    }
  } else {
    loops = findOutermost(program, dataflow::communicates);
    if (loops.empty())
      loops = findOutermost(program, dataflow::usesDevice);
  }
  const StringRef advice = "pick one with --checkpoint=FILE:LINE or '#pragma hpcm checkpoint'";
  if (loops.empty()) {
    const auto &mains = program.linkage.mains;
    return refuse(
        hpc::placeOf(mains.empty() ? module.getBody()->front().getLoc() : mains.front()->getLoc()),
        mains.empty() ? "there are no checkpoints, since the tree has no main"
                      : "there are no checkpoints, since no loop communicates or uses "
                        "the device; " +
                            advice);
  }
  std::set<Note> notes;
  for (hpc::LoopOp loop : loops)
    notes.insert({placeOf(loop), "--checkpoint=" + placeOf(loop).file + ":" +
                                     std::to_string(placeOf(loop).line) + " picks this one"});
  if (notes.size() > 1)
    return refuse(notes.begin()->place,
                  "there are no checkpoints, since " + Twine(notes.size()) +
                      " loops may be the time-step loop; " + advice,
                  {notes.begin(), notes.end()});
  if (loops.size() > 1)
    return refuse(placeOf(loops.front()),
                  "there are no checkpoints, since this loop is compiled more than once, as in a "
                  "template with several instances; build only one, or pick a loop around it");
  return loops.front();
}

} // namespace hpcm::checkpoint
