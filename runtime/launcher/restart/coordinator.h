// The launcher's side of checkpoint/protocol.h for one run: it admits the ranks, sees them through
// a restart, and then has them save. It touches no process or socket.
#pragma once

#include "launcher/restart/agreement.h"

namespace hpcm::launcher {

class Coordinator {
public:
  Coordinator(Recovery &recovery, RankChannels &channels);

  /// Throws std::runtime_error if the frame is malformed or out of turn.
  void heard(int rank, const bootstrap::Frame &frame);
  /// The rank has called HPCM_Init, so it would have announced itself by now.
  void initialized(int rank);
  /// The rank has exited with 0.
  void finished(int rank);
  /// On SIGTERM. Returns false if the program takes no checkpoints.
  bool preempt();
  /// See Agreement::move. It does nothing during the restart, so call it until the run ends.
  void move();
  void refuse(const std::string &message);

  /// Call after each event, and within `patience`.
  void pass();
  bootstrap::Seconds patience() const;
  /// Set when the run is to end.
  const std::optional<Ending> &ending() const { return end; }
  /// The run is ending, for whatever reason. No more checkpoints are taken.
  void stop();

private:
  enum class Stage { Announcing, Checking, Restoring, Running, Unmigrated, Stopped };

  /// Returns whether the rank is the last to come to the end of the stage.
  bool arrives(int rank, Stage expected);
  void announced(int rank, std::string_view text);
  void checked(int rank, std::string_view text);
  void restored(int rank, std::string_view text);
  void release(Stage next, const std::string &toFirst = "");

  Recovery &recovery;
  RankChannels &channels;
  Stage stage = Stage::Announcing;
  std::vector<bool> hasArrived;
  checkpoint::Identity identity;
  std::vector<checkpoint::TrafficReport> traffic;
  std::uint64_t inputPosition = 0;
  std::optional<Agreement> agreement;
  std::optional<Ending> end;
};

} // namespace hpcm::launcher
