#include "VerifyCommand.h"

#include "hpcm/Driver/Driver.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/thread.h"

using namespace llvm;

namespace {

constexpr int nothingWritten = 2;

cl::OptionCategory category("Migration options");
cl::SubCommand check("check", "Find communication and device bugs in SRC, and write nothing");
cl::SubCommand lower("lower", "Derive the CPU loops of a preprocessed file (hpcm-c++ calls this)");

/// The commands that parse a tree.
cl::SubCommandGroup readers = {&cl::SubCommand::getTopLevel(), &check};

cl::opt<std::string> source(cl::Positional, cl::desc("SRC [-- FLAGS]"), cl::cat(category),
                            cl::sub(readers), cl::sub(lower));
cl::opt<std::string> output("o", cl::desc("Where the migrated tree goes"), cl::value_desc("OUT"),
                            cl::cat(category), cl::sub(cl::SubCommand::getTopLevel()),
                            cl::sub(lower));
cl::opt<std::string> database("p", cl::desc("The folder of a compile_commands.json"),
                              cl::value_desc("BUILD_DIR"), cl::cat(category), cl::sub(readers));
cl::opt<std::string> emit("emit", cl::desc("Print the hpc dialect module, and write nothing"),
                          cl::value_desc("mlir"), cl::cat(category));
cl::opt<std::string>
    fromModule("from-mlir", cl::desc("Rewrite SRC from this printed module instead of parsing it"),
               cl::value_desc("FILE"), cl::cat(category));
cl::list<std::string> backEnds("for", cl::CommaSeparated,
                               cl::desc("The back ends that must work (default: cpu,ucx)"),
                               cl::value_desc("cpu,cuda,hip,ucx,mpi"), cl::cat(category));

cl::list<std::string>
    buildOptions("build-option",
                 cl::desc("Pass this to cmake, configure or make when finding the flags"),
                 cl::value_desc("OPTION"), cl::cat(category), cl::sub(readers));
cl::opt<unsigned> jobs("j", cl::Prefix,
                       cl::desc("How many files to parse at once (default: one for each core)"),
                       cl::value_desc("N"), cl::cat(category), cl::sub(readers));
cl::opt<std::string> sarif("sarif", cl::desc("Write the findings there too, as SARIF"),
                           cl::value_desc("FILE"), cl::cat(category), cl::sub(readers));
cl::opt<bool> diff("diff", cl::desc("Print a patch for git apply, and write nothing"),
                   cl::cat(category));
cl::opt<bool> preBuild("pre-build",
                       cl::desc("SRC stays the master copy: errors and debuggers point there"),
                       cl::cat(category));
cl::opt<bool> optimize("optimize", cl::desc("Hide the network's latency, and drop needless copies"),
                       cl::cat(category));
cl::opt<std::string> checkpoint("checkpoint", cl::ValueOptional,
                                cl::desc("Save the state of the time-step loop, or of this one"),
                                cl::value_desc("FILE:LINE"), cl::cat(category));

cl::opt<std::string> forms("forms", cl::desc("The best form to give a kernel"), cl::init("blocks"),
                           cl::value_desc("blocks|loops|fibers"), cl::cat(category),
                           cl::sub(lower));
cl::opt<bool> explain("explain", cl::desc("Say how each kernel runs"), cl::cat(category),
                      cl::sub(lower));

std::string installationPrefix(const char *program) {
  static int anchor = 0;
  std::string path = sys::fs::getMainExecutable(program, &anchor);
  return sys::path::parent_path(sys::path::parent_path(path)).str();
}

Expected<hpcm::Outcome> run(const std::string &prefix, const std::vector<std::string> &flags) {
  if (source.empty())
    return createStringError("no source was given; usage: hpc-migrate SRC -o OUT");
  hpcm::MigrateOptions options{.prefix = prefix,
                               .source = source,
                               .output = output,
                               .databaseFolder = database,
                               .moduleFile = fromModule,
                               .flags = flags,
                               .buildOptions = buildOptions,
                               .backEnds = backEnds,
                               .jobs = jobs ? jobs : hardware_concurrency().compute_thread_count(),
                               .isPreBuild = preBuild,
                               .optimizes = optimize,
                               .sarifFile = sarif};
  if (checkpoint.getNumOccurrences())
    options.checkpoint = checkpoint;
  if (check)
    return hpcm::check(options);
  if (!emit.empty() && emit != "mlir")
    return createStringError("--emit=" + emit + " is unknown; the only form is --emit=mlir");
  if (!emit.empty() + !output.empty() + diff != 1)
    return createStringError("give one of -o OUT, --diff and --emit=mlir");
  if (preBuild && output.empty())
    return createStringError("--pre-build needs -o OUT");
  if (lower)
    return hpcm::lowerForCpu({prefix, source, output, flags, forms, explain});

  std::vector<std::string> &wanted = options.backEnds;
  for (const std::string &name : wanted)
    if (!is_contained({"cpu", "cuda", "hip", "ucx", "mpi"}, name))
      return createStringError("--for: this version has no back end '" + name +
                               "'; it has cpu, cuda, hip, ucx and mpi");
  // A program needs a device and a way to communicate, so each has its default.
  if (!is_contained(wanted, "cpu") && !is_contained(wanted, "cuda") && !is_contained(wanted, "hip"))
    wanted.insert(wanted.begin(), "cpu");
  if (!is_contained(wanted, "ucx") && !is_contained(wanted, "mpi"))
    wanted.emplace_back("ucx");
  using enum hpcm::MigrateOptions::Result;
  options.result = diff ? Patch : output.empty() ? Module : Tree;
  return hpcm::migrate(options);
}

template <class Result>
int exitStatusOf(Expected<Result> result) {
  if (result)
    return static_cast<int>(*result);
  errs() << "hpc-migrate: error: " << toString(result.takeError()) << '\n';
  return nothingWritten;
}

} // namespace

int main(int argc, char **argv) {
  InitLLVM initialization(argc, argv);
  setBugReportMsg("hpc-migrate crashed; please report this with the input that caused it.\n");
  char **end = argv + argc, **separator = std::find(argv, end, StringRef("--"));
  std::vector<std::string> flags(separator == end ? end : separator + 1, end);

  cl::HideUnrelatedOptions(category);
  cl::HideUnrelatedOptions(category, lower);
  cl::HideUnrelatedOptions(category, check);
  cl::HideUnrelatedOptions(hpcm::verifyCategory, hpcm::verifyCommand);
  cl::SetVersionPrinter([](raw_ostream &stream) { stream << "hpc-migrate " HPCM_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          separator - argv, argv, "migrates an MPI and CUDA tree to a portable runtime\n", &errs()))
    return nothingWritten;

  int status = nothingWritten;
  // The stages recurse over expressions, and generated code has some with thousands of terms.
  constexpr std::optional<unsigned> stackBytes = 1U << 30;
  llvm::thread(stackBytes, [&] {
    const std::string prefix = installationPrefix(argv[0]);
    status = hpcm::verifyCommand
                 ? exitStatusOf(hpcm::verify::verify(hpcm::verifyOptions(prefix, flags)))
                 : exitStatusOf(run(prefix, flags));
  }).join();
  return status;
}
