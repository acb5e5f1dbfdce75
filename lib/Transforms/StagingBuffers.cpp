// A host buffer that only copies and messages use may have its bytes anywhere, as long as all of
// them know. So nothing need be proved of their order, their lengths or the functions they are in.
#include "Marks.h"
#include "Unstage.h"

#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::transforms {
namespace {

using api::Role;

StringRef apiOpOf(Operation *op) {
  const api::Name *function = hpc::apiFunctionOf(op);
  return function ? function->op : "";
}

Role roleOf(OpOperand &use) {
  const ArrayRef<Role> roles = hpc::apiFunctionOf(use.getOwner())->roles;
  return use.getOperandNumber() < roles.size() ? roles[use.getOperandNumber()] : Role::Inout;
}

bool mayBeOnHost(OpOperand &use) {
  const api::Name *kind = apiConstantOf(use.getOwner()->getOperand(3));
  return !kind || kind->legacy == "cudaMemcpyDefault" ||
         kind->legacy == (isFilled(use) ? "cudaMemcpyDeviceToHost" : "cudaMemcpyHostToDevice");
}

bool isVector(Type type) {
  auto named = dyn_cast<hpc::NamedType>(simulation::targetOf(type));
  return named && named.getSpelling().starts_with("std::vector<");
}

class BufferFinder {
public:
  explicit BufferFinder(Program &program)
      : program(program), pointsTo(program.pointsTo), callers(program) {}

  std::vector<StagingBuffer> run(const Objects &settled) {
    findCandidates(settled);
    if (buffers.empty())
      return {};
    forEachOp([this](Operation *op) { noteAccess(op); });
    forEachOp([this](Operation *op) { noteBirth(op); });
    const MarkFinder finder(program, callers);
    // One buffer that is refused may share a pointer with another.
    for (Objects before; before != accepted();) {
      before = accepted();
      for (auto &[object, buffer] : buffers)
        if (!buffer.refusal)
          buffer.refusal = findMarks(buffer, finder, before);
      for (auto &[object, buffer] : buffers)
        if (!buffer.refusal && before == accepted())
          buffer.refusal = checkHostComesFirst(buffer);
    }
    return {llvm::make_second_range(buffers).begin(), llvm::make_second_range(buffers).end()};
  }

private:
  struct Buffer : StagingBuffer {
    /// What else reads or writes it, and what makes it with values in it.
    std::vector<Operation *> accesses = {}, births = {};
    /// Of the elements of a vector: the objects that the vector is, or is in.
    Objects holders = {};
    bool isResized = false;
  };

  void forEachOp(llvm::function_ref<void(Operation *)> visit) const {
    for (Operation *function : program.linkage.functions)
      function->walk(visit);
    for (const hpc::GlobalOp global : program.linkage.globals)
      global->walk(visit);
  }

  void forEachIn(const Objects &objects, llvm::function_ref<void(Buffer &)> visit) {
    for (const unsigned object : objects)
      if (const auto found = buffers.find(object); found != buffers.end())
        visit(found->second);
  }

  Objects accepted() const {
    Objects objects;
    for (const auto &[object, buffer] : buffers)
      if (!buffer.refusal)
        objects.set(object);
    return objects;
  }

  /// The objects that a copy fills for a message, or a message for a copy.
  void findCandidates(Objects excluded) {
    Objects copiedOut, copiedIn, sent, received;
    excluded.set(foreignObject);
    for (Operation *call : program.linkage.apiCalls) {
      for (OpOperand &use : call->getOpOperands()) {
        if (isCopyBuffer(use) && mayBeOnHost(use))
          (isFilled(use) ? copiedOut : copiedIn) |= pointsTo.targetsOf(use.get());
        if (isMessageBuffer(use) && roleOf(use) != Role::Write)
          sent |= pointsTo.targetsOf(use.get());
        if (isMessageBuffer(use) && isFilled(use))
          received |= pointsTo.targetsOf(use.get());
        if (roleOf(use) == Role::Allocation && !apiOpOf(call).contains("host"))
          excluded |= pointsTo.contentsOf(use.get());
      }
    }
    for (const unsigned object : ((copiedOut & sent) | (copiedIn & received)) - excluded) {
      Buffer &buffer = buffers.emplace(object, Buffer{{object}}).first->second;
      if (pointsTo.mayBeForeign(only(object)))
        buffer.refusal = "code that is out of sight may use the host buffer; give the message a "
                         "buffer of its own";
      // The runtime looks for a buffer's bytes when a call is made, and these run it later.
      for (const StringRef name : {"cudaStreamBeginCapture", "cudaLaunchHostFunc",
                                   "cudaStreamAddCallback", "cudaGraphAddHostNode"})
        if (program.linkage.usesAnyStartingWith(name))
          buffer.refusal = "the program calls " + name.str() +
                           ", so its copies and messages may not run in the order of their calls";
    }
  }

  static Objects only(unsigned object) {
    Objects objects;
    objects.set(object);
    return objects;
  }

  void noteApiAccess(OpOperand &use) {
    Operation *call = use.getOwner();
    if (!leadsToMemory(use.get()) || roleOf(use) == Role::Release ||
        apiOpOf(call).ends_with("register"))
      return;
    const Objects targets = pointsTo.targetsOf(use.get());
    forEachIn(targets, [&](Buffer &buffer) {
      if (isCopyBuffer(use))
        buffer.copies.push_back(&use);
      else if (isMessageBuffer(use))
        buffer.messages.push_back(&use);
      else
        buffer.accesses.push_back(call);
      if (hpc::apiFunctionOf(call)->isPersistent)
        buffer.refusal =
            "the request at " + lineOf(call) + " is persistent; start each message anew";
      else if (isCopyBuffer(use) && !hpc::markOf(call, 0))
        buffer.refusal = "a macro makes the name of the copy at " + lineOf(call);
      else if (program.reachOf(call, use.get()) != targets)
        buffer.refusal = "the datatype at " + lineOf(call) + " may lead to other memory";
    });
  }

  void noteAccess(Operation *op) {
    if (hpc::apiFunctionOf(op)) {
      for (OpOperand &use : op->getOpOperands())
        noteApiAccess(use);
      return;
    }
    Operation *library = libraryFunctionOf(op);
    const LibraryKind kind = library ? describeLibrary(library).kind : LibraryKind::retains;
    if (kind == LibraryKind::vectorElements)
      forEachIn(pointsTo.targetsOf(op->getResult(0)),
                [&](Buffer &buffer) { buffer.holders |= pointsTo.targetsOf(op->getOperand(0)); });
    auto opaque = dyn_cast<hpc::OpaqueOp>(op);
    const bool frees =
        library ? llvm::is_contained({"free", "_mm_free", "~vector"}, plainNameOf(library))
                : opaque && opaque.getConstruct() == "CXXDeleteExpr";
    if (frees || isa<hpc::VarOp>(op))
      return;
    const Footprint footprint = program.directFootprintOf(op);
    forEachIn(footprint.reads | footprint.writes, [&](Buffer &buffer) {
      buffer.accesses.push_back(op);
      buffer.isResized |= kind == LibraryKind::vectorChange;
    });
  }

  Operation *libraryFunctionOf(Operation *op) const {
    auto call = dyn_cast<hpc::CallOp>(op);
    return call && pointsTo.calleesOf(op).functions.empty()
               ? program.linkage.declarationOf(op, call.getCalleeAttr())
               : nullptr;
  }

  /// Whether `op` makes an object, and may give it values.
  bool initializes(Operation *op) const {
    if (auto variable = dyn_cast<hpc::VarOp>(op))
      return variable.getInitial() && variable.getStorage() == hpc::Storage::automatic;
    if (auto opaque = dyn_cast<hpc::OpaqueOp>(op))
      return opaque.getConstruct() == "CXXNewExpr" ||
             (opaque.getConstruct() == hpc::newArrayConstruct && op->getNumOperands() > 1);
    if (Operation *library = libraryFunctionOf(op))
      return llvm::is_contained({"calloc", "realloc", "strdup"}, plainNameOf(library));
    return isa<hpc::TemporaryOp>(op) ||
           llvm::any_of(pointsTo.calleesOf(op).functions, [&](Operation *callee) {
             return isConstructor(callee) || pointsTo.isAllocator(callee);
           });
  }

  void noteBirth(Operation *op) {
    const bool hasValues = op->getNumResults() && initializes(op);
    if (!hasValues && !isa<hpc::VarOp>(op))
      return;
    const Objects made = pointsTo.targetsOf(op->getResult(0));
    for (auto &[object, buffer] : buffers) {
      if ((hasValues && made.test(object)) || made.intersects(buffer.holders))
        buffer.births.push_back(op);
      if (isa<hpc::VarOp>(op) && made == (buffer.holders.empty() ? only(object) : buffer.holders))
        homes[object] = cast<hpc::VarOp>(op);
    }
    if (isa<hpc::VarOp>(op))
      ++variablesAt[op->getLoc()];
  }

  Refusal findMarks(Buffer &buffer, const MarkFinder &finder, const Objects &allowed) const {
    llvm::SetVector<OpOperand *> marks;
    for (OpOperand *use : llvm::concat<OpOperand *>(buffer.copies, buffer.messages))
      if (Refusal refusal = finder.find(*use, only(buffer.object), allowed, marks))
        return refusal;
    buffer.marks.assign(marks.begin(), marks.end());
    return std::nullopt;
  }

  static void addMarkers(const Buffer &buffer, std::vector<Operation *> &markers) {
    for (OpOperand *mark : buffer.marks)
      markers.push_back(mark->get().getDefiningOp());
  }

  /// The host's own bytes count only where the runtime holds none for that memory, neither this
  /// buffer's nor those of one that lay there before.
  Refusal checkHostComesFirst(Buffer &buffer) const {
    std::vector<Operation *> own, all, early = buffer.accesses;
    addMarkers(buffer, own);
    for (const auto &[object, other] : buffers)
      if (!other.refusal)
        addMarkers(other, all);
    llvm::append_range(early, buffer.births);
    buffer.edits.clear();
    if (callers.areInOrder(early, all))
      return std::nullopt;
    hpc::VarOp home = homes.lookup(buffer.object);
    const bool isAutomatic = home && home.getStorage() == hpc::Storage::automatic;
    for (Operation *access : buffer.accesses)
      if (!(isAutomatic ? callers.areInOrder(access, own, *home->getBlock())
                        : callers.areInOrder(access, own)))
        return lineOf(access) +
               " may use the host buffer too; give the message a buffer of its own";
    // No other buffer ever lies where a static array does.
    if (home && !isAutomatic && buffer.holders.empty())
      return std::nullopt;
    if (std::optional<Advice> notice = home ? announce(home, buffer) : std::nullopt) {
      buffer.edits = {*notice};
      return std::nullopt;
    }
    Operation *late =
        *llvm::find_if(early, [&](Operation *op) { return !callers.areInOrder(op, all); });
    return lineOf(late) + " may give the host buffer values after unstaged messages have begun; "
                          "do that before the first exchange, or leave it without values";
  }

  /// The statement that tells the runtime of a new variable.
  std::optional<Advice> announce(hpc::VarOp variable, const Buffer &buffer) const {
    Operation *anchor = variable;
    while (anchor && !isa<hpc::StatementOp>(anchor))
      anchor = anchor->getPrevNode();
    const bool isStatic = variable.getStorage() != hpc::Storage::automatic;
    const bool holdsElements = !buffer.holders.empty();
    const bool mayBeThreadLocal = program.linkage.uses("MPI_Init_thread");
    if (!anchor || !hpc::spanOf(anchor) || variablesAt.lookup(variable.getLoc()) != 1 ||
        holdsElements != isVector(variable.getType()) || buffer.isResized ||
        (isStatic && (!buffer.accesses.empty() || mayBeThreadLocal)) ||
        !variable->getBlock()->getOps<hpc::CaseOp>().empty() ||
        hasLabel(definitionAround(variable)))
      return std::nullopt;
    for (Operation *op = variable; op && !isa<hpc::StatementOp>(op); op = op->getNextNode())
      if (program.footprintOf(op).traits & (communicates | copiesForDevice))
        return std::nullopt;
    const StringRef macro = !holdsElements ? "HPCM_NEW_ARRAY"
                            : isStatic     ? "HPCM_NEW_STATIC_VECTOR"
                                           : "HPCM_NEW_VECTOR";
    Statement statement;
    statement.anchor = cast<hpc::StatementOp>(anchor);
    return after(statement, macro + "(" + variable.getSourceName() + ");");
  }

  Program &program;
  const PointsTo &pointsTo;
  const Callers callers;
  std::map<unsigned, Buffer> buffers;
  /// The local variable that each buffer is, or is held by.
  llvm::DenseMap<unsigned, hpc::VarOp> homes;
  llvm::DenseMap<Location, unsigned> variablesAt;
};

} // namespace

bool isCopyBuffer(OpOperand &use) {
  return llvm::is_contained({"device.memcpy", "device.memcpy_async"}, apiOpOf(use.getOwner())) &&
         isBuffer(roleOf(use));
}

bool isMessageBuffer(OpOperand &use) {
  return llvm::is_contained({"send", "ssend", "bsend", "rsend", "isend", "issend", "ibsend",
                             "irsend", "recv", "irecv", "sendrecv", "sendrecv_replace"},
                            apiOpOf(use.getOwner())) &&
         isBuffer(roleOf(use));
}

bool isFilled(OpOperand &use) { return isWritten(roleOf(use)); }

std::vector<StagingBuffer> findStagingBuffers(Program &program, const Objects &settled) {
  return BufferFinder(program).run(settled);
}

} // namespace hpcm::transforms
