// A graph on the cpu device: pieces of stream work, and the order that they need.
#pragma once

#include "device/backend.h"

#include <functional>
#include <map>
#include <set>

namespace hpcm::cpu {

using Work = std::function<void()>;
using Nodes = std::set<hpcmGraphNode_t>;

struct Node {
  hpcmGraphNodeType type = hpcmGraphNodeTypeEmpty;
  Work work;
  Nodes after;
};

// Handles rise, so the nodes are in the order of their making.
using Graph = std::map<hpcmGraphNode_t, Node>;

// Gives the graph to the program. The caller holds the turn.
hpcmGraph_t adopt(Graph graph);

// Forgets every graph. The caller holds the turn.
void destroyGraphs();

} // namespace hpcm::cpu
