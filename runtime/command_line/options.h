#ifndef HPCM_COMMAND_LINE_OPTIONS_H
#define HPCM_COMMAND_LINE_OPTIONS_H

#include "command_line/command_line.h"

#include <optional>

namespace hpcm::command_line {

/// What an option does to a `CommandLine`.
enum class Role {
  Mode,
  Output,
  OutputFolder,
  Standard,
  Language,
  HostCompiler,
  Preprocessor,
  Dependency,
  Library,
  LibraryFolder,
  Link,
  Host,
  Optimize,
  Machine,
  ForwardToHost,
  ForwardToLinker,
  Device,
  Target,
  Relocatable,
  OptionsFile,
  /// Does nothing but select nvcc's rules.
  NvccRules,
};

enum class Value {
  None,
  /// `-name VALUE` or `-name=VALUE`.
  Separate,
  /// Those, or `-nameVALUE`.
  Joined,
};

struct OptionSpec {
  /// nvcc's name after two dashes; empty if only gcc has the option.
  std::string_view longName;
  /// The name after one dash.
  std::string_view shortName;
  Role role = Role::Device;
  Value value = Value::None;
  /// gcc has the short name too, with the same meaning.
  bool inGcc = false;
  Mode mode = Mode::Link;
};

struct OptionMatch {
  const OptionSpec *spec = nullptr;
  /// The value, if it is in the same argument.
  std::optional<std::string_view> value;
  /// gcc would not read the argument so.
  bool needsNvcc = false;
};

/// Finds the option that `argument` spells. `next` is the argument after it, which tells nvcc's
/// `-O 2` and `-Werror KIND` from gcc's `-O` and `-Werror`.
std::optional<OptionMatch> findOption(std::string_view argument, std::string_view next,
                                      Syntax syntax);

} // namespace hpcm::command_line

#endif
