#include "hpcm/Simulation/Outline.h"

#include "hpcm/Dialect/SourceFacts.h"

using namespace mlir;

namespace hpcm::simulation {
namespace {

bool isConstantArgument(hpc::FuncOp callee, unsigned index) {
  auto bits = callee->getAttrOfType<IntegerAttr>(hpc::constantArgumentsAttribute);
  return bits && index < 63 && (bits.getInt() >> index & 1);
}

unsigned activitiesOf(const api::Name &function) {
  using enum api::Role;
  auto has = [&](api::Role role) { return llvm::is_contained(function.roles, role); };
  if (function.kind != api::Kind::Function)
    return function.intrinsicClass == api::IntrinsicClass::Barrier ? waitsAtBarrier : 0;
  if (!function.isMessaging)
    return function.op.starts_with("device.") ? usesApi | usesDevice : 0;
  // Timers are everywhere, and no check has anything to say of them.
  if (function.op == "wtime" || function.op == "wtick")
    return 0;
  unsigned activities = usesApi | usesMpi;
  if (has(Tag) || function.isCollective || function.op.starts_with("start"))
    activities |= communicates;
  if (has(Source) && has(NewRequest))
    activities |= startsReceives;
  if (has(Request) || has(Requests))
    activities |= completesRequests;
  if (llvm::is_contained({"init", "init_thread", "finalize"}, function.op))
    activities |= startsOrEndsMpi;
  return activities;
}

class OutlineFinder {
public:
  explicit OutlineFinder(SymbolLookup lookUp) : lookUp(lookUp) {}

  void visit(Operation *op) {
    if (auto assign = dyn_cast<hpc::AssignOp>(op)) {
      noteWrite(assign.getObject(), /*onlyIfNamed=*/false);
      if (assign.getValue())
        noteEscape(assign.getValue());
    } else if (auto call = dyn_cast<hpc::CallOp>(op)) {
      visitCall(call);
    } else if (auto symbol = dyn_cast<hpc::SymbolOp>(op)) {
      if (isa_and_nonnull<hpc::FuncOp>(lookUp(symbol.getSymbolAttr().getAttr())) &&
          llvm::none_of(op->getUsers(), isVirtualCall))
        outline.addressesTaken.insert(symbol.getSymbolAttr().getAttr());
    } else if (isa<hpc::LaunchOp>(op)) {
      outline.activities |= usesApi | usesDevice;
    } else if (auto opaque = dyn_cast<hpc::OpaqueOp>(op)) {
      visitOpaque(opaque);
    } else if (isa<hpc::VarOp, hpc::BindOp, hpc::ReturnOp, hpc::YieldOp>(op)) {
      llvm::for_each(op->getOperands(), [&](Value operand) { noteEscape(operand); });
    } else if (!isa<hpc::LoadOp, hpc::CastOp, hpc::BinaryOp, hpc::ConstantOp>(op)) {
      if (const api::Name *function = hpc::apiFunctionOf(op))
        visitApiCall(op, *function);
    }
  }

  Outline outline;

private:
  static bool isVirtualCall(Operation *op) {
    auto opaque = dyn_cast<hpc::OpaqueOp>(op);
    return opaque && opaque.getConstruct() == hpc::virtualCallConstruct;
  }

  /// Notes a write to what `address` leads to.
  void noteWrite(Value address, bool onlyIfNamed) {
    Type written;
    for (Operation *op = nullptr; isAddress(address.getType()); address = op->getOperand(0)) {
      if (Type target = targetOf(address.getType()); !written || !isa<NoneType>(target))
        written = target;
      op = address.getDefiningOp();
      if (auto variable = dyn_cast_or_null<hpc::VarOp>(op)) {
        if (variable.getStorage() == hpc::Storage::automatic)
          outline.variables.insert(address);
        else
          outline.writes.insert(classOfStatic(variable));
        return;
      }
      if (auto symbol = dyn_cast_or_null<hpc::SymbolOp>(op))
        return void(outline.writes.insert(classOfGlobal(symbol.getSymbolAttr().getAttr())));
      if (auto member = dyn_cast_or_null<hpc::MemberOp>(op))
        return void(outline.writes.insert(member.getFieldAttr()));
      if (isa_and_nonnull<hpc::TemporaryOp, hpc::ConstantOp, hpc::ApiConstantOp>(op))
        return;
      if (isa_and_nonnull<hpc::BindOp>(op) && !onlyIfNamed)
        outline.variables.insert(address);
      if (!isa_and_nonnull<hpc::CastOp, hpc::SubscriptOp, hpc::DerefOp, hpc::AddressOfOp,
                           hpc::BinaryOp>(op))
        break;
      // A null pointer leads nowhere.
      if (op->getOperand(0).getDefiningOp<hpc::ConstantOp>() && isa<hpc::CastOp>(op))
        return;
    }
    if (written && !onlyIfNamed)
      outline.writes.insert(classOfType(written));
  }

  /// A later write through the address counts only for objects that are known to be exposed, which
  /// this one is not yet. A write to a field counts for all of that name.
  void noteEscape(Value value) {
    if (!isa<hpc::NamedType>(elementOf(targetOf(value.getType()))))
      noteWrite(value, /*onlyIfNamed=*/true);
  }

  void visitCall(hpc::CallOp call) {
    StringAttr symbol = call.getCalleeAttr().getAttr();
    auto callee = dyn_cast_or_null<hpc::FuncOp>(lookUp(symbol));
    if (!callee)
      return;
    const bool isSystem = callee->hasAttr(hpc::systemAttribute);
    if (!isSystem || callee.getSourceName().starts_with("HPCM::"))
      outline.callees.insert(symbol);
    if (isSystem && api::findLegacy(callee.getSourceName()))
      outline.activities |= runsUnknownCode;
    for (auto [index, argument] : llvm::enumerate(call.getArguments())) {
      if (!isSystem) {
        if (!isConstantArgument(callee, index))
          noteEscape(argument);
        continue;
      }
      if (isCallable(argument))
        outline.activities |= callsIndirectly;
      if (isIterator(argument.getType()))
        outline.writes.insert(classOfElements(call.getContext()));
      if (isAddress(argument.getType()) && mayWriteArgument(callee, index))
        noteWrite(argument, /*onlyIfNamed=*/false);
    }
  }

  void visitOpaque(hpc::OpaqueOp op) {
    const StringRef construct = op.getConstruct();
    if (isVirtualCall(op)) {
      if (auto method = op->getOperand(0).getDefiningOp<hpc::SymbolOp>())
        outline.virtualCallees.insert(StringAttr::get(
            op.getContext(),
            splitName(hpc::sourceNameOf(lookUp(method.getSymbolAttr().getAttr()))).first));
    } else if (construct.ends_with("CallExpr")) {
      outline.activities |= callsIndirectly;
    }
    const bool writes = llvm::is_contained({"AtomicExpr", "placement new"}, construct);
    for (Value operand : op.getInputs())
      writes ? noteWrite(operand, /*onlyIfNamed=*/false) : noteEscape(operand);
  }

  void visitApiCall(Operation *op, const api::Name &function) {
    using enum api::Role;
    outline.activities |= activitiesOf(function);
    if (function.op == "comm_rank" || function.op == "comm_size") {
      auto communicator = op->getOperand(0).getDefiningOp<hpc::ApiConstantOp>();
      auto address = op->getOperand(1).getDefiningOp<hpc::AddressOfOp>();
      auto global = address ? address.getObject().getDefiningOp<hpc::SymbolOp>() : nullptr;
      if (global && communicator && communicator.getLegacyName() == "MPI_COMM_WORLD")
        return void((function.op == "comm_rank" ? outline.rankHolders : outline.sizeHolders)
                        .insert(global.getSymbolAttr().getAttr()));
    }
    for (auto [role, operand] : llvm::zip(function.roles, op->getOperands()))
      if (llvm::is_contained(
              {Write, Update, NewRequest, Request, Requests, Status, Allocation, Out, Inout}, role))
        noteWrite(operand, /*onlyIfNamed=*/false);
  }

  SymbolLookup lookUp;
};

constexpr std::array nameLists = {&Outline::callees, &Outline::addressesTaken,
                                  &Outline::virtualCallees, &Outline::rankHolders,
                                  &Outline::sizeHolders};

} // namespace

Outline outlineOf(Operation *op, SymbolLookup lookUp) {
  OutlineFinder finder(lookUp);
  op->walk([&](Operation *each) { finder.visit(each); });
  return std::move(finder.outline);
}

Attribute toAttribute(const Outline &outline, MLIRContext *context) {
  Builder builder(context);
  SmallVector<Attribute> parts = {builder.getI32IntegerAttr(int32_t(outline.activities)),
                                  builder.getArrayAttr(outline.writes.getArrayRef())};
  for (auto list : nameLists)
    parts.push_back(builder.getArrayAttr(llvm::to_vector_of<Attribute>(outline.*list)));
  return builder.getArrayAttr(parts);
}

Outline fromAttribute(Attribute attribute) {
  auto parts = cast<ArrayAttr>(attribute);
  Outline outline;
  outline.activities = cast<IntegerAttr>(parts[0]).getInt();
  outline.writes.insert_range(cast<ArrayAttr>(parts[1]));
  for (auto [list, part] : llvm::zip(nameLists, parts.getValue().drop_front(2)))
    (outline.*list).insert_range(cast<ArrayAttr>(part).getAsRange<StringAttr>());
  return outline;
}

StringAttr classOfGlobal(StringAttr symbol) {
  return StringAttr::get(symbol.getContext(), "@" + symbol.getValue());
}

Attribute classOfStatic(hpc::VarOp variable) { return classOfGlobal(variable.getSourceNameAttr()); }

Attribute classOfType(Type type) {
  type = elementOf(type);
  if (isa<hpc::PointerType>(type))
    type = hpc::PointerType::get(type.getContext(), NoneType::get(type.getContext()));
  else if (type.isInteger())
    type = IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
  return TypeAttr::get(type);
}

StringAttr classOfElements(MLIRContext *context) { return StringAttr::get(context, "(elements)"); }

Type targetOf(Type type) {
  if (auto pointer = dyn_cast<hpc::PointerType>(type))
    return pointer.getPointee();
  auto reference = dyn_cast<hpc::RefType>(type);
  return reference ? reference.getObject() : type;
}

Type elementOf(Type type) {
  auto array = dyn_cast<hpc::ArrayType>(type);
  return array ? elementOf(array.getElement()) : type;
}

std::pair<std::string, std::string> splitName(StringRef sourceName) {
  std::string scope, name;
  int depth = 0;
  for (StringRef rest = sourceName; !rest.empty();) {
    if (depth == 0 && name.empty() && rest.starts_with("operator"))
      return {rest.str(), scope};
    if (depth == 0 && rest.consume_front("::")) {
      scope += (scope.empty() ? "" : "::") + std::exchange(name, "");
      continue;
    }
    const char next = rest.front();
    rest = rest.drop_front();
    depth += next == '<';
    if (depth == 0)
      name += next;
    depth -= next == '>' && depth > 0;
  }
  return {name, scope};
}

bool mayWriteArgument(hpc::FuncOp callee, unsigned index) {
  if (isConstantArgument(callee, index))
    return false;
  const std::string name = splitName(callee.getSourceName()).first;
  if (StringRef(name).contains("printf"))
    return index == 0;
  return !llvm::is_contained({"operator[]", "operator*", "operator->", "at", "data", "begin", "end",
                              "front", "back", "get", "free", "forward", "addressof"},
                             name) &&
         (name != "move" || callee.getNumArguments() != 1);
}

bool isIterator(Type type) {
  auto named = dyn_cast<hpc::NamedType>(type);
  return named && named.getSpelling().contains("iterator<");
}

bool isCallable(Value value) {
  auto named = dyn_cast<hpc::NamedType>(targetOf(value.getType()));
  // The name of a closure type, and of a function type, has parentheses.
  return named && named.getSpelling().contains('(') && !named.getSpelling().contains("(unnamed") &&
         !named.getSpelling().contains("(anonymous") &&
         !named.getSpelling().contains("basic_ostream") &&
         !named.getSpelling().contains("ios_base");
}

} // namespace hpcm::simulation
