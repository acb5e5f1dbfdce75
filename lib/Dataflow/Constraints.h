#ifndef HPCM_LIB_DATAFLOW_CONSTRAINTS_H
#define HPCM_LIB_DATAFLOW_CONSTRAINTS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SparseBitVector.h"

#include <deque>
#include <functional>

namespace hpcm::dataflow {

/// Sets of numbers that only grow, and the rules by which they do.
class Constraints {
public:
  using Set = unsigned;

  Set newSet() {
    nodes.emplace_back();
    return nodes.size() - 1;
  }
  const llvm::SparseBitVector<> &membersOf(Set set) const { return nodes[set].members; }

  void add(Set set, unsigned member) {
    if (nodes[set].members.test_and_set(member))
      schedule(set);
  }

  /// `into` holds all that `from` ever will.
  void include(Set into, Set from) {
    if (into == from || !edges.insert({from, into}).second)
      return;
    nodes[from].supersets.push_back(into);
    addAll(into, nodes[from].members);
  }

  /// Runs `rule` once for each member that the set has or gets.
  void forEach(Set set, const std::function<void(unsigned)> &rule) {
    const llvm::SparseBitVector<> known = nodes[set].handled;
    nodes[set].rules.push_back(rule);
    for (unsigned member : known)
      rule(member);
  }

  void solve() {
    for (; !changed.empty(); changed.pop_front()) {
      Node &node = nodes[changed.front()];
      node.isScheduled = false;
      const llvm::SparseBitVector<> added = node.members - node.handled;
      node.handled |= added;
      for (Set superset : node.supersets)
        addAll(superset, added);
      // A rule may add rules, which then see these members as handled.
      for (size_t index = 0, count = node.rules.size(); index < count; ++index) {
        const std::function<void(unsigned)> rule = node.rules[index];
        for (unsigned member : added)
          rule(member);
      }
    }
  }

private:
  struct Node {
    llvm::SparseBitVector<> members, handled;
    std::vector<Set> supersets;
    std::vector<std::function<void(unsigned)>> rules;
    bool isScheduled = false;
  };

  void addAll(Set set, const llvm::SparseBitVector<> &members) {
    const bool grew = nodes[set].members |= members;
    if (grew)
      schedule(set);
  }

  void schedule(Set set) {
    if (!std::exchange(nodes[set].isScheduled, true))
      changed.push_back(set);
  }

  std::deque<Node> nodes;
  std::deque<Set> changed;
  llvm::DenseSet<std::pair<Set, Set>> edges;
};

} // namespace hpcm::dataflow

#endif
