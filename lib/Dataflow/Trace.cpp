#include "Tracer.h"

#include "hpcm/Dialect/SourceFacts.h"

using namespace mlir;

namespace hpcm::dataflow {

Trace::Trace(Program &program, Operation *function) : program(program) {
  Tracer(*this).run(function);
}

void Tracer::run(Operation *function) {
  scope = &trace.scopes.emplace_back();
  Frame &frame = trace.frames.emplace_back();
  frame.function = function;
  frame.scope = scope;
  Activation activation{frame, nullptr};
  activation.isWatched = true;
  active = &activation;
  Block &body = function->getRegion(0).front();
  for (BlockArgument parameter : body.getArguments()) {
    Operation *variable = parameter.use_empty() ? nullptr : *parameter.user_begin();
    Known value =
        unknownValue(parameter, 0,
                     variable ? variable->getAttrOfType<StringAttr>("source_name").getValue() : "");
    if (value.address.root) {
      trace.roots.back().parameter = parameter.getArgNumber();
      trace.roots.back().isRestrict = variable && variable->hasAttr(hpc::restrictAttribute);
    }
    activation.values[parameter] = value;
  }
  runBlock(body);
  frame.end = trace.events.size();
  active = nullptr;
}

Event &Tracer::add(Event::Kind kind, Operation *op, unsigned traits) {
  Event &event = trace.events.emplace_back(Event{kind, op, &active->frame, scope, traits});
  event.index = trace.events.size() - 1;
  return event;
}

Event &Tracer::access(Event::Kind kind, Operation *op, Section section) {
  if (kind == Event::write)
    memory.store(section, scope);
  Event &event = add(kind, op);
  event.section = std::move(section);
  return event;
}

void Tracer::addBroad(Operation *op) {
  const Footprint &footprint = program.footprintOf(op);
  // The calls within it have no events, so nothing can be said of their order.
  const unsigned unseen = footprint.traits & communicates ? unsigned(needsQuiet) : 0;
  add(Event::broad, op, footprint.traits | unseen).footprint = &footprint;
  memory.forget(&footprint);
}

} // namespace hpcm::dataflow
