// A location is an object and the last field that was named within it. The set of a pointer or an
// lvalue holds locations. That of a value of a class holds the objects that it was copied from, so
// that code out of sight which gets the copy is known to reach what they point to.
#include "hpcm/Dataflow/PointsTo.h"

#include "Allocators.h"
#include "Constraints.h"
#include "hpcm/Dataflow/Library.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::dataflow {
namespace {

using Set = Constraints::Set;
using simulation::targetOf;

bool mayHoldAddress(Type type) { return !type.isIntOrFloat() && !isa<NoneType>(type); }
bool isAggregate(Type type) { return isa<hpc::NamedType, hpc::ArrayType>(type); }

} // namespace

class PointsTo::Solver : public Constraints {
public:
  explicit Solver(const Linkage &linkage) : linkage(linkage), allocators(findAllocators(linkage)) {
    objects.emplace_back();
    add(foreign, locationOf(foreignObject));
    include(escaping, foreign);
    forEach(escaping, [this](unsigned location) { escape(locations[location].first); });
    for (hpc::GlobalOp global : linkage.globals)
      visitGlobal(global);
    for (Operation *function : linkage.functions)
      function->getRegion(0).walk([this](Operation *op) { visit(op); });
    solve();
    for (Operation *function : linkage.functions)
      if (mayBeCalledUnseen(function))
        openUp(function);
    solve();
  }

  Objects objectsIn(Set set) const {
    Objects found;
    for (unsigned location : membersOf(set))
      found.set(locations[location].first);
    return found;
  }

  Objects contentsIn(Set set) const {
    Objects found;
    for (unsigned location : membersOf(set))
      if (auto cell = cells.find(cellKey(location)); cell != cells.end())
        found |= objectsIn(cell->second);
    return found;
  }

  Operation *functionOf(unsigned object) const { return objects[object].function; }

  const Linkage &linkage;
  const llvm::DenseSet<Operation *> allocators;
  llvm::DenseMap<Value, Set> values;
  llvm::DenseMap<Operation *, Callees> callees;
  llvm::DenseSet<Operation *> opened, callbacks;
  Objects escaped;

private:
  struct Object {
    /// Of a function's own object: the function. Of a value that was constructed: by what.
    Operation *function = nullptr, *constructor = nullptr;
    SmallVector<unsigned, 1> locations = {};
  };

  unsigned objectFor(const void *maker, unsigned detail = 0) {
    auto [known, isNew] = objectIds.try_emplace({maker, detail}, objects.size());
    if (isNew)
      objects.emplace_back();
    return known->second;
  }

  unsigned locationOf(unsigned object, Attribute field = {}) {
    auto [known, isNew] = locationIds.try_emplace({object, field}, locations.size());
    const unsigned location = known->second;
    if (isNew) {
      locations.emplace_back(object, field);
      objects[object].locations.push_back(location);
      if (escaped.test(object))
        expose(location);
    }
    return location;
  }

  std::pair<unsigned, Attribute> cellKey(unsigned location) const {
    auto [object, field] = locations[location];
    return {field ? 0 : object, field};
  }

  Set cellFor(std::pair<unsigned, Attribute> key) { return setIn(cells, key); }
  Set cellOf(unsigned location) { return cellFor(cellKey(location)); }
  Set setOf(Value value) { return setIn(values, value); }
  Set objectOf(Operation *function) { return setIn(selves, function); }
  Set resultOf(Operation *function) { return setIn(results, function); }

  template <typename Map, typename Key>
  Set setIn(Map &map, Key key) {
    auto [known, isNew] = map.try_emplace(key);
    return isNew ? known->second = newSet() : known->second;
  }

  Set holding(unsigned object) {
    const Set set = newSet();
    add(set, locationOf(object));
    return set;
  }

  void expose(unsigned location) {
    // The cell of a field is shared, so a foreign object's own pointers come from `load`.
    if (locations[location].first == foreignObject && locations[location].second)
      return;
    include(cellOf(location), foreign);
    include(escaping, cellOf(location));
  }

  void escape(unsigned object) {
    if (!escaped.test_and_set(object))
      return;
    for (unsigned location : llvm::to_vector(objects[object].locations))
      expose(location);
    if (Operation *function = objects[object].function) {
      callbacks.insert(function);
      openUp(function);
    }
  }

  void openUp(Operation *function) {
    if (function->getRegion(0).empty() || !opened.insert(function).second)
      return;
    for (Value parameter : function->getRegion(0).getArguments())
      include(setOf(parameter), foreign);
    include(objectOf(function), foreign);
    include(escaping, resultOf(function));
  }

  /// A template of the standard library runs the special members and operators of its arguments.
  bool mayBeCalledUnseen(Operation *function) const {
    if (!called.contains(function) ||
        (linkage.isOpen && !function->hasAttr(hpc::internalAttribute)))
      return true;
    auto [name, scope] = simulation::splitName(hpc::sourceNameOf(function));
    if (!isConstructor(function) && !name.starts_with("operator") && !name.starts_with('~'))
      return false;
    const StringRef owner = StringRef(scope).substr(scope.rfind(':') + 1);
    return llvm::any_of(unseenCalls.keys(), [&](StringRef each) { return each.contains(owner); });
  }

  void load(Set into, Set address) {
    forEach(address, [this, into](unsigned location) {
      include(into, cellOf(location));
      if (locations[location].first == foreignObject)
        include(into, foreign);
    });
  }

  Set loaded(Set address) {
    const Set set = newSet();
    load(set, address);
    return set;
  }

  void store(Set address, Set value) {
    forEach(address, [this, value](unsigned location) {
      include(locations[location].first == foreignObject ? escaping : cellOf(location), value);
    });
  }

  /// Gives an object its first value. A constructor that made the value has worked on that object.
  void initialize(Set address, Value value) {
    if (!mayHoldAddress(value.getType()))
      return;
    store(address, setOf(value));
    if (isAggregate(value.getType()))
      forEach(setOf(value), [this, address](unsigned location) {
        if (Operation *constructor = objects[locations[location].first].constructor)
          include(objectOf(constructor), address);
      });
  }

  Set memberOf(Set base, Attribute field) {
    const Set set = newSet();
    forEach(base, [this, set, field](unsigned location) {
      add(set, locationOf(locations[location].first, field));
    });
    return set;
  }

  void visitGlobal(hpc::GlobalOp global) {
    Operation *shared = linkage.globalOf(global);
    const Set address = holding(objectFor(shared));
    if (!shared->hasAttr(hpc::definedAttribute) || shared->hasAttr(hpc::systemAttribute) ||
        (linkage.isOpen && !shared->hasAttr(hpc::internalAttribute)))
      include(escaping, address);
    global.getInitializer().walk([this](Operation *op) { visit(op); });
    for (auto last : global.getInitializer().getOps<hpc::YieldOp>())
      initialize(address, last.getValue());
  }

  void visit(Operation *op) {
    if (const api::Name *function = hpc::apiFunctionOf(op))
      return visitApiCall(op, *function);
    if (auto call = dyn_cast<hpc::CallOp>(op))
      return callDeclared(op, linkage.declarationOf(op, call.getCalleeAttr()), call.getArguments());
    if (auto launch = dyn_cast<hpc::LaunchOp>(op))
      return callThrough(op, launch.getKernel(), launch.getArguments());
    if (auto opaque = dyn_cast<hpc::OpaqueOp>(op))
      return visitOpaque(opaque);
    if (auto exit = dyn_cast<hpc::ReturnOp>(op); exit && exit.getValue())
      return include(resultOf(definitionAround(op)), setOf(exit.getValue()));
    if (auto conversion = dyn_cast<hpc::CastOp>(op))
      return visitCast(conversion);
    if (op->getNumResults() && mayHoldAddress(op->getResult(0).getType()))
      visitExpression(op, setOf(op->getResult(0)));
  }

  void visitCast(hpc::CastOp op) {
    const Type from = op.getOperand().getType(), to = op.getType();
    if (mayHoldAddress(from) && mayHoldAddress(to)) {
      include(setOf(op), setOf(op.getOperand()));
      // A struct that is read as an array of pointers has no fields to go by.
      if (isa<hpc::NamedType>(targetOf(from)) && isa<hpc::PointerType>(targetOf(to)))
        include(escaping, setOf(op));
    } else if (mayHoldAddress(from) && to.isInteger() && !to.isInteger(1)) {
      include(escaping, setOf(op.getOperand()));
    } else if (mayHoldAddress(to) && !op.getOperand().getDefiningOp<hpc::ConstantOp>()) {
      include(setOf(op), foreign);
    }
  }

  void visitExpression(Operation *op, Set result) {
    if (isa<hpc::VarOp, hpc::TemporaryOp>(op)) {
      add(result, locationOf(objectFor(op)));
      if (op->getNumOperands())
        initialize(result, op->getOperand(0));
      else if (auto parent = dyn_cast<hpc::OpaqueOp>(op->getParentOp());
               parent && parent.getConstruct() == "CXXCatchStmt")
        include(escaping, result);
    } else if (auto symbol = dyn_cast<hpc::SymbolOp>(op)) {
      Operation *named = linkage.declarationOf(op, symbol.getSymbolAttr());
      if (isa<hpc::GlobalOp>(named))
        return add(result, locationOf(objectFor(linkage.globalOf(named))));
      auto bodies = linkage.definitionsOf(named);
      for (Operation *function : bodies.empty() ? ArrayRef(named) : ArrayRef(bodies)) {
        const unsigned object = objectFor(function);
        objects[object].function = function;
        add(result, locationOf(object));
      }
    } else if (isa<hpc::ConstantOp>(op)) {
      add(result, locationOf(objectFor(nullptr)));
    } else if (isa<hpc::ThisOp>(op)) {
      include(result, objectOf(definitionAround(op)));
    } else if (isa<hpc::BindOp>(op) && op->getNumOperands() == 0) {
      include(result, foreign);
    } else if (auto member = dyn_cast<hpc::MemberOp>(op)) {
      visitMember(member, result);
    } else if (auto read = dyn_cast<hpc::LoadOp>(op)) {
      load(result, setOf(read.getObject()));
      if (isAggregate(read.getType()))
        include(result, setOf(read.getObject()));
    } else if (auto assign = dyn_cast<hpc::AssignOp>(op)) {
      if (assign.getValue() && mayHoldAddress(assign.getValue().getType()))
        store(setOf(assign.getObject()), setOf(assign.getValue()));
      isa<hpc::RefType>(assign.getType()) ? include(result, setOf(assign.getObject()))
                                          : load(result, setOf(assign.getObject()));
    } else if (isa<hpc::SelectOp>(op)) {
      for (Region &region : op->getRegions())
        for (Value value : region.front().back().getOperands())
          include(result, setOf(value));
    } else {
      for (Value operand : op->getOperands())
        if (mayHoldAddress(operand.getType()))
          include(result, setOf(operand));
    }
  }

  void visitMember(hpc::MemberOp member, Set result) {
    const Set base = setOf(member.getBase());
    if (!simulation::isAddress(member.getBase().getType())) {
      include(result, cellFor({0, member.getFieldAttr()}));
      include(result, base);
      return;
    }
    include(result, memberOf(base, member.getFieldAttr()));
    if (!member->hasAttr(hpc::overlaidAttribute))
      return;
    // Through a union, a pointer may be read as any other, or as a number.
    if (mayHoldAddress(simulation::elementOf(targetOf(member.getType()))))
      include(escaping, base);
  }

  void visitOpaque(hpc::OpaqueOp op) {
    const StringRef construct = op.getConstruct();
    const OperandRange inputs = op.getInputs();
    const Set result = op.getResult() ? setOf(op.getResult()) : newSet();
    const auto fields = op->getAttrOfType<ArrayAttr>(hpc::fieldsAttribute);
    if (construct == hpc::virtualCallConstruct) {
      auto named = inputs.front().getDefiningOp<hpc::SymbolOp>();
      Operation *method = linkage.declarationOf(op, named.getSymbolAttr());
      const std::string name = plainNameOf(method);
      for (Operation *each : linkage.methodsNamed(name.starts_with('~') ? "~" : name))
        bind(op, each, inputs.drop_front());
      if (method->hasAttr(hpc::systemAttribute) || linkage.isOpen || !callees.contains(op))
        callUnseen(op, inputs.drop_front());
    } else if (construct == "CallExpr") {
      callThrough(op, inputs.front(), inputs.drop_front());
    } else if (isNew(op)) {
      add(result, locationOf(objectFor(op)));
      for (Value input : inputs)
        initialize(result, input);
    } else if (construct == "CXXDeleteExpr") {
      visitDelete(op);
    } else if (construct == "member initializer") {
      const Set self = objectOf(definitionAround(op));
      initialize(fields ? memberOf(self, fields[0]) : self, inputs.front());
    } else if (construct == "reference") {
      load(result, setOf(inputs.front()));
      // A structured binding is a part of the variable.
      if (!isa_and_nonnull<hpc::MemberOp, hpc::SymbolOp>(inputs.front().getDefiningOp())) {
        include(escaping, setOf(inputs.front()));
        include(result, foreign);
      }
    } else if (construct == "InitListExpr" && fields) {
      add(result, locationOf(objectFor(op)));
      for (auto [field, input] : llvm::zip(fields, inputs)) {
        initialize(memberOf(result, field), input);
        if (isa<hpc::NamedType>(input.getType()))
          include(result, setOf(input));
      }
    } else if (construct == "InitListExpr" && !isa<hpc::NamedType>(op.getResult().getType())) {
      for (Value input : inputs)
        include(result, setOf(input));
    } else if (!llvm::is_contained({"default value", "ImplicitValueInitExpr",
                                    "CXXScalarValueInitExpr", "CXXNullPtrLiteralExpr",
                                    "GNUNullExpr"},
                                   construct) &&
               (op.getResult() || !inputs.empty())) {
      // What a closure captures, what is thrown, and the fields of a list that names none.
      for (Value input : inputs)
        include(escaping, setOf(input));
      include(result, foreign);
      if (construct == "StmtExpr" && mayHoldAddress(op.getResult().getType()))
        op.getBody().walk([&](Operation *inner) {
          for (Value value : inner->getResults())
            include(escaping, setOf(value));
        });
    }
  }

  void visitDelete(hpc::OpaqueOp op) {
    callees.try_emplace(op);
    auto type =
        dyn_cast<hpc::NamedType>(simulation::elementOf(targetOf(op.getInputs().front().getType())));
    if (!type)
      return;
    // The destructors of its bases and members run too, and those of any class derived from it.
    for (Operation *destructor : linkage.methodsNamed("~"))
      bind(op, destructor, op.getInputs().take_front());
  }

  void callDeclared(Operation *op, Operation *declaration, ValueRange arguments) {
    auto bodies = linkage.definitionsOf(declaration);
    for (Operation *function : bodies)
      bind(op, function, arguments);
    if (bodies.empty())
      callLibrary(op, declaration, arguments);
  }

  void callThrough(Operation *op, Value pointer, OperandRange arguments) {
    callees.try_emplace(op);
    forEach(setOf(pointer), [this, op, arguments](unsigned location) {
      const unsigned object = locations[location].first;
      Operation *function = objects[object].function;
      if (function && !function->getRegion(0).empty())
        bind(op, function, arguments);
      else if (function || object == foreignObject)
        callUnseen(op, arguments);
    });
  }

  void callUnseen(Operation *op, ValueRange arguments) {
    callees[op].areOpen = true;
    for (Value argument : arguments)
      include(escaping, setOf(argument));
    for (Value result : op->getResults())
      include(setOf(result), foreign);
  }

  void bind(Operation *op, Operation *function, ValueRange arguments) {
    if (llvm::is_contained(callees[op].functions, function))
      return;
    callees[op].functions.push_back(function);
    called.insert(function);
    if (linkage.differsOnDevice(function))
      callUnseen(op, arguments);
    if (takesObject(function) && !arguments.empty()) {
      include(objectOf(function), setOf(arguments.front()));
      arguments = arguments.drop_front();
    } else if (takesObject(function)) {
      // The destructor of a temporary, a member or a base: the object is one that was constructed.
      include(objectOf(function), constructed);
    }
    Region &body = function->getRegion(0);
    for (auto [index, argument] : llvm::enumerate(arguments))
      if (mayHoldAddress(argument.getType()))
        include(index < body.getNumArguments() ? setOf(body.getArgument(index)) : escaping,
                setOf(argument));
    if (op->getNumResults() == 0 || !mayHoldAddress(op->getResult(0).getType()))
      return;
    const Set result = setOf(op->getResult(0));
    if (isConstructor(function)) {
      const unsigned object = objectFor(op);
      objects[object].constructor = function;
      add(result, locationOf(object));
      include(objectOf(function), result);
      include(constructed, objectOf(function));
    } else if (allocators.contains(function)) {
      add(result, locationOf(objectFor(op)));
      store(result, loaded(resultOf(function)));
    } else {
      include(result, resultOf(function));
    }
  }

  /// The storage of the vectors at `address`. A value that is being constructed is a vector too.
  Set elementsOf(Set address) {
    forEach(address, [this](unsigned location) {
      auto [object, field] = cellKey(location);
      add(cellOf(location),
          locationOf(objectFor(field ? field.getAsOpaquePointer() : static_cast<const void *>(this),
                               object + 1)));
    });
    return loaded(address);
  }

  void callLibrary(Operation *op, Operation *declaration, ValueRange all) {
    const Set result = op->getNumResults() ? setOf(op->getResult(0)) : newSet();
    const Type type = op->getNumResults() ? op->getResult(0).getType() : Type();
    SmallVector<Set> arguments;
    for (Value argument : all)
      if (mayHoldAddress(argument.getType()))
        arguments.push_back(setOf(argument));
    switch (const LibraryKind kind = describeLibrary(declaration).kind; kind) {
    case LibraryKind::reallocates:
      include(result, arguments.front());
      [[fallthrough]];
    case LibraryKind::allocates:
      return add(result, locationOf(objectFor(op)));
    case LibraryKind::allocatesInto:
      return store(arguments.front(), holding(objectFor(op)));
    case LibraryKind::vectorElements:
      return include(result, elementsOf(arguments.front()));
    case LibraryKind::vectorSize:
      return;
    case LibraryKind::vectorChange:
      return changeVector(declaration, all, result);
    case LibraryKind::iterates:
      // An operator gives the iterator itself, or where it points.
      for (Set argument : arguments) {
        const bool isItself =
            isa_and_nonnull<hpc::RefType>(type) && simulation::isIterator(targetOf(type));
        isItself ? include(result, argument) : load(result, argument);
      }
      return;
    case LibraryKind::retains: {
      std::string signature = hpc::sourceNameOf(declaration).str();
      llvm::raw_string_ostream(signature)
          << cast<FunctionOpInterface>(declaration).getFunctionType();
      if (declaration->hasAttr(hpc::systemAttribute) && StringRef(signature).contains("::"))
        unseenCalls.insert(signature);
      return callUnseen(op, all);
    }
    default:
      for (Set argument : arguments) {
        include(result, argument);
        if (kind == LibraryKind::movesContents)
          for (Set other : arguments)
            store(argument, loaded(other));
      }
      if (describeLibrary(declaration).traits & doesIo)
        include(result, foreign);
    }
  }

  /// Storage passes from one vector to another by a swap or a move.
  void changeVector(Operation *declaration, ValueRange arguments, Set result) {
    SmallVector<Set> vectors;
    for (auto [index, argument] : llvm::enumerate(arguments)) {
      auto type = dyn_cast<hpc::NamedType>(targetOf(argument.getType()));
      if (!type || !type.getSpelling().starts_with("std::vector<"))
        continue;
      elementsOf(setOf(argument));
      if (mayWrite(declaration, index))
        vectors.push_back(setOf(argument));
    }
    for (Set vector : vectors) {
      load(result, vector);
      if (!isConstructor(declaration))
        include(result, vector);
      for (Set other : vectors)
        store(vector, loaded(other));
    }
  }

  void visitApiCall(Operation *op, const api::Name &function) {
    const bool retains = retainsPointers(function);
    for (auto [index, argument] : llvm::enumerate(op->getOperands())) {
      if (!mayHoldAddress(argument.getType()))
        continue;
      const api::Role role = index < function.roles.size() ? function.roles[index] : api::Role::In;
      if (retains)
        include(escaping, setOf(argument));
      else if (role == api::Role::Allocation)
        store(setOf(argument), holding(objectFor(op)));
      else if (Value source = argumentWith(op, api::Role::Read); source && role == api::Role::Write)
        store(setOf(argument), loaded(setOf(source)));
      else if (function.kind == api::Kind::Intrinsic && op->getNumResults())
        include(setOf(op->getResult(0)), setOf(argument));
    }
    if (op->getNumResults() && mayHoldAddress(op->getResult(0).getType()))
      include(setOf(op->getResult(0)), foreign);
  }

  const Set foreign = newSet(), escaping = newSet(), constructed = newSet();
  std::deque<Object> objects;
  std::vector<std::pair<unsigned, Attribute>> locations;
  llvm::DenseMap<std::pair<const void *, unsigned>, unsigned> objectIds;
  llvm::DenseMap<std::pair<unsigned, Attribute>, unsigned> locationIds;
  llvm::DenseMap<std::pair<unsigned, Attribute>, Set> cells;
  llvm::DenseMap<Operation *, Set> selves, results;
  llvm::DenseSet<Operation *> called;
  llvm::StringSet<> unseenCalls;
};

PointsTo::PointsTo(const Linkage &linkage) : solver(std::make_unique<Solver>(linkage)) {}
PointsTo::~PointsTo() = default;

/// A pointer that seems to lead nowhere may have come a way that the analysis does not follow.
static Objects orForeign(Objects objects) {
  if (objects.empty())
    objects.set(foreignObject);
  return objects;
}

Objects PointsTo::targetsOf(Value value) const {
  auto set = solver->values.find(value);
  return orForeign(set == solver->values.end() ? Objects() : solver->objectsIn(set->second));
}

Objects PointsTo::contentsOf(Value value) const {
  auto set = solver->values.find(value);
  Objects contents = set == solver->values.end() ? Objects() : solver->contentsIn(set->second);
  if (targetsOf(value).test(foreignObject))
    contents.set(foreignObject);
  return orForeign(std::move(contents));
}

bool PointsTo::mayOverlap(const Objects &first, const Objects &second) const {
  return first.intersects(second) || (first.test(foreignObject) && mayBeForeign(second)) ||
         (second.test(foreignObject) && mayBeForeign(first));
}

bool PointsTo::mayBeForeign(const Objects &objects) const {
  return objects.intersects(solver->escaped);
}

Callees PointsTo::calleesOf(Operation *op) const { return solver->callees.lookup(op); }

SmallVector<Operation *> PointsTo::functionsAmong(const Objects &objects) const {
  SmallVector<Operation *> functions;
  for (unsigned object : objects)
    if (Operation *function = solver->functionOf(object))
      functions.push_back(function);
  return functions;
}

SmallVector<Operation *> PointsTo::callbacks() const { return functionsAmong(solver->escaped); }
bool PointsTo::isAllocator(Operation *function) const {
  return solver->allocators.contains(function);
}
bool PointsTo::isCallback(Operation *function) const {
  return solver->callbacks.contains(function);
}
bool PointsTo::hasForeignCaller(Operation *function) const {
  return solver->opened.contains(function);
}

} // namespace hpcm::dataflow
