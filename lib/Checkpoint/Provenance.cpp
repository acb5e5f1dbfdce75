#include "Provenance.h"

#include "hpcm/Dataflow/Words.h"
#include "hpcm/Dialect/SourceFacts.h"
#include "hpcm/Simulation/Outline.h"

using namespace mlir;

namespace hpcm::checkpoint {
namespace {

using namespace dataflow;
using enum Provenance::Source;
constexpr unsigned timing = instant | duration;

unsigned sourceCalled(StringRef name) {
  if (isAmong(name, "time times clock clock_gettime gettimeofday getrusage ftime timespec_get now "
                    "omp_get_wtime getpid __rdtsc __builtin_ia32_rdtsc wtime"))
    return instant;
  if (name == "device.event_elapsed_time")
    return duration;
  return isAmong(name, "gethostname uname sysconf getcwd sched_getcpu hardware_concurrency "
                       "omp_get_max_threads omp_get_num_procs get_processor_name device.get_device "
                       "device.get_device_count device.get_device_properties "
                       "device.device_get_attribute device.mem_get_info")
             ? unsigned(machine)
             : 0;
}

/// Random engines are not among them, so data from a time seed is checked.
bool passesOn(hpc::FuncOp function) {
  const std::string name = plainNameOf(function);
  const StringRef whole = function.getSourceName();
  return whole.starts_with("std::chrono") || whole.starts_with("std::basic_string<") ||
         isAmong(name, "difftime mktime localtime localtime_r gmtime ctime asctime strftime "
                       "sprintf snprintf strcpy strncpy strdup memcpy to_string min max fmin fmax "
                       "push_back operator[] at data operator+");
}

bool isUnit(Value factor) {
  auto constant = beforeCasts(factor).getDefiningOp<hpc::ConstantOp>();
  auto number = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr;
  uint64_t rest = number ? number.getValue().getLimitedValue() : 0;
  while (rest && rest % 10 == 0)
    rest /= 10;
  return rest == 1;
}

Operation *variableFor(Value parameter) {
  return parameter.use_empty() ? nullptr : *parameter.user_begin();
}

} // namespace

Provenance::Provenance(const Program &program, const Periods &periods) : program(program) {
  while (std::exchange(hasGrown, false)) {
    mask = ~0U;
    for (Operation *op : periods.setUp)
      visit(op);
    // What the loop writes is saved anyway.
    mask = address;
    for (Operation *op : periods.inLoop)
      visit(op);
  }
}

void Provenance::add(llvm::DenseMap<Name, unsigned> &map, Name name, unsigned sources) {
  if (name && (sources & mask & ~map.lookup(name))) {
    map[name] |= sources & mask;
    hasGrown = true;
  }
}

void Provenance::store(Value place, unsigned sources) {
  while (sources && place.getDefiningOp()) {
    if (const Name name = nameOf(place, program.linkage))
      return add(stored, name, sources);
    Operation *op = place.getDefiningOp();
    // An accessor stands for what it returns.
    for (Operation *callee : program.pointsTo.calleesOf(op).functions)
      callee->walk([&](hpc::ReturnOp exit) {
        if (exit.getValue() && exit.getValue().getDefiningOp<hpc::MemberOp>())
          store(exit.getValue(), sources);
      });
    if (op->getNumOperands() == 0 || !program.pointsTo.calleesOf(op).functions.empty())
      return;
    place = op->getOperand(0);
  }
}

void Provenance::visit(Operation *op) {
  const unsigned sources = sourcesOf(op) & mask;
  if (op->getNumResults() && (sources & ~values.lookup(op->getResult(0)))) {
    values[op->getResult(0)] |= sources;
    hasGrown = true;
  }
}

unsigned Provenance::sourcesOf(Operation *op) {
  unsigned given = 0;
  for (Value operand : op->getOperands())
    given |= values.lookup(operand);
  if (const api::Name *function = hpc::apiFunctionOf(op))
    return visitApiCall(op, *function);
  if (auto call = dyn_cast<hpc::CallOp>(op))
    return program.pointsTo.calleesOf(op).functions.empty() ? visitLibraryCall(call)
                                                            : visitCall(op, call.getArguments());
  if (auto spelling = op->getAttrOfType<StringAttr>("spelling"))
    roundsAddresses |= (given & address) && isAmong(spelling, "& % / >> &= %= /=");
  if (auto binary = dyn_cast<hpc::BinaryOp>(op))
    return visitBinary(binary);
  if (auto assign = dyn_cast<hpc::AssignOp>(op); assign && assign.getValue()) {
    const unsigned value = values.lookup(assign.getValue());
    const bool isSpan = assign.getSpelling() == "-=" && (value & instant);
    if (isAmong(assign.getSpelling(), "= += -= /="))
      store(assign.getObject(), isSpan ? value | duration : value);
    return value;
  }
  if (isa<hpc::VarOp, hpc::BindOp>(op))
    add(stored, op, given);
  if (isa<hpc::ReturnOp>(op))
    add(stored, definitionAround(op), given);
  if (isa<hpc::YieldOp>(op)) {
    Operation *parent = op->getParentOp();
    add(stored, isa<hpc::GlobalOp>(parent) ? program.linkage.globalOf(parent) : parent, given);
  }
  if (auto fields = op->getAttrOfType<ArrayAttr>(hpc::fieldsAttribute)) {
    for (auto [field, value] : llvm::zip(fields.getAsRange<StringAttr>(), op->getOperands()))
      add(stored, nameOfField(field), values.lookup(value));
    return 0;
  }
  if (op->getNumResults() == 0)
    return 0;
  const Type type = op->getResult(0).getType();
  if (auto conversion = dyn_cast<hpc::CastOp>(op)) {
    if (!type.isIntOrFloat())
      return conversion.getOperand().getType().isInteger() ? 0 : given;
    if (isa<hpc::PointerType>(conversion.getOperand().getType()))
      return type.isInteger(64) ? unsigned(address) : 0;
    return type.isInteger(64) ? given : given & ~address;
  }
  if (isa<hpc::SubscriptOp>(op))
    return values.lookup(op->getOperand(0));
  if (isa<hpc::SelectOp>(op))
    return of(op);
  if (auto opaque = dyn_cast<hpc::OpaqueOp>(op))
    return program.pointsTo.calleesOf(op).functions.empty() || opaque.getInputs().empty()
               ? 0
               : visitCall(op, opaque.getInputs().drop_front());
  return given | of(nameOf(op->getResult(0), program.linkage));
}

unsigned Provenance::visitBinary(hpc::BinaryOp op) const {
  const unsigned left = values.lookup(op.getLeft()), right = values.lookup(op.getRight());
  const StringRef spelling = op.getSpelling();
  if (!op.getType().isIntOrFloat())
    return simulation::isAddress(op.getLeft().getType()) ? left : right;
  if (spelling == "-" && (left & right & (instant | address)))
    return left & instant ? unsigned(duration) : 0;
  if (!isAmong(spelling, "+ - * / % & |"))
    return 0;
  // Whole numbers from the clock that are not just scaled, or added to each other, are seeds.
  const bool isTiming = !op.getType().isInteger() || spelling == "/" ||
                        ((left | right) & duration) ||
                        (spelling == "*" ? isUnit(op.getLeft()) || isUnit(op.getRight())
                                         : spelling == "+" && (left & right & instant));
  return (left | right) & (isTiming ? ~0U : ~timing);
}

unsigned Provenance::visitCall(Operation *op, ValueRange all) {
  unsigned result = 0;
  for (Operation *callee : program.pointsTo.calleesOf(op).functions) {
    const ValueRange arguments = all.drop_front(takesObject(callee) && !all.empty());
    for (auto [argument, parameter] : llvm::zip(arguments, callee->getRegion(0).getArguments())) {
      add(passed, variableFor(parameter), values.lookup(argument));
      if (simulation::isAddress(parameter.getType()))
        store(argument, stored.lookup(variableFor(parameter)));
    }
    result |= stored.lookup(callee);
  }
  return result;
}

unsigned Provenance::visitLibraryCall(hpc::CallOp call) {
  auto callee = dyn_cast<hpc::FuncOp>(program.linkage.declarationOf(call, call.getCalleeAttr()));
  if (!callee)
    return 0;
  const std::string name = plainNameOf(callee);
  unsigned sources = sourceCalled(name);
  const bool isAccess = isAmong(name, "operator[] at data");
  if (passesOn(callee))
    for (Value argument : call.getArguments().take_front(isAccess ? 1 : call.getNumOperands()))
      sources |= values.lookup(argument);
  if ((name == "difftime" || name == "operator-") && (sources & instant))
    sources = duration;
  for (auto [index, argument] : llvm::enumerate(call.getArguments()))
    if (sources && !isAccess && leadsToMemory(argument) && mayWrite(callee, index))
      store(argument, sources);
  return sources;
}

unsigned Provenance::visitApiCall(Operation *op, const api::Name &function) {
  unsigned sources = sourceCalled(function.op);
  if (function.op == "get_address" || function.op == "address")
    sources = address;
  if (Value sent = argumentWith(op, api::Role::Read))
    sources |= values.lookup(sent) & ~address;
  for (auto [role, argument] : llvm::zip(function.roles, op->getOperands()))
    if (role == api::Role::Write || role == api::Role::Out)
      store(argument, sources);
  return function.op == "wtime" ? sources : 0;
}

} // namespace hpcm::checkpoint
