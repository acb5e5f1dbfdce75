#ifndef HPCM_COMMAND_LINE_COMMAND_LINE_H
#define HPCM_COMMAND_LINE_COMMAND_LINE_H

#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hpcm::command_line {

/// Whose rules apply where gcc and nvcc read the same words differently, as in `-DA=1,B`.
enum class Syntax {
  Gcc,
  Nvcc,
  /// nvcc's if the line has a CUDA input or an option that only nvcc has; else gcc's.
  Detect,
};

/// What becomes of another host compiler's options, such as -qopenmp or -xHost.
enum class Foreign { Translate, Keep };

/// Where compilation stops. Of two modes on one line, the later in this list wins.
enum class Mode {
  Link,
  /// -lib
  Archive,
  /// -dlink
  DeviceLink,
  /// -c, -dc, -dw
  Compile,
  /// -ptx, -cubin, -fatbin and the like; the option itself is in `deviceFlags`.
  DeviceCode,
  /// -S
  Assemble,
  /// -fsyntax-only
  CheckSyntax,
  /// -E
  Preprocess,
  /// -M or -MM, which is in `dependencyFlags`.
  ListDependencies,
  /// --version, -V
  Version,
  /// --help, -h
  Help,
};

/// `Other` is what only the host compiler knows: assembly, Fortran, a header to precompile.
enum class Language { C, Cxx, Cuda, Other };

struct Input {
  std::string path;
  Language language = Language::Cxx;
  /// The value of the `-x` that applies, or empty if the file's ending gave the language.
  std::string forcedLanguage;

  bool operator==(const Input &) const = default;
};

struct LinkItem {
  enum class Kind {
    /// The object of `inputs[input]`.
    Source,
    /// An object, archive or shared library.
    File,
    /// `text` is the NAME of -lNAME.
    Library,
    /// `text` is the FOLDER of -LFOLDER.
    LibraryFolder,
    /// `text` is one argument for gcc, such as -Wl,-rpath,/lib or -shared.
    Flag,
  };
  Kind kind = Kind::File;
  std::string text;
  std::size_t input = 0;

  bool operator==(const LinkItem &) const = default;
};

/// An option with its value: {"-D", "N=4"}, {"-isystem", "/opt/include"}.
struct Option {
  std::string name;
  std::string value;

  bool operator==(const Option &) const = default;
};

/// One compiler command, with a single spelling for everything that has several.
struct CommandLine {
  /// Never `Detect`.
  Syntax syntax = Syntax::Gcc;
  Mode mode = Mode::Link;
  std::vector<Input> inputs;
  std::string output;
  /// -odir
  std::string outputFolder;
  /// The value of the last -std, such as "c++14".
  std::string standard;
  /// -ccbin: a compiler, or the folder of one.
  std::string hostCompiler;
  /// -D, -U, -I, -isystem, -iquote, -idirafter, -include and -imacros, in order.
  std::vector<Option> preprocessorFlags;
  /// -M, -MM, -MD, -MMD, -MP, -MG, -MF, -MT and -MQ, as arguments that gcc takes.
  std::vector<std::string> dependencyFlags;
  /// All other arguments for the host compiler, those of -Xcompiler too, as gcc spells them. They
  /// belong on the link line as well (-fopenmp, -pthread).
  std::vector<std::string> hostFlags;
  /// The foreign options that have no equivalent there, each with its value.
  std::vector<std::string> droppedFlags;
  /// What only nvcc takes, one argument each, by long name: `--use_fast_math`, `--ftz=true`.
  std::vector<std::string> deviceFlags;
  /// --gpu-architecture, --gpu-code and --generate-code, spelled in the same way.
  std::vector<std::string> deviceTargets;
  /// -dc, -rdc=true
  bool relocatableDeviceCode = false;
  /// In the order of the line, sources included.
  std::vector<LinkItem> linkItems;

  bool operator==(const CommandLine &) const = default;
};

/// An option lacks its value, or an options file cannot be read. The text names it.
class UsageError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Parses the arguments that follow the name of gcc, mpicc or nvcc. Options that we do not know
/// are host flags. Relative options files start from `folder`. Throws `UsageError`.
CommandLine parse(const std::vector<std::string> &arguments, Syntax syntax = Syntax::Detect,
                  const std::filesystem::path &folder = {}, Foreign foreign = Foreign::Translate);

/// The arguments that give `options` to gcc or Clang.
std::vector<std::string> toArguments(const std::vector<Option> &options);

/// Splits at white space outside quotes, and removes quotes and backslashes as a shell would.
std::vector<std::string> splitWords(std::string_view text);

/// Splits one of nvcc's lists at the commas that are outside double quotes and not written `\,`.
std::vector<std::string> splitList(std::string_view text);

} // namespace hpcm::command_line

#endif
