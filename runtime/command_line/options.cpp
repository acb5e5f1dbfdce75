#include "command_line/options.h"

#include <algorithm>

namespace hpcm::command_line {
namespace {

using enum Value;
constexpr Role Device = Role::Device;
constexpr bool inGcc = true;

constexpr OptionSpec options[] = {
    {"link", "link", Role::Mode},
    {"lib", "lib", Role::Mode, None, !inGcc, Mode::Archive},
    {"device-link", "dlink", Role::Mode, None, !inGcc, Mode::DeviceLink},
    {"compile", "c", Role::Mode, None, inGcc, Mode::Compile},
    {"device-c", "dc", Role::Relocatable, None, !inGcc, Mode::Compile},
    {"device-w", "dw", Role::Relocatable, None, !inGcc, Mode::Compile},
    {"cuda", "cuda", Device, None, !inGcc, Mode::DeviceCode},
    {"cubin", "cubin", Device, None, !inGcc, Mode::DeviceCode},
    {"fatbin", "fatbin", Device, None, !inGcc, Mode::DeviceCode},
    {"ptx", "ptx", Device, None, !inGcc, Mode::DeviceCode},
    {"optix-ir", "optix-ir", Device, None, !inGcc, Mode::DeviceCode},
    {"ltoir", "ltoir", Device, None, !inGcc, Mode::DeviceCode},
    {"", "S", Role::Mode, None, inGcc, Mode::Assemble},
    {"", "fsyntax-only", Role::Mode, None, inGcc, Mode::CheckSyntax},
    {"preprocess", "E", Role::Mode, None, inGcc, Mode::Preprocess},
    {"version", "V", Role::Mode, None, inGcc, Mode::Version},
    {"help", "h", Role::Mode, None, inGcc, Mode::Help},

    {"generate-dependencies", "M", Role::Dependency, None, inGcc, Mode::ListDependencies},
    {"generate-nonsystem-dependencies", "MM", Role::Dependency, None, inGcc,
     Mode::ListDependencies},
    {"generate-dependencies-with-compile", "MD", Role::Dependency, None, inGcc},
    {"generate-nonsystem-dependencies-with-compile", "MMD", Role::Dependency, None, inGcc},
    {"generate-dependency-targets", "MP", Role::Dependency, None, inGcc},
    {"dependency-output", "MF", Role::Dependency, Joined, inGcc},
    {"dependency-target-name", "MT", Role::Dependency, Joined, inGcc},
    {"", "MQ", Role::Dependency, Joined, inGcc},
    {"", "MG", Role::Dependency, None, inGcc},

    {"output-file", "o", Role::Output, Joined, inGcc},
    {"output-directory", "odir", Role::OutputFolder, Separate},
    {"std", "std", Role::Standard, Separate, inGcc},
    {"x", "x", Role::Language, Joined, inGcc},
    {"compiler-bindir", "ccbin", Role::HostCompiler, Separate},
    {"options-file", "optf", Role::OptionsFile, Separate},
    {"nvcc", "nvcc", Role::NvccRules},

    {"define-macro", "D", Role::Preprocessor, Joined, inGcc},
    {"undefine-macro", "U", Role::Preprocessor, Joined, inGcc},
    {"include-path", "I", Role::Preprocessor, Joined, inGcc},
    {"system-include", "isystem", Role::Preprocessor, Joined, inGcc},
    {"pre-include", "include", Role::Preprocessor, Separate, inGcc},
    {"", "iquote", Role::Preprocessor, Joined, inGcc},
    {"", "idirafter", Role::Preprocessor, Joined, inGcc},
    {"", "imacros", Role::Preprocessor, Joined, inGcc},

    {"library", "l", Role::Library, Joined, inGcc},
    {"library-path", "L", Role::LibraryFolder, Joined, inGcc},
    {"linker-options", "Xlinker", Role::ForwardToLinker, Separate, inGcc},
    {"shared", "shared", Role::Link, None, inGcc},
    {"relocatable-link", "r", Role::Link, None, inGcc},
    {"", "static", Role::Link, None, inGcc},
    {"", "static-libgcc", Role::Link, None, inGcc},
    {"", "static-libstdc++", Role::Link, None, inGcc},
    {"", "rdynamic", Role::Link, None, inGcc},
    {"", "pie", Role::Link, None, inGcc},
    {"", "no-pie", Role::Link, None, inGcc},
    {"", "s", Role::Link, None, inGcc},
    {"", "nostdlib", Role::Link, None, inGcc},
    {"", "nodefaultlibs", Role::Link, None, inGcc},
    {"", "nostartfiles", Role::Link, None, inGcc},
    {"", "T", Role::Link, Separate, inGcc},
    {"", "u", Role::Link, Separate, inGcc},
    {"", "z", Role::Link, Separate, inGcc},

    {"compiler-options", "Xcompiler", Role::ForwardToHost, Separate},
    {"optimize", "O", Role::Optimize, Separate},
    {"machine", "m", Role::Machine, Separate},
    {"m64", "m64", Role::Host, None, inGcc},
    {"debug", "g", Role::Host, None, inGcc},
    {"profile", "pg", Role::Host, None, inGcc},
    {"verbose", "v", Role::Host, None, inGcc},
    {"save-temps", "save-temps", Role::Host, None, inGcc},
    {"disable-warnings", "w", Role::Host, None, inGcc},
    {"Wreorder", "Wreorder", Role::Host, None, inGcc},
    {"Wno-deprecated-declarations", "Wno-deprecated-declarations", Role::Host, None, inGcc},
    {"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", Role::Host, Separate, inGcc},
    {"ftemplate-depth", "ftemplate-depth", Role::Host, Separate, inGcc},
    {"frandom-seed", "frandom-seed", Role::Host, Separate, inGcc},
    {"", "Xassembler", Role::Host, Separate, inGcc},
    {"", "Xpreprocessor", Role::Host, Separate, inGcc},
    {"", "Xclang", Role::Host, Separate, inGcc},
    {"", "mllvm", Role::Host, Separate, inGcc},
    {"", "-param", Role::Host, Separate, inGcc},
    {"", "-sysroot", Role::Host, Separate, inGcc},
    {"", "isysroot", Role::Host, Separate, inGcc},
    {"", "iprefix", Role::Host, Separate, inGcc},
    {"", "iwithprefix", Role::Host, Separate, inGcc},
    {"", "include-pch", Role::Host, Separate, inGcc},
    {"", "target", Role::Host, Separate, inGcc},
    {"", "B", Role::Host, Separate, inGcc},
    {"", "aux-info", Role::Host, Separate, inGcc},
    {"", "dumpbase", Role::Host, Separate, inGcc},
    {"", "dumpdir", Role::Host, Separate, inGcc},

    {"gpu-architecture", "arch", Role::Target, Separate},
    {"gpu-code", "code", Role::Target, Separate},
    {"generate-code", "gencode", Role::Target, Separate},
    {"relocatable-device-code", "rdc", Role::Relocatable, Separate},

    {"archiver-binary", "arbin", Device, Separate},
    {"cudart", "cudart", Device, Separate},
    {"cudadevrt", "cudadevrt", Device, Separate},
    {"libdevice-directory", "ldir", Device, Separate},
    {"target-directory", "target-dir", Device, Separate},
    {"optimization-info", "opt-info", Device, Separate},
    {"Ofast-compile", "Ofc", Device, Separate},
    {"dopt", "dopt", Device, Separate},
    {"archive-options", "Xarchive", Device, Separate},
    {"ptxas-options", "Xptxas", Device, Separate},
    {"nvlink-options", "Xnvlink", Device, Separate},
    {"static-global-template-stub", "static-global-template-stub", Device, Separate},
    {"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", Device,
     Separate},
    {"threads", "t", Device, Joined},
    {"split-compile", "split-compile", Device, Separate},
    {"split-compile-extended", "split-compile-extended", Device, Separate},
    {"fdevice-time-trace", "fdevice-time-trace", Device, Separate},
    {"keep-dir", "keep-dir", Device, Separate},
    {"time", "time", Device, Separate},
    {"run-args", "run-args", Device, Separate},
    {"input-drive-prefix", "idp", Device, Separate},
    {"dependency-drive-prefix", "ddp", Device, Separate},
    {"drive-prefix", "dp", Device, Separate},
    {"entries", "e", Device, Separate},
    {"maxrregcount", "maxrregcount", Device, Separate},
    {"ftz", "ftz", Device, Separate},
    {"prec-div", "prec-div", Device, Separate},
    {"prec-sqrt", "prec-sqrt", Device, Separate},
    {"fmad", "fmad", Device, Separate},
    {"default-stream", "default-stream", Device, Separate},
    {"Werror", "Werror", Device, Separate},
    {"diag-error", "diag-error", Device, Separate},
    {"diag-suppress", "diag-suppress", Device, Separate},
    {"diag-warn", "diag-warn", Device, Separate},
    {"host-linker-script", "hls", Device, Separate},
    {"brief-diagnostics", "brief-diag", Device, Separate},
    {"jump-table-density", "jtd", Device, Separate},
    {"device-stack-protector", "device-stack-protector", Device, Separate},
    {"compress-mode", "compress-mode", Device, Separate},
    {"sanitize", "sanitize", Device, Separate},

    {"run", "run"},
    {"objdir-as-tempdir", "objtemp"},
    {"allow-unsupported-compiler", "allow-unsupported-compiler"},
    {"use-local-env", "use-local-env"},
    {"force-cl-env-setup", "force-cl-env-setup"},
    {"device-debug", "G"},
    {"generate-line-info", "lineinfo"},
    {"dlink-time-opt", "dlto"},
    {"lto", "lto"},
    {"gen-opt-lto", "gen-opt-lto"},
    {"no-exceptions", "noeh"},
    {"no-host-device-initializer-list", "nohdinitlist"},
    {"no-host-device-move-forward", "nohdmoveforward"},
    {"expt-relaxed-constexpr", "expt-relaxed-constexpr"},
    {"extended-lambda", "extended-lambda"},
    {"expt-extended-lambda", "expt-extended-lambda"},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler"},
    {"forward-unknown-to-host-linker", "forward-unknown-to-host-linker"},
    {"forward-unknown-opts", "forward-unknown-opts"},
    {"dont-use-profile", "noprof"},
    {"dryrun", "dryrun"},
    {"fdevice-syntax-only", "fdevice-syntax-only"},
    {"keep", "keep"},
    {"clean-targets", "clean"},
    {"no-device-link", "nodlink"},
    {"use_fast_math", "use_fast_math"},
    {"extra-device-vectorization", "extra-device-vectorization"},
    {"keep-device-functions", "keep-device-functions"},
    {"source-in-ptx", "src-in-ptx"},
    {"restrict", "restrict"},
    {"Wdefault-stream-launch", "Wdefault-stream-launch"},
    {"Wmissing-launch-bounds", "Wmissing-launch-bounds"},
    {"Wext-lambda-captures-this", "Wext-lambda-captures-this"},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets"},
    {"resource-usage", "res-usage"},
    {"extensible-whole-program", "ewp"},
    {"no-compress", "no-compress"},
    {"qpp-config", "qpp-config"},
    {"compile-as-tools-patch", "astoolspatch"},
    {"list-gpu-code", "code-ls"},
    {"list-gpu-arch", "arch-ls"},
    {"display-error-number", "err-no"},
    {"no-display-error-number", "no-err-no"},
    {"augment-host-linker-script", "aug-hls"},
    {"relocatable-ptx", "reloc-ptx"},
    {"jobserver", "jobserver"},
    {"no-align-double", "no-align-double"},
    {"relaxed-constexpr", "relaxed-constexpr"},
};

bool isNumber(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool isWarningKind(std::string_view text) {
  constexpr std::string_view kinds[] = {
      "all-warnings",           "cross-execution-space-call", "reorder",
      "default-stream-launch",  "missing-launch-bounds",      "ext-lambda-captures-this",
      "deprecated-declarations"};
  return std::ranges::find(kinds, text.substr(0, text.find(','))) != std::end(kinds);
}

/// Whether a short name that gcc also has, with another meaning, is meant as nvcc's.
bool isMeantForNvcc(std::string_view name, std::optional<std::string_view> joined,
                    std::string_view next, Syntax syntax) {
  if (name == "O" || name == "m" || name == "t")
    return isNumber(joined.value_or(next));
  // gcc has warnings of these names too, and the host code needs them as much.
  if (name == "Werror")
    return isWarningKind(joined.value_or(next)) &&
           (!joined || (joined != "reorder" && joined != "deprecated-declarations"));
  if (name == "e" || name == "time" || name == "dp")
    return syntax == Syntax::Nvcc;
  return true;
}

} // namespace

std::optional<OptionMatch> findOption(std::string_view argument, std::string_view next,
                                      Syntax syntax) {
  std::string_view name = argument.substr(1, argument.find('=') - 1);
  std::optional<std::string_view> value;
  if (name.size() + 1 < argument.size())
    value = argument.substr(name.size() + 2);

  // A whole name goes before a prefix: -lineinfo is not the library "ineinfo".
  for (const OptionSpec &spec : options) {
    bool isLong =
        !spec.longName.empty() && name.starts_with('-') && name.substr(1) == spec.longName;
    if ((!isLong && name != spec.shortName) || (value && spec.value == None))
      continue;
    if (spec.inGcc) {
      bool gccHasLongName = spec.longName == spec.shortName || spec.value == None;
      return OptionMatch{&spec, value, isLong && !gccHasLongName};
    }
    if (syntax != Syntax::Gcc && (isLong || isMeantForNvcc(name, value, next, syntax)))
      return OptionMatch{&spec, value, true};
  }
  for (const OptionSpec &spec : options) {
    if (spec.value != Joined || !argument.substr(1).starts_with(spec.shortName))
      continue;
    std::string_view rest = argument.substr(1 + spec.shortName.size());
    if (spec.inGcc || (syntax != Syntax::Gcc && isNumber(rest)))
      return OptionMatch{&spec, rest, !spec.inGcc};
  }
  return std::nullopt;
}

} // namespace hpcm::command_line
