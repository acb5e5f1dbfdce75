#ifndef HPCM_LAUNCHER_LINE_MERGER_H
#define HPCM_LAUNCHER_LINE_MERGER_H

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace hpcm::launcher {

/// Joins the ranks' output into one stream, so that no line holds text of two ranks.
class LineMerger {
public:
  /// Sees the ranks' text just before and after it is written.
  class Filter {
  public:
    /// The end of `text` that is to be written.
    virtual std::string_view unseen(int rank, std::string_view text) = 0;
    virtual void passed(int rank, std::string_view text) = 0;

  protected:
    ~Filter() = default;
  };
  using Seconds = std::chrono::duration<double>;

  LineMerger(int descriptor, int ranks) : descriptor(descriptor), unfinished(ranks) {}

  void add(int rank, std::string_view text);
  /// Writes what a rank has left without a newline: its last words, or a prompt.
  void flush(int rank);
  const std::string &held(int rank) const { return unfinished[rank]; }
  void discard(int rank) { unfinished[rank].clear(); }
  void filterWith(Filter *chosen) { filter = chosen; }
  /// Writes a line of the launcher's own.
  void say(const std::string &line);
  /// From now on, output is dropped if its reader has stalled.
  void hurry() { hurried = true; }
  /// SIGTERM has that effect only once the reader has stalled for this long.
  void outlastTermination(Seconds time) { patience = time; }
  /// SIGTERM has come, and is no longer pending.
  void terminate() { terminated = true; }
  /// The errno of the first write that failed, or 0. Later output is dropped.
  int error() const { return failure; }

private:
  void emit(int writer, std::string_view text);
  /// Returns what was written.
  std::string_view writeAll(std::string_view whole);

  static constexpr int nobody = -1;
  int descriptor;
  std::vector<std::string> unfinished;
  /// Whose line the stream is in the middle of.
  int midLine = nobody;
  int failure = 0;
  bool hurried = false;
  bool terminated = false;
  Seconds patience{};
  Filter *filter = nullptr;
};

} // namespace hpcm::launcher

#endif
