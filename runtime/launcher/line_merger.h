#ifndef HPCM_LAUNCHER_LINE_MERGER_H
#define HPCM_LAUNCHER_LINE_MERGER_H

#include <string>
#include <string_view>
#include <vector>

namespace hpcm::launcher {

/// Joins the ranks' output into one stream, so that no line holds text of two ranks.
class LineMerger {
public:
  LineMerger(int descriptor, int ranks) : descriptor(descriptor), unfinished(ranks) {}

  void add(int rank, std::string_view text);
  /// Writes what a rank has left without a newline: its last words, or a prompt.
  void flush(int rank);
  /// Writes a line of the launcher's own.
  void say(const std::string &line);
  /// From now on, output is dropped if its reader has stalled.
  void hurry() { hurried = true; }
  /// The errno of the first write that failed, or 0. Later output is dropped.
  int error() const { return failure; }

private:
  void emit(int writer, std::string_view text);
  void writeAll(std::string_view text);

  static constexpr int nobody = -1;
  int descriptor;
  std::vector<std::string> unfinished;
  /// Whose line the stream is in the middle of.
  int midLine = nobody;
  int failure = 0;
  bool hurried = false;
};

} // namespace hpcm::launcher

#endif
