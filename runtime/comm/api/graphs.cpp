// Graph and distributed-graph topologies.
#include "comm/api/entry.h"
#include "comm/collective/collective.h"
#include "comm/derivation.h"

#include <algorithm>

using namespace hpcm::comm;

namespace {

using Numbers = std::vector<int>;

const Topology &topologyOf(HPCM_Comm comm, int kind) {
  const Topology &topology = communicators[comm].topology;
  if (topology.kind != kind)
    fail(HPCM_ERR_TOPOLOGY, "the communicator has no %sgraph topology",
         kind == HPCM_GRAPH ? "" : "distributed ");
  return topology;
}

Numbers nonNegative(const int *numbers, int count, const char *name) {
  if (count < 0)
    fail(HPCM_ERR_ARG, "%s cannot have %d entries", name, count);
  if (count > 0 && (numbers == HPCM_UNWEIGHTED || numbers == HPCM_WEIGHTS_EMPTY))
    fail(HPCM_ERR_ARG, "%s must be an array of %d entries", name, count);
  const auto all = array(numbers, count, name);
  if (std::ranges::any_of(all, [](int number) { return number < 0; }))
    fail(HPCM_ERR_ARG, "%s has a negative entry", name);
  return {all.begin(), all.end()};
}

Numbers nodesBelow(int limit, const int *numbers, int count, const char *name) {
  for (const int node : array(numbers, std::max(count, 0), name))
    if (node < 0 || node >= limit)
      fail(HPCM_ERR_RANK, "%s names rank %d, and there are %d", name, node, limit);
  return nonNegative(numbers, count, name);
}

Graph checkedGraph(const Communicator &parent, int nodes, const int *index, const int *edges) {
  if (nodes > parent.size())
    fail(HPCM_ERR_ARG, "the graph needs more than the communicator's %d ranks", parent.size());
  Numbers ends = nonNegative(index, nodes, "index");
  if (!std::ranges::is_sorted(ends))
    fail(HPCM_ERR_ARG, "index must not decrease");
  const int count = ends.empty() ? 0 : ends.back();
  return {std::move(ends), nodesBelow(nodes, edges, count, "edges")};
}

Numbers neighboursOf(const Graph &graph, int rank) {
  if (rank < 0 || rank >= std::ssize(graph.index))
    fail(HPCM_ERR_RANK, "there is no rank %d in a graph of size %zu", rank, graph.index.size());
  return {graph.edges.begin() + (rank == 0 ? 0 : graph.index[rank - 1]),
          graph.edges.begin() + graph.index[rank]};
}

int length(const Numbers &numbers) { return static_cast<int>(numbers.size()); }

/// As many as fit.
void give(const Numbers &numbers, int *out, int capacity, const char *name) {
  const int count = std::min(length(numbers), capacity);
  std::copy_n(numbers.begin(), count, array(out, count, name).begin());
}

/// One end of an edge, as told to the rank at that end.
struct EdgeEnd {
  int isSource;
  int other;
  int weight;
};

/// Collective. `told` has a list for each rank.
Neighbours deliverEdges(Communicator &comm, const std::vector<std::vector<EdgeEnd>> &told,
                        bool weighted) {
  std::vector<std::size_t> counts(comm.size());
  Blocks blocks;
  for (const int rank : comm.ranks()) {
    counts[rank] = told[rank].size();
    blocks.push_back(Buffer::ofBytes(&counts[rank], sizeof(std::size_t)));
  }
  run(alltoall(Team(comm), std::nullopt, std::move(blocks)));

  std::vector<std::vector<EdgeEnd>> heard(comm.size());
  Parcels outgoing;
  Parcels incoming;
  for (const int rank : comm.ranks()) {
    heard[rank].resize(counts[rank]);
    if (!told[rank].empty())
      outgoing.push_back(
          {rank, Buffer::ofBytes(told[rank].data(), told[rank].size() * sizeof(EdgeEnd))});
    if (counts[rank] != 0)
      incoming.push_back(
          {rank, Buffer::ofBytes(heard[rank].data(), counts[rank] * sizeof(EdgeEnd))});
  }
  run(exchange(Team(comm), std::move(outgoing), std::move(incoming)));

  Neighbours mine{{}, {}, weighted};
  for (const std::vector<EdgeEnd> &ends : heard) {
    for (const EdgeEnd &end : ends) {
      (end.isSource ? mine.destinations : mine.sources).push_back(end.other);
      (end.isSource ? mine.destinationWeights : mine.sourceWeights).push_back(end.weight);
    }
  }
  return mine;
}

HPCM_Comm publishDistributed(Communicator &parent, Neighbours neighbours) {
  const Ref<Communicator> created = split(parent, 0, 0);
  created->topology = {.kind = HPCM_DIST_GRAPH, .neighbours = std::move(neighbours)};
  return publish(created);
}

} // namespace

int HPCM_Graph_create(HPCM_Comm comm_old, int nnodes, const int indx[], const int edges[], int,
                      HPCM_Comm *comm_graph) {
  return call(__func__, comm_old, [&] {
    Communicator &parent = intracommunicator(comm_old);
    HPCM_Comm &handle = required(comm_graph, "comm_graph");
    const Graph graph = checkedGraph(parent, nnodes, indx, edges);
    const Ref<Communicator> created = split(parent, parent.rank < nnodes ? 0 : HPCM_UNDEFINED, 0);
    if (created) {
      const Numbers adjacent = neighboursOf(graph, created->rank);
      created->topology = {.kind = HPCM_GRAPH, .graph = graph, .neighbours = {adjacent, adjacent}};
    }
    handle = publish(created);
  });
}

int HPCM_Graph_map(HPCM_Comm comm, int nnodes, const int indx[], const int edges[], int *newrank) {
  return call(__func__, comm, [&] {
    const Communicator &parent = intracommunicator(comm);
    checkedGraph(parent, nnodes, indx, edges);
    required(newrank, "newrank") = parent.rank < nnodes ? parent.rank : HPCM_UNDEFINED;
  });
}

int HPCM_Graphdims_get(HPCM_Comm comm, int *nnodes, int *nedges) {
  return call(__func__, comm, [&] {
    const Graph &graph = topologyOf(comm, HPCM_GRAPH).graph;
    required(nnodes, "nnodes") = length(graph.index);
    required(nedges, "nedges") = length(graph.edges);
  });
}

int HPCM_Graph_get(HPCM_Comm comm, int maxindex, int maxedges, int indx[], int edges[]) {
  return call(__func__, comm, [&] {
    const Graph &graph = topologyOf(comm, HPCM_GRAPH).graph;
    give(graph.index, indx, maxindex, "index");
    give(graph.edges, edges, maxedges, "edges");
  });
}

int HPCM_Graph_neighbors_count(HPCM_Comm comm, int rank, int *nneighbors) {
  return call(__func__, comm, [&] {
    required(nneighbors, "nneighbors") =
        length(neighboursOf(topologyOf(comm, HPCM_GRAPH).graph, rank));
  });
}

int HPCM_Graph_neighbors(HPCM_Comm comm, int rank, int maxneighbors, int neighbors[]) {
  return call(__func__, comm, [&] {
    give(neighboursOf(topologyOf(comm, HPCM_GRAPH).graph, rank), neighbors, maxneighbors,
         "neighbors");
  });
}

int HPCM_Dist_graph_create_adjacent(HPCM_Comm comm_old, int indegree, const int sources[],
                                    const int *sourceweights, int outdegree,
                                    const int destinations[], const int *destweights, HPCM_Info,
                                    int, HPCM_Comm *comm_dist_graph) {
  return call(__func__, comm_old, [&] {
    Communicator &parent = intracommunicator(comm_old);
    HPCM_Comm &handle = required(comm_dist_graph, "comm_dist_graph");
    Neighbours mine{nodesBelow(parent.size(), sources, indegree, "sources"),
                    nodesBelow(parent.size(), destinations, outdegree, "destinations"),
                    sourceweights != HPCM_UNWEIGHTED || destweights != HPCM_UNWEIGHTED};
    if (mine.weighted) {
      mine.sourceWeights = nonNegative(sourceweights, indegree, "sourceweights");
      mine.destinationWeights = nonNegative(destweights, outdegree, "destweights");
    }
    handle = publishDistributed(parent, std::move(mine));
  });
}

int HPCM_Dist_graph_create(HPCM_Comm comm_old, int n, const int sources[], const int degrees[],
                           const int destinations[], const int *weights, HPCM_Info, int,
                           HPCM_Comm *comm_dist_graph) {
  return call(__func__, comm_old, [&] {
    Communicator &parent = intracommunicator(comm_old);
    HPCM_Comm &handle = required(comm_dist_graph, "comm_dist_graph");
    const Numbers origins = nodesBelow(parent.size(), sources, n, "sources");
    Numbers from;
    auto origin = origins.begin();
    for (const int degree : nonNegative(degrees, n, "degrees"))
      from.insert(from.end(), degree, *origin++);
    const Numbers to = nodesBelow(parent.size(), destinations, length(from), "destinations");
    const bool weighted = weights != HPCM_UNWEIGHTED;
    const Numbers loads =
        weighted ? nonNegative(weights, length(from), "weights") : Numbers(from.size());
    std::vector<std::vector<EdgeEnd>> told(parent.size());
    for (int edge = 0; edge < length(from); ++edge) {
      told[from[edge]].push_back({1, to[edge], loads[edge]});
      told[to[edge]].push_back({0, from[edge], loads[edge]});
    }
    handle = publishDistributed(parent, deliverEdges(parent, told, weighted));
  });
}

int HPCM_Dist_graph_neighbors_count(HPCM_Comm comm, int *indegree, int *outdegree, int *weighted) {
  return call(__func__, comm, [&] {
    const Neighbours &mine = topologyOf(comm, HPCM_DIST_GRAPH).neighbours;
    required(indegree, "indegree") = length(mine.sources);
    required(outdegree, "outdegree") = length(mine.destinations);
    required(weighted, "weighted") = mine.weighted;
  });
}

int HPCM_Dist_graph_neighbors(HPCM_Comm comm, int maxindegree, int sources[], int *sourceweights,
                              int maxoutdegree, int destinations[], int *destweights) {
  return call(__func__, comm, [&] {
    const Neighbours &mine = topologyOf(comm, HPCM_DIST_GRAPH).neighbours;
    const auto wanted = [&](const int *weights) {
      return mine.weighted && weights != HPCM_UNWEIGHTED && weights != HPCM_WEIGHTS_EMPTY;
    };
    give(mine.sources, sources, maxindegree, "sources");
    give(mine.destinations, destinations, maxoutdegree, "destinations");
    if (wanted(sourceweights))
      give(mine.sourceWeights, sourceweights, maxindegree, "sourceweights");
    if (wanted(destweights))
      give(mine.destinationWeights, destweights, maxoutdegree, "destweights");
  });
}
