#ifndef HPCM_LIB_TRANSFORMS_WINDOWS_H
#define HPCM_LIB_TRANSFORMS_WINDOWS_H

#include "Halves.h"

namespace hpcm::transforms {

/// A statement whose messages are deferred.
struct Member {
  enum Form {
    inPlace,
    /// The statement is the first half, and a copy of its call after the wait is the second.
    finishesLate,
    /// The whole statement runs further up.
    moves,
    /// A copy of its call further up is the first half, and the statement is the second.
    startsEarly,
  } form;
  size_t index;
  /// What happens when it starts.
  Events first;
  Halves halves = {};
  /// The statement before which it starts.
  size_t start = index;
  Events calls = {};
};

/// Statements of one block, during which messages fly until one wait.
struct Window {
  std::vector<Member> members;
  /// The wait is before the statement with this index.
  size_t end = 0;
  /// Statements within it whose messages block.
  std::vector<size_t> blocking = {};
  Flight flight;
  /// The last statement is an `if`, within which there is another wait: before this statement.
  const Statement *innerWait = nullptr;
};

/// What is written of a window.
struct WindowText {
  Edits edits;
  /// Those in the functions that it calls, which other windows may share.
  Edits shared;
};

WindowText writeWindow(const Window &window, llvm::ArrayRef<const Statement *> block);
/// The text that a statement assigns its call's result to: empty if it drops it, absent if it does
/// more. `$3` stands for `target`.
std::optional<std::string> assignmentOf(const Statement &statement, mlir::Operation *call,
                                        hpc::SpanAttr &target);
/// Whether two of its reductions share a message.
bool fuses(const Window &window, const Trace &trace, Time since);

/// Finds the windows of one block.
class WindowFinder {
public:
  /// Why a member may not be one, given what other windows have decided.
  using Veto = llvm::function_ref<Refusal(const Member &)>;

  WindowFinder(const Rules &rules, const Trace &trace, std::vector<const Statement *> block,
               Splitter::Lookup windowsOf, Veto veto)
      : block(std::move(block)), rules(rules), trace(trace), windowsOf(windowsOf), veto(veto) {}

  /// The next one that gains anything.
  std::optional<Window> next();

  const std::vector<const Statement *> block;
  Edits nearMisses;

private:
  Refusal extend(Window &window, size_t index, Events &late);
  Refusal defer(Window &window, Member member, const Events &late);
  Refusal deferInHalves(Window &window, size_t index, Member::Form form, const Events &passed);
  Refusal pullIn(Window &window, Events passed);
  Refusal canPass(const Member &member, size_t index) const;
  bool enterBranch(Window &window) const;
  void startEarlier(Window &window);
  void noteNearMiss(size_t index, size_t obstacle, const std::string &reason);
  Events eventsAt(size_t index) const { return eventsOf(trace, *block[index]); }

  const Rules &rules;
  const Trace &trace;
  Splitter::Lookup windowsOf;
  Veto veto;
  /// The first statement that no window has used, and the next one to try.
  size_t floor = 0, position = 0;
};

} // namespace hpcm::transforms

#endif
