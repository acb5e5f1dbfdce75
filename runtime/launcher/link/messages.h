// What a coordinator and an agent say to each other.
#pragma once

#include "checkpoint/format/encoding.h"
#include "launcher/placement.h"

#include <tuple>

namespace hpcm::launcher {

/// It starts the first message, and changes with anything in this file.
inline constexpr std::string_view greeting = "hpcm-agent 1 ";

struct Message {
  /// In the order of a job. "Down" is from the coordinator.
  enum class Type : std::uint32_t {
    /// Up: the greeting and a nonce. Down: a nonce. Up and then down: the proofs.
    Hello = 0x68706401,
    Challenge,
    Proof,
    /// Down, in place of any other message: why the agent may not take part.
    Rejection,
    Survey,
    Offer,
    /// Up: the time on the agent's clock.
    Heartbeat,
    /// Up: the agent has been sent SIGTERM.
    Leaving,
    /// Up: the job cannot go on. `number` is the exit status.
    Failure,

    /// Down, and then the run's files, and `Delivered` with the offset between the clocks.
    /// `Ready` answers.
    Orders,
    /// Either way: a FileHeader, the bytes, and why the file could not be read, if so.
    FileStart,
    FileData,
    FileEnd,
    Delivered,
    Ready,
    Start,

    /// In these `number` is a rank. Down, a frame for -1 is for all.
    Output,
    Errors,
    JobFrame,
    CheckpointFrame,
    /// Up: the rank has sent something other than frames.
    Garbled,
    /// Up: a status from waitpid().
    Changed,
    /// Down: standard input, or nothing for its end. Up: `Fed` once all of it is in the pipe.
    Input,
    Fed,
    /// Up: how much of it rank 0 has read.
    Taken,
    /// Down: `number` is for the process group.
    Signal,
    Kill,

    /// Down: `number` says whether to send what the ranks wrote. `Finished` follows that.
    Finish,
    Finished,
    /// Down: `number` says whether the same command will resume the job.
    Dismissal,
  };

  Type type = Type::Hello;
  std::int32_t number = 0;
  std::string body = {};
};

/// The program or one of its libraries.
struct ProgramFile {
  static auto fields(auto &self) { return std::tie(self.path, self.fingerprint); }

  std::string path;
  std::uint64_t fingerprint = 0;
};

/// What an agent is to look for.
struct Survey {
  static auto fields(auto &self) {
    return std::tie(self.tokens, self.program, self.freezeMilliseconds);
  }

  /// If it finds these, it shares the working folder and the checkpoint folder.
  std::vector<std::string> tokens;
  std::vector<ProgramFile> program;
  /// 0 for no timeout.
  std::uint64_t freezeMilliseconds = 0;
};

/// Room for one rank.
struct Slot {
  static auto fields(auto &self) { return std::tie(self.processors, self.gpus); }

  /// Empty for a share of the agent's.
  Processors processors;
  std::optional<std::string> gpus;
};

struct Offer {
  static auto fields(auto &self) {
    return std::tie(self.name, self.host, self.machine, self.slots, self.cores, self.quota,
                    self.visibleGpus, self.seesFolder, self.seesCheckpoints, self.hasProgram,
                    self.isPrivate, self.clock);
  }

  std::string name;
  std::string host;
  /// Equal for agents whose ranks can share memory.
  std::string machine;
  std::vector<Slot> slots;
  std::vector<Processors> cores;
  /// How many processors its cgroup lets it keep busy.
  int quota = 0;
  /// The list that it has been restricted to.
  std::optional<std::string> visibleGpus;
  bool seesFolder = false, seesCheckpoints = false, hasProgram = false, isPrivate = false;
  /// As in a heartbeat.
  std::int64_t clock = 0;
};

/// One run, for one agent.
struct Orders {
  static auto fields(auto &self) {
    return std::tie(self.ranks, self.seating, self.binds, self.command, self.shippedProgram,
                    self.libraryPath, self.environment, self.folder, self.isShared,
                    self.showsOwnFiles, self.checkpointFolder, self.resumed, self.run,
                    self.isProfiled);
  }

  int ranks = 0;
  Seating seating;
  bool binds = true;
  std::vector<std::string> command;
  /// The name of the file that takes the place of the command's first word, if any.
  std::string shippedProgram;
  /// Goes before the agent's LD_LIBRARY_PATH, unless the libraries are shipped.
  std::string libraryPath;
  std::vector<std::pair<std::string, std::string>> environment;
  /// The coordinator's working folder.
  std::string folder;
  /// Whether the ranks use that and its checkpoint folder, or private ones.
  bool isShared = false;
  /// Whether the private folder shows what the host has in its own folder of that name.
  bool showsOwnFiles = false;
  /// Empty for a job without checkpoints.
  std::string checkpointFolder;
  std::uint64_t resumed = 0, run = 0;
  bool isProfiled = false;
};

struct FileHeader {
  enum class Purpose { Program, Library, Work, Part, Record };
  enum class Kind { File, Folder, Link };

  static auto fields(auto &self) {
    return std::tie(self.purpose, self.name, self.kind, self.mode, self.modified, self.target);
  }

  Purpose purpose = Purpose::Work;
  /// Relative to the folder for that purpose.
  std::string name;
  Kind kind = Kind::File;
  unsigned mode = 0;
  /// In nanoseconds.
  std::int64_t modified = 0;
  std::string target = {};
};

namespace fields {

template <class Value>
void write(checkpoint::Writer &to, const Value &value) {
  const auto writeAll = [&](const auto &...each) { (write(to, each), ...); };
  if constexpr (std::is_scalar_v<Value>) {
    to.number(static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    to.text(value);
  } else if constexpr (requires { value.has_value(); }) {
    writeAll(value.has_value(), value.value_or(typename Value::value_type()));
  } else if constexpr (requires { value.begin(); }) {
    to.number(value.size());
    for (const auto &each : value)
      write(to, each);
  } else if constexpr (requires { value.first; }) {
    writeAll(value.first, value.second);
  } else {
    std::apply(writeAll, Value::fields(value));
  }
}

template <class Value>
void read(checkpoint::Reader &from, Value &value) {
  const auto readAll = [&](auto &...each) { (read(from, each), ...); };
  if constexpr (std::is_scalar_v<Value>) {
    value = static_cast<Value>(from.number());
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = from.text();
  } else if constexpr (requires { value.has_value(); }) {
    bool isThere = false;
    readAll(isThere, value.emplace());
    if (!isThere)
      value.reset();
  } else if constexpr (requires { value.begin(); }) {
    for (std::uint64_t left = from.count(); left > 0; --left)
      read(from, value.emplace_back());
  } else if constexpr (requires { value.first; }) {
    readAll(value.first, value.second);
  } else {
    std::apply(readAll, Value::fields(value));
  }
}

} // namespace fields

template <class Value>
std::string pack(const Value &value) {
  checkpoint::StringWriter to;
  fields::write(to, value);
  return to.written;
}

/// Throws std::runtime_error.
template <class Value>
Value unpack(std::string_view body) {
  checkpoint::StringReader from(body);
  Value value{};
  fields::read(from, value);
  return value;
}

} // namespace hpcm::launcher
