// Which of the ranks' standard output has been passed on, so that no later run repeats it. It
// counts lines, since a line that holds a timing has another length each time.
#pragma once

#include "checkpoint/format/manifest.h"
#include "launcher/line_merger.h"

#include <optional>

namespace hpcm::launcher {

class OutputLedger final : public LineMerger::Filter {
public:
  using Position = checkpoint::OutputPosition;

  explicit OutputLedger(int ranks) : members(ranks) {}

  /// From now on it is kept in a file, which `isContinued` from an earlier launcher.
  void keepIn(const std::string &path, bool isContinued);
  /// Ranks that resume print nothing new until `resumeAt`.
  void startRun(bool resumes);
  void resumeAt(int rank, Position position);
  Position positionOf(int rank) const { return members[rank].printed; }

  std::string_view unseen(int rank, std::string_view text) override;
  void passed(int rank, std::string_view text) override;
  /// The rank's last lines, if they were held back as repeats.
  const std::string &heldBack(int rank) const { return members[rank].heldBack; }

  /// A run that fails or is interrupted prints lines that the next will not. These mark output as
  /// being before all that: up to a position, or all so far.
  void trust(int rank, Position position);
  void trustAll();
  /// Makes the trusted positions durable.
  void close();

private:
  struct Member {
    /// By the run under way, by any run, and by any run that was going well.
    Position printed, passed, trusted;
    bool isInSetUp = false;
    std::string heldBack;
  };

  void load(const std::string &records);
  void record(int rank, Position position, std::string_view boot) const;

  std::vector<Member> members;
  std::optional<checkpoint::DiskFile> file;
  std::string thisBoot;
};

} // namespace hpcm::launcher
