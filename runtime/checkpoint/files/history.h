// What the journal's records say, in memory. docs/checkpoint-files.md has their layout.
#pragma once

#include "checkpoint/format/encoding.h"

#include <map>
#include <optional>
#include <set>

namespace hpcm::checkpoint::files {

/// The time from one save of a rank to its next. Its number is that of the iteration at whose top
/// it began, or 0 from the start of the job.
using Epoch = std::uint64_t;

/// What a name stood for at the start of an epoch.
struct Note {
  /// The values are part of the format.
  enum class Kind {
    absent,
    folder,
    link,
    /// The first `size` bytes of the file, which has since only grown.
    prefix,
    /// The same, but a descriptor that is open may write them again.
    openPrefix,
    /// The first `size` bytes of a copy.
    copy,
  };

  bool isPrefix() const { return kind == Kind::prefix || kind == Kind::openPrefix; }

  Kind kind = Kind::absent;
  std::uint64_t mode = 0;
  std::uint64_t size = 0;
  /// A link's target, or a copy's name in the journal's folder.
  std::string text;
  /// Of the whole copy.
  std::uint64_t checksum = 0;
};

/// How a file is held open: any of these bits.
inline constexpr unsigned reads = 1, appends = 2, overwrites = 4;
using HeldFiles = std::map<std::string, unsigned>;

/// A record: changes that take effect together.
class Changes {
public:
  void start(std::string_view run, std::string_view command);
  void note(const std::string &path, Epoch epoch, const Note &note);
  void markAsOfLoop(const std::string &path, int rank);
  void beginEpoch(Epoch epoch);
  // These three mean something only in that run.
  void arrive(std::string_view run, Epoch next, int rank, bool waits, const HeldFiles &held);
  void prepare(std::string_view run, const std::string &path, std::string_view scratch);
  void rollBack(std::string_view run, Epoch epoch);

  const std::string &bytes() const { return out.written; }

private:
  StringWriter out;
};

struct History {
  struct File {
    /// What it was at the start of `epoch`; nothing if it has not changed since. Throws a Refusal
    /// if the notes show that something else has changed it.
    std::optional<Note> at(Epoch epoch, const std::string &path) const;

    bool isOfLoop() const { return !writers.empty(); }

    std::map<Epoch, Note> notes;
    /// The ranks that have changed it, or had it open for writing, after their set-up.
    std::set<std::uint64_t> writers;
  };
  struct Gathering {
    std::set<std::uint64_t> ranks;
    HeldFiles held;
    /// Whether each stays until all have come.
    bool waits = false;
  };

  explicit History(std::string run) : run(std::move(run)) {}
  /// Throws a Refusal if the record is malformed.
  void apply(std::string_view record);

  std::string run;
  /// Of the run that began the journal.
  std::string firstRun;
  std::string command;
  std::set<Epoch> epochs;
  std::map<std::string, File> files;
  /// A file that has several writers, or empty.
  std::string shared;

  /// The ranks that have come to the start of an epoch.
  std::map<Epoch, Gathering> gatherings;
  /// The files that are ready for this run's set-up, each with its scratch name or none.
  std::map<std::string, std::string> prepared;
  /// Those that a resumed set-up has written, and the first one did not: their names hold a time.
  std::set<std::string> strays;
  bool isRolledBack = false;
};

} // namespace hpcm::checkpoint::files
