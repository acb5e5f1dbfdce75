#include "VerifyCommand.h"

using namespace llvm;

namespace hpcm {

cl::SubCommand verifyCommand("verify", "Build and run SRC and OUT, and compare what they write");
cl::OptionCategory verifyCategory("Verification options");

namespace {

template <class Option, class... More>
Option option(StringRef name, StringRef value, StringRef help, const More &...more) {
  return Option(name, cl::value_desc(value), cl::desc(help), cl::cat(verifyCategory),
                cl::sub(verifyCommand), more...);
}
using Text = cl::opt<std::string>;
using Texts = cl::list<std::string>;
using verify::Element;

const verify::Tolerance usual;

Text source(cl::Positional, cl::desc("SRC"), cl::cat(verifyCategory), cl::sub(verifyCommand));
Text migrated(cl::Positional, cl::desc("OUT -- PROGRAM ARGS"), cl::cat(verifyCategory),
              cl::sub(verifyCommand));
auto ranks = option<cl::opt<unsigned>>("n", "N", "The number of ranks", cl::Prefix);
auto buildOptions =
    option<Texts>("build-option", "OPTION", "Pass this to cmake, configure or make");
auto build = option<Text>("build", "COMMAND", "Build each tree with this shell command");
auto launcher = option<Text>("mpirun", "COMMAND", "The system's launcher (default: mpiexec)");
auto folder = option<Text>("wdir", "FOLDER", "Start the ranks in this folder of the tree");
auto input = option<Text>("input", "FILE", "The standard input of rank 0");
auto seconds = option<cl::opt<unsigned>>(
    "timeout", "SECONDS", "The limit for each step and run (default: 3600)", cl::init(3600));
auto status = option<cl::opt<int>>("status", "N", "The original's right exit status (default: 0)");
auto relative = option<cl::opt<double>>("tolerance", "X", "The relative tolerance (default: 1e-12)",
                                        cl::init(usual.relative));
auto absolute = option<cl::opt<double>>(
    "absolute-tolerance", "X", "The absolute tolerance (default: 0)", cl::init(usual.absolute));
auto element = option<cl::opt<Element>>(
    "binary", "TYPE", "What binary files hold", cl::init(Element::Byte),
    cl::values(clEnumValN(Element::Byte, "bytes", "Bytes that must be the same (the default)"),
               clEnumValN(Element::Float, "float", "Floats"),
               clEnumValN(Element::Double, "double", "Doubles")));
auto ignoredLines =
    option<Texts>("ignore", "REGEX", "Leave out the lines that match, or only the first (group)");
auto ignoredFiles = option<Texts>("ignore-file", "GLOB", "Leave out the files that match");
auto record = option<Text>("record", "FOLDER", "Keep the runs there; OUT may then be left out");
auto against = option<Texts>("against", "PATH", "Compare with this recording or saved output");

} // namespace

verify::Options verifyOptions(const std::string &prefix, const std::vector<std::string> &command) {
  return {.prefix = prefix,
          .source = source,
          .migrated = migrated,
          .ranks = ranks,
          .command = command,
          .buildOptions = buildOptions,
          .buildCommand = build,
          .launcher = launcher,
          .workingFolder = folder,
          .inputFile = input,
          .secondsAllowed = seconds,
          .status = status,
          .tolerance = {relative, absolute},
          .element = element,
          .ignoredLines = ignoredLines,
          .ignoredFiles = ignoredFiles,
          .recordFolder = record,
          .recordings = against};
}

} // namespace hpcm
