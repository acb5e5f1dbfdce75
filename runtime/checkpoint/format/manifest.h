// The small files of a checkpoint folder. Each `decode` takes a whole file, and throws a Refusal.
#pragma once

#include "checkpoint/format/part_file.h"

#include <compare>

namespace hpcm::checkpoint {

/// What a rank runs.
struct Command {
  bool operator==(const Command &) const = default;
  void write(Writer &to) const;
  static Command read(Reader &from);

  std::string fingerprint;
  /// Without the program's own name.
  std::vector<std::string> arguments;
};

/// Whose checkpoints a folder holds.
struct Identity {
  std::string encode() const;
  static Identity decode(std::string_view file);

  /// One for each rank.
  std::vector<Command> commands;
};

/// A place in a rank's standard output.
struct OutputPosition {
  auto operator<=>(const OutputPosition &) const = default;

  std::uint64_t lines = 0;
  /// Of the line after those.
  std::uint64_t bytes = 0;
};

/// How far a rank had printed: to `position`, and then `held`, which waited for its newline.
struct OutputMark {
  OutputPosition position;
  std::string held;
};

struct Manifest {
  struct Part {
    PartSummary summary;
    OutputMark output;
  };

  std::string encode() const;
  static Manifest decode(std::string_view file);

  Identity identity;
  /// From 1, and counted over all visits to the loop.
  std::uint64_t iteration = 0;
  /// How many bytes of its standard input rank 0 had used.
  std::uint64_t input = 0;
  /// One for each rank.
  std::vector<Part> parts;
};

} // namespace hpcm::checkpoint
