// Building and running graphs on the cpu device. The nodes of a launch run one after another.
#include "device/cpu/streams.h"
#include "device/cpu/strict_memory.h"
#include "device/shared/errors.h"

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

namespace hpcm::cpu {
namespace {

struct Executable {
  Graph graph;
  std::vector<const Node *> order;

  void run() const {
    for (const Node *node : order)
      if (node->work && device::stickyError() == hpcmSuccess)
        node->work();
  }
};

struct Graphs {
  std::map<hpcmGraph_t, Graph> graphs;
  std::map<hpcmGraphExec_t, std::shared_ptr<Executable>> executables;
};

// Never destroyed, since programs make calls from the destructors of their own globals.
Graphs &all() {
  static Graphs &instance = *new Graphs;
  return instance;
}

// Null if the graph has a cycle.
std::shared_ptr<Executable> instantiate(const Graph &graph) {
  auto made = std::make_shared<Executable>();
  made->graph = graph;
  std::map<hpcmGraphNode_t, size_t> waitsFor;
  std::multimap<hpcmGraphNode_t, hpcmGraphNode_t> edges;
  Nodes ready;
  for (const auto &[handle, node] : graph) {
    waitsFor[handle] = node.after.size();
    if (node.after.empty())
      ready.insert(handle);
    for (hpcmGraphNode_t earlier : node.after)
      edges.emplace(earlier, handle);
  }
  while (!ready.empty()) {
    hpcmGraphNode_t next = ready.extract(ready.begin()).value();
    made->order.push_back(&made->graph[next]);
    for (auto [edge, end] = edges.equal_range(next); edge != end; ++edge)
      if (--waitsFor[edge->second] == 0)
        ready.insert(edge->second);
  }
  return made->order.size() == graph.size() ? made : nullptr;
}

// Calls act(value) for the handle's entry, holding the turn.
template <class Table, class Act>
hpcmError_t with(Table Graphs::*table, typename Table::key_type handle, Act act) {
  return device::checked([&] {
    const auto turn = takeTurn();
    auto found = (all().*table).find(handle);
    return found == (all().*table).end() ? hpcmErrorInvalidValue : act(found->second);
  });
}

template <class Act>
hpcmError_t withGraph(hpcmGraph_t handle, Act act) {
  return with(&Graphs::graphs, handle, act);
}

template <class Act>
hpcmError_t withExecutable(hpcmGraphExec_t handle, Act act) {
  return with(&Graphs::executables, handle, act);
}

// Calls act(graph) for the graph that has the node.
template <class Act>
hpcmError_t withGraphOf(hpcmGraphNode_t node, Act act) {
  return device::checked([&] {
    const auto turn = takeTurn();
    for (auto &[handle, graph] : all().graphs)
      if (graph.contains(node))
        return act(graph);
    return hpcmErrorInvalidValue;
  });
}

// `issue` puts the node's work on the stream that it is passed.
template <class Issue>
hpcmError_t addNode(hpcmGraphNode_t *added, hpcmGraph_t handle, const hpcmGraphNode_t *after,
                    size_t count, hpcmGraphNodeType type, Issue issue) {
  return withGraph(handle, [&](Graph &graph) {
    if (!added || (count != 0 && !after))
      return hpcmErrorInvalidValue;
    Node node = {type, {}, {}};
    for (hpcmGraphNode_t earlier : std::span(after, count))
      if (!graph.contains(earlier) || !node.after.insert(earlier).second)
        return hpcmErrorInvalidValue;
    if (const hpcmError_t error = captureWork(node.work, issue))
      return error;
    *added = newHandle<hpcmGraphNode_t>();
    graph[*added] = std::move(node);
    return hpcmSuccess;
  });
}

auto launching(const hpcmKernelNodeParams *launch) {
  return [launch](hpcmStream_t stream) {
    if (!launch || launch->extra)
      return launch ? hpcmErrorNotSupported : hpcmErrorInvalidValue;
    return device::backend::launchKernel(launch->func, launch->gridDim, launch->blockDim,
                                         launch->kernelParams, launch->sharedMemBytes, stream);
  };
}

hpcmError_t setLaunch(Graph &graph, hpcmGraphNode_t node, const hpcmKernelNodeParams *launch) {
  auto found = graph.find(node);
  if (found == graph.end() || found->second.type != hpcmGraphNodeTypeKernel)
    return hpcmErrorInvalidValue;
  return captureWork(found->second.work, launching(launch));
}

hpcmError_t fillElements(const hpcmMemsetParams &fill, hpcmStream_t stream) {
  const size_t size = fill.elementSize, bytes = fill.width * size;
  if (size != 1 && size != 2 && size != 4)
    return hpcmErrorInvalidValue;
  // This checks the range too, and is all that bytes and zeros need.
  const hpcmError_t error = device::backend::memset2DAsync(fill.dst, fill.pitch, int(fill.value),
                                                           bytes, fill.height, stream);
  if (error != hpcmSuccess || size == 1 || fill.value == 0)
    return error;
  return enqueue(stream, hpcmGraphNodeTypeMemset, [fill] {
    for (size_t row = 0; row < fill.height; ++row) {
      void *start = strict::unguarded(fill.dst) + row * fill.pitch;
      if (fill.elementSize == 2)
        std::fill_n(static_cast<std::uint16_t *>(start), fill.width, fill.value);
      else
        std::fill_n(static_cast<std::uint32_t *>(start), fill.width, fill.value);
    }
  });
}

hpcmError_t listNodes(hpcmGraph_t handle, hpcmGraphNode_t *nodes, size_t *count, bool onlyRoots) {
  return withGraph(handle, [&](const Graph &graph) {
    if (!count)
      return hpcmErrorInvalidValue;
    const size_t room = nodes ? *count : 0;
    std::fill_n(nodes, room, nullptr);
    size_t found = 0;
    for (const auto &[name, node] : graph)
      if ((!onlyRoots || node.after.empty()) && found++ < room)
        nodes[found - 1] = name;
    *count = nodes ? std::min(found, room) : found;
    return hpcmSuccess;
  });
}

// Nodes are paired in the order of their making.
hpcmGraphExecUpdateResultInfo compare(const Graph &old, const Graph &fresh) {
  if (old.size() != fresh.size())
    return {hpcmGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
  std::map<hpcmGraphNode_t, hpcmGraphNode_t> oldOf;
  auto partner = old.begin();
  for (const auto &[handle, node] : fresh)
    oldOf[handle] = partner++->first;
  for (const auto &[handle, node] : fresh) {
    const Node &before = old.at(oldOf[handle]);
    Nodes after;
    for (hpcmGraphNode_t earlier : node.after)
      after.insert(oldOf[earlier]);
    if (after != before.after)
      return {hpcmGraphExecUpdateErrorTopologyChanged, handle, nullptr};
    if (node.type != before.type)
      return {hpcmGraphExecUpdateErrorNodeTypeChanged, handle, nullptr};
  }
  return {hpcmGraphExecUpdateSuccess, nullptr, nullptr};
}

} // namespace

hpcmGraph_t adopt(Graph graph) {
  auto *const handle = newHandle<hpcmGraph_t>();
  all().graphs[handle] = std::move(graph);
  return handle;
}

void destroyGraphs() { all() = {}; }

} // namespace hpcm::cpu

using namespace hpcm::cpu;
namespace backend = hpcm::device::backend;

hpcmError_t hpcmGraphCreate(hpcmGraph_t *graph, unsigned flags) {
  return hpcm::device::checked([&] {
    if (!graph || flags != 0)
      return hpcmErrorInvalidValue;
    const auto turn = takeTurn();
    *graph = adopt({});
    return hpcmSuccess;
  });
}

hpcmError_t hpcmGraphClone(hpcmGraph_t *clone, hpcmGraph_t graph) {
  return withGraph(graph, [&](const Graph &original) {
    if (!clone)
      return hpcmErrorInvalidValue;
    std::map<hpcmGraphNode_t, hpcmGraphNode_t> copyOf;
    for (const auto &[handle, node] : original)
      copyOf[handle] = newHandle<hpcmGraphNode_t>();
    Graph made;
    for (const auto &[handle, node] : original) {
      Node &copy = made[copyOf[handle]] = {node.type, node.work, {}};
      for (hpcmGraphNode_t earlier : node.after)
        copy.after.insert(copyOf[earlier]);
    }
    *clone = adopt(std::move(made));
    return hpcmSuccess;
  });
}

hpcmError_t hpcmGraphDestroy(hpcmGraph_t graph) {
  return withGraph(graph, [&](const Graph &) {
    all().graphs.erase(graph);
    return hpcmSuccess;
  });
}

hpcmError_t hpcmGraphGetNodes(hpcmGraph_t graph, hpcmGraphNode_t *nodes, size_t *count) {
  return listNodes(graph, nodes, count, false);
}

hpcmError_t hpcmGraphGetRootNodes(hpcmGraph_t graph, hpcmGraphNode_t *nodes, size_t *count) {
  return listNodes(graph, nodes, count, true);
}

hpcmError_t hpcmGraphAddDependencies(hpcmGraph_t graph, const hpcmGraphNode_t *from,
                                     const hpcmGraphNode_t *to, size_t count) {
  return withGraph(graph, [&](Graph &nodes) {
    for (size_t edge = 0; edge < count; ++edge)
      if (!from || !to || from[edge] == to[edge] || !nodes.contains(from[edge]) ||
          !nodes.contains(to[edge]) || nodes[to[edge]].after.contains(from[edge]))
        return hpcmErrorInvalidValue;
    for (size_t edge = 0; edge < count; ++edge)
      nodes[to[edge]].after.insert(from[edge]);
    return hpcmSuccess;
  });
}

hpcmError_t hpcmGraphAddEmptyNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                  const hpcmGraphNode_t *after, size_t count) {
  return addNode(node, graph, after, count, hpcmGraphNodeTypeEmpty, checkStream);
}

hpcmError_t hpcmGraphAddKernelNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                   const hpcmGraphNode_t *after, size_t count,
                                   const hpcmKernelNodeParams *launch) {
  return addNode(node, graph, after, count, hpcmGraphNodeTypeKernel, launching(launch));
}

hpcmError_t hpcmGraphAddHostNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                 const hpcmGraphNode_t *after, size_t count,
                                 const hpcmHostNodeParams *call) {
  return addNode(node, graph, after, count, hpcmGraphNodeTypeHost, [&](hpcmStream_t stream) {
    return call ? backend::launchHostFunc(stream, call->fn, call->userData) : hpcmErrorInvalidValue;
  });
}

hpcmError_t hpcmGraphAddMemcpyNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                   const hpcmGraphNode_t *after, size_t count,
                                   const hpcmMemcpy3DParms *copy) {
  return addNode(node, graph, after, count, hpcmGraphNodeTypeMemcpy,
                 [&](hpcmStream_t stream) { return hpcmMemcpy3DAsync(copy, stream); });
}

hpcmError_t hpcmGraphAddMemcpyNode1D(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                     const hpcmGraphNode_t *after, size_t count, void *to,
                                     const void *from, size_t bytes, hpcmMemcpyKind kind) {
  return addNode(node, graph, after, count, hpcmGraphNodeTypeMemcpy, [&](hpcmStream_t stream) {
    return backend::memcpyAsync(to, from, bytes, kind, stream);
  });
}

hpcmError_t hpcmGraphAddMemsetNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                   const hpcmGraphNode_t *after, size_t count,
                                   const hpcmMemsetParams *fill) {
  return addNode(node, graph, after, count, hpcmGraphNodeTypeMemset, [&](hpcmStream_t stream) {
    return fill ? fillElements(*fill, stream) : hpcmErrorInvalidValue;
  });
}

hpcmError_t hpcmGraphAddChildGraphNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                       const hpcmGraphNode_t *after, size_t count,
                                       hpcmGraph_t child) {
  return addNode(node, graph, after, count, hpcmGraphNodeTypeGraph, [&](hpcmStream_t stream) {
    return withGraph(child, [&](const Graph &nodes) {
      const std::shared_ptr<Executable> copy = instantiate(nodes);
      return copy ? enqueue(stream, hpcmGraphNodeTypeGraph, [copy] { copy->run(); })
                  : hpcmErrorInvalidValue;
    });
  });
}

hpcmError_t hpcmGraphAddEventRecordNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                        const hpcmGraphNode_t *after, size_t count,
                                        hpcmEvent_t event) {
  return addNode(node, graph, after, count, hpcmGraphNodeTypeEventRecord, [&](hpcmStream_t stream) {
    if (const hpcmError_t error = backend::eventQuery(event))
      return error;
    noteInGraph(event);
    return enqueue(stream, hpcmGraphNodeTypeEventRecord, [event] { stamp(event); });
  });
}

// Whatever recorded the event has finished by the time that the graph runs.
hpcmError_t hpcmGraphAddEventWaitNode(hpcmGraphNode_t *node, hpcmGraph_t graph,
                                      const hpcmGraphNode_t *after, size_t count,
                                      hpcmEvent_t event) {
  return addNode(node, graph, after, count, hpcmGraphNodeTypeWaitEvent,
                 [&](hpcmStream_t) { return backend::eventQuery(event); });
}

hpcmError_t hpcmGraphDestroyNode(hpcmGraphNode_t node) {
  return withGraphOf(node, [&](Graph &graph) {
    graph.erase(node);
    for (auto &[handle, other] : graph)
      other.after.erase(node);
    return hpcmSuccess;
  });
}

hpcmError_t hpcmGraphNodeGetType(hpcmGraphNode_t node, hpcmGraphNodeType *type) {
  return withGraphOf(node, [&](Graph &graph) {
    if (!type)
      return hpcmErrorInvalidValue;
    *type = graph[node].type;
    return hpcmSuccess;
  });
}

hpcmError_t hpcmGraphKernelNodeSetParams(hpcmGraphNode_t node, const hpcmKernelNodeParams *launch) {
  return withGraphOf(node, [&](Graph &graph) { return setLaunch(graph, node, launch); });
}

hpcmError_t hpcmGraphInstantiateWithFlags(hpcmGraphExec_t *executable, hpcmGraph_t graph,
                                          unsigned long long) {
  return withGraph(graph, [&](const Graph &nodes) {
    std::shared_ptr<Executable> made = instantiate(nodes);
    if (!executable || !made)
      return hpcmErrorInvalidValue;
    *executable = newHandle<hpcmGraphExec_t>();
    all().executables[*executable] = std::move(made);
    return hpcmSuccess;
  });
}

hpcmError_t hpcmGraphUpload(hpcmGraphExec_t executable, hpcmStream_t stream) {
  return withExecutable(executable, [&](const auto &) { return checkStream(stream); });
}

hpcmError_t hpcmGraphLaunch(hpcmGraphExec_t executable, hpcmStream_t stream) {
  const hpcm::profile::Span span(hpcm::profile::Work::DeviceCall, __func__);
  return withExecutable(executable, [&](const auto &found) {
    // A launch that runs later keeps the graph as it is now.
    const auto launched = runsAtOnce(stream) ? found : instantiate(found->graph);
    return enqueue(stream, hpcmGraphNodeTypeGraph, [launched] { launched->run(); });
  });
}

hpcmError_t hpcmGraphExecKernelNodeSetParams(hpcmGraphExec_t executable, hpcmGraphNode_t node,
                                             const hpcmKernelNodeParams *launch) {
  return withExecutable(executable,
                        [&](const auto &found) { return setLaunch(found->graph, node, launch); });
}

hpcmError_t hpcmGraphExecUpdate(hpcmGraphExec_t executable, hpcmGraph_t graph,
                                hpcmGraphExecUpdateResultInfo *outcome) {
  return withExecutable(executable, [&](const auto &found) {
    return withGraph(graph, [&](const Graph &fresh) {
      if (!outcome)
        return hpcmErrorInvalidValue;
      *outcome = compare(found->graph, fresh);
      if (outcome->result != hpcmGraphExecUpdateSuccess)
        return hpcmErrorGraphExecUpdateFailure;
      auto partner = fresh.begin();
      for (auto &[handle, node] : found->graph)
        node.work = partner++->second.work;
      return hpcmSuccess;
    });
  });
}

hpcmError_t hpcmGraphExecDestroy(hpcmGraphExec_t executable) {
  return withExecutable(executable, [&](const auto &) {
    all().executables.erase(executable);
    return hpcmSuccess;
  });
}
