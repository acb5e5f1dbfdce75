#include "hpcm/Analysis/KernelFacts.h"

#include "hpcm/Dialect/Anchors.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace hpcm {
namespace {

/// Whether an object can live in registers: nothing takes its address or indexes it. Any other
/// local has one stack slot, which the lanes of a vectorized loop would share.
bool staysInRegisters(Value object) {
  return llvm::all_of(object.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<hpc::LoadOp>(user))
      return true;
    if (!isa<hpc::AssignOp, hpc::MemberOp>(user) || use.getOperandNumber() != 0)
      return false;
    Value result = user->getResult(0);
    return !isa<hpc::RefType>(result.getType()) || staysInRegisters(result);
  });
}

class FactFinder {
public:
  FactFinder(KernelFacts &facts, SymbolTable &symbols) : facts(facts), symbols(symbols) {}

  void run(hpc::KernelOp kernel) {
    facts.functions = {kernel};
    // The list grows as calls are found.
    for (size_t index = 0; index < facts.functions.size(); ++index) {
      inKernelBody = index == 0;
      facts.functions[index]->walk([&](Operation *op) { visit(op); });
    }
  }

private:
  void note(std::string &reason, Operation *op, const Twine &what) {
    if (!reason.empty())
      return;
    Place place = hpc::placeOf(op->getLoc());
    // A header outside the tree has a path that means nothing on another machine.
    bool inTree = !StringRef(place.file).starts_with("/");
    reason = inTree ? (what + " at " + place.file + ":" + Twine(place.line)).str() : what.str();
  }

  void noteUnknown(Operation *op, const Twine &what) {
    note(facts.cooperates, op, what);
    note(facts.outOfSight, op, what);
  }

  void visit(Operation *op) {
    if (const api::Name *function = hpc::apiFunctionOf(op)) {
      if (synchronizes(op))
        note(facts.cooperates, op, "calls '" + function->legacy + "'");
      else if (function->kind != api::Kind::Intrinsic)
        noteUnknown(op, "calls '" + function->legacy + "'");
      else if (function->intrinsicClass != api::IntrinsicClass::Pure)
        note(facts.mayDepend, op, "calls '" + function->legacy + "'");
      return;
    }
    if (StringRef index = hpc::indexVariableOf(op); !index.empty() && !inKernelBody)
      note(facts.publishesIndices, op, "reads '" + index + "' in another function");

    llvm::TypeSwitch<Operation *>(op)
        .Case([&](hpc::CallOp call) { visitCall(call); })
        .Case([&](hpc::SymbolOp symbol) { visitSymbol(symbol); })
        .Case([&](hpc::OpaqueOp opaque) { visitOpaque(opaque); })
        .Case([&](hpc::VarOp variable) { visitVariable(variable); })
        .Case([&](hpc::BindOp reference) { visitName(reference); })
        .Case([&](hpc::LaunchOp) { noteUnknown(op, "launches a kernel"); })
        .Case([&](hpc::ThisOp) { note(facts.mayDepend, op, "uses an object through 'this'"); })
        .Case([&](hpc::TemporaryOp temporary) {
          if (!staysInRegisters(temporary))
            note(facts.mayDepend, op, "takes the address of a temporary");
        })
        .Case<hpc::LoadOp, hpc::AssignOp>([&](auto access) {
          if (access.getIsVolatile())
            note(facts.mayDepend, op, "uses volatile memory");
        });
  }

  void visitCall(hpc::CallOp call) {
    auto callee = symbols.lookup<hpc::FuncOp>(call.getCallee());
    if (!callee)
      return noteUnknown(call, "calls a kernel as a function");
    if (!callee.isExternal()) {
      if (!llvm::is_contained(facts.functions, callee))
        facts.functions.push_back(callee);
    } else if (!callee.getLibrary()) {
      noteUnknown(call, "calls '" + callee.getSourceName() + "', whose body is not in this file,");
    } else if (!callee.getPure()) {
      note(facts.mayDepend, call, "calls '" + callee.getSourceName() + "'");
    }
  }

  void visitSymbol(hpc::SymbolOp symbol) {
    auto global = symbols.lookup<hpc::GlobalOp>(symbol.getSymbol());
    if (!global)
      return;
    if (hpc::isIndexVariable(global.getSourceName()))
      note(facts.publishesIndices, symbol, "uses '" + global.getSourceName() + "' as a whole");
    if (global.getStorage() == hpc::Storage::shared)
      noteSharedMemory(symbol);
  }

  void visitOpaque(hpc::OpaqueOp opaque) {
    if (opaque.getEffect() == hpc::OpaqueEffects::unknown)
      noteUnknown(opaque, "may call unknown code (" + opaque.getConstruct() + ")");
    else if (opaque.getEffect() == hpc::OpaqueEffects::memory)
      note(facts.mayDepend, opaque, "may write any memory (" + opaque.getConstruct() + ")");
    // The indices of a loop form are locals, which a lambda may be unable to capture.
    if (opaque.getConstruct() == "LambdaExpr")
      note(facts.publishesIndices, opaque, "holds a lambda");
  }

  void visitVariable(hpc::VarOp variable) {
    visitName(variable);
    if (variable.getStorage() == hpc::Storage::shared)
      noteSharedMemory(variable);
    else if (variable.getStorage() == hpc::Storage::automatic && !staysInRegisters(variable))
      note(facts.mayDepend, variable, "needs the address of '" + variable.getSourceName() + "'");
  }

  void visitName(Operation *local) {
    if (inKernelBody && hpc::isIndexVariable(hpc::sourceNameOf(local)))
      note(facts.publishesIndices, local, "declares its own '" + hpc::sourceNameOf(local) + "'");
  }

  void noteSharedMemory(Operation *op) {
    facts.usesSharedMemory = true;
    note(facts.mayDepend, op, "uses shared memory");
  }

  KernelFacts &facts;
  SymbolTable &symbols;
  bool inKernelBody = true;
};

} // namespace

KernelFacts::KernelFacts(hpc::KernelOp kernel, SymbolTable &symbols) {
  FactFinder(*this, symbols).run(kernel);
}

bool synchronizes(Operation *op) {
  const api::Name *function = hpc::apiFunctionOf(op);
  return function && (function->intrinsicClass == api::IntrinsicClass::Barrier ||
                      function->intrinsicClass == api::IntrinsicClass::Warp);
}

} // namespace hpcm
