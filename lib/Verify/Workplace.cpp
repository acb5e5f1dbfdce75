#include "Workplace.h"

#include "Recording.h"

#include "hpcm/Project/RealBuild.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Threading.h"

#include <csignal>
#include <fstream>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace hpcm::verify {
namespace {

using namespace std::chrono_literals;

constexpr fs::perms usualPermissions = fs::perms(0644);

/// Starts a rank with its output in files of its own, so that ranks never take turns by chance.
constexpr StringRef rankScript = R"script(
rank=${HPCM_RANK:-${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-${PMIX_RANK:-${PALS_RANKID:-${SLURM_PROCID:-0}}}}}}
if [ "$rank" = 0 ]; then exec <"$1"; else exec </dev/null; fi
shift
exec "$@" >>"$0/stdout.$rank" 2>>"$0/stderr.$rank"
)script";

volatile std::sig_atomic_t isInterrupted = 0;

std::string lastLinesOf(const fs::path &file, size_t most) {
  auto buffer = MemoryBuffer::getFile(file.native(), false, false);
  const Lines lines = splitLines(buffer ? (*buffer)->getBuffer().take_back(1 << 16) : "");
  std::string text;
  for (const Line &line : ArrayRef(lines).take_back(std::min(most, lines.size())))
    text += "\n  | " + line.text.take_front(300).str();
  return text;
}

bool isExecutable(const fs::path &file) {
  return fs::is_regular_file(file) && access(file.c_str(), X_OK) == 0;
}

/// A program that checks no error would run on, and print what its kernels never computed.
bool lacksGpuFor(const fs::path &program) {
  auto buffer = MemoryBuffer::getFile(program.native(), false, false);
  return buffer && (*buffer)->getBuffer().contains(".nv_fatbin") && !fs::exists("/dev/nvidiactl") &&
         !fs::exists("/dev/dxg");
}

using Stamps = std::map<fs::path, fs::file_time_type>;

/// Gives the time of each file. All are made older than any that a run writes.
Stamps copyBuilt(const fs::path &from, const fs::path &to) {
  fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  const fs::file_time_type past = fs::file_time_type::clock::now() - 1h;
  Stamps stamps;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(to)) {
    if (!fs::is_regular_file(entry.symlink_status()))
      continue;
    fs::last_write_time(entry, past);
    stamps[entry] = fs::last_write_time(entry);
  }
  return stamps;
}

/// The descendants of `parent` that run a program under `folder`.
void findRanks(int parent, const fs::path &folder, std::vector<int> &ranks) {
  const fs::path process = fs::path("/proc") / std::to_string(parent);
  std::error_code gone;
  if (pathWithin(folder, fs::read_symlink(process / "exe", gone)))
    ranks.push_back(parent);
  for (fs::directory_iterator task(process / "task", gone), end; task != end;
       task.increment(gone)) {
    std::ifstream children(task->path() / "children");
    for (int child = 0; children >> child;)
      findRanks(child, folder, ranks);
  }
}

/// The launcher is left alone, since it would pass the signals on and say so.
void pauseRanks(int launcher, const fs::path &folder) {
  std::vector<int> ranks;
  findRanks(launcher, folder, ranks);
  for (const int signal : {SIGSTOP, SIGCONT}) {
    for (const int rank : ranks)
      kill(rank, signal);
    std::this_thread::sleep_for(signal == SIGSTOP ? 10ms : 5ms);
  }
}

} // namespace

Workplace::Workplace(const Options &options, const SourceTree &original)
    : options(options), mirror(scratch.path() / "tree"),
      root(mirror / fs::path(original.root).relative_path()), knownRoots{original.root} {
  if (!options.migrated.empty())
    knownRoots.push_back(resolve(options.migrated));
  for (const char *folder : {"tmp", "runs"})
    fs::create_directory(scratch.path() / folder);
  // So that the job is stopped, and the scratch folder removed.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(signal, [](int) { isInterrupted = 1; }) == SIG_IGN)
      std::signal(signal, SIG_IGN);
}

fs::path Workplace::builtTree(Side side) const {
  return scratch.path() / (side == Side::Original ? "original" : "migrated");
}

Subprocess Workplace::prepare(Side side, std::vector<std::string> arguments, const fs::path &folder,
                              const fs::path &log) const {
  const unsigned cores = hardware_concurrency().compute_thread_count();
  std::map<std::string, std::string> variables = {
      // The order of a sum follows the number of threads, and launchers differ in their choice.
      {"OMP_NUM_THREADS", std::to_string(std::max(1U, cores / options.ranks))},
      // UCX would print its warnings among the program's output.
      {"UCX_LOG_FILE", scratch.path() / "tmp/ucx.%p.log"},
      {"PATH", "/usr/bin:/bin"},
      // Open MPI runs, as hpcm-run does, for any user and with any number of ranks.
      {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
      {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
      {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
      {"OMPI_MCA_hwloc_base_binding_policy", "none"},
      {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}};
  for (char **variable = environ; *variable; ++variable) {
    auto [name, value] = StringRef(*variable).split('=');
    const bool namesCompiler = name.ends_with("CC") || name.ends_with("CXX");
    variables[name.str()] = namesCompiler && !name.starts_with("HPCM_")
                                ? withCompilersFor(value, side == Side::Migrated)
                                : value.str();
  }
  for (const char *name : {"MAKEFLAGS", "MFLAGS", "GNUMAKEFLAGS", "MAKELEVEL", "HPCM_RANK"})
    variables.erase(name);
  variables["PWD"] = folder;
  variables["TMPDIR"] = variables["XDG_CACHE_HOME"] = variables["CCACHE_DIR"] =
      scratch.path() / "tmp";
  variables["HPCM_COMM"] = "ucx";
  variables["PATH"].insert(0, options.prefix + "/bin:");

  SmallVector<StringRef> folders;
  StringRef(variables["PATH"]).split(folders, ':');
  const ErrorOr<std::string> program = sys::findProgramByName(arguments[0], folders);
  if (!program || !isExecutable(*program))
    throw CannotRun("needs " + arguments[0] + ", which is not installed");
  arguments[0] = fs::absolute(*program);

  Subprocess subprocess{std::move(arguments),
                        {},
                        folder,
                        log,
                        scratch.path(),
                        std::chrono::seconds(options.secondsAllowed)};
  for (const auto &[name, value] : variables)
    subprocess.environment.push_back(formatv("{0}={1}", name, value));
  subprocess.keepsOutput = true;
  subprocess.whileWaiting = [](int) { return isInterrupted == 0; };
  return subprocess;
}

fs::path Workplace::findProgram() const {
  const fs::path wanted = options.command[0];
  if (fs::path there = (root / options.workingFolder / wanted).lexically_normal();
      isExecutable(there))
    return there;
  std::vector<fs::path> found;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(mirror))
    if (entry.path().filename() == wanted.filename() && !entry.is_symlink() && isExecutable(entry))
      found.push_back(entry);
  if (found.size() != 1)
    throw CannotRun(formatv("was built, and has {0} named '{1}'; give its path in the tree",
                            found.empty() ? "no program" : "several programs", wanted.string()));
  return found[0];
}

void Workplace::build(Side side, const SourceTree &tree) {
  const bool isMigrated = side == Side::Migrated;
  const BuildRequest request{
      isMigrated, root, knownRoots, options.buildOptions,
      (fs::path(options.workingFolder) / options.command[0]).lexically_normal()};
  fs::create_directories(root.parent_path());
  copyForBuild(tree, request);
  std::vector<BuildStep> steps;
  if (options.buildCommand.empty())
    steps = planBuild(tree, request);
  else
    steps.push_back({root, {"sh", "-c", withCompilersFor(options.buildCommand, isMigrated)}});
  if (steps.empty())
    throw CannotRun(
        "has no Makefile, CMakeLists.txt or configure; say how to build it with --build");
  const fs::path log = scratch.path() / "build.log";
  for (const BuildStep &step : steps) {
    const Ending ending = runToEnd(prepare(side, step.arguments, step.folder, log));
    if (isInterrupted)
      throw std::runtime_error("interrupted");
    if (!ending.succeeded())
      throw CannotRun(formatv("does not build here: '{0}' {1}{2}", join(step.arguments, " "),
                              ending.ranOutOfTime ? "ran out of time" : "failed",
                              lastLinesOf(log, 12)));
  }
  const fs::path &program = programs[static_cast<size_t>(side)] = findProgram();
  if (!isMigrated && lacksGpuFor(program))
    throw CannotRun("needs an NVIDIA GPU, and this host has none");
  fs::rename(mirror, builtTree(side));
}

std::vector<std::string> Workplace::launcherFor(Side side) const {
  if (side == Side::Migrated)
    return {options.prefix + "/bin/hpcm-run", "-n", std::to_string(options.ranks)};
  SmallVector<StringRef> words;
  SplitString(options.launcher, words);
  if (words.empty() && !sys::findProgramByName("mpiexec") && options.ranks == 1)
    return {};
  std::vector<std::string> launcher(words.begin(), words.end());
  if (launcher.empty())
    launcher = {"mpiexec"};
  append_values(launcher, "-n", std::to_string(options.ranks));
  return launcher;
}

Workplace::Run Workplace::run(Side side, const std::string &name, Pace pace) {
  const fs::path folder = scratch.path() / "runs" / name, log = scratch.path() / "launcher.log";
  fs::create_directories(folder / "files");
  for (const char *stream : streamNames)
    for (const unsigned rank : seq(options.ranks))
      createFile(folder / formatv("{0}.{1}", stream, rank).str(), "", usualPermissions);
  const Stamps stamps = copyBuilt(builtTree(side), mirror);
  const fs::path start = (root / options.workingFolder).lexically_normal();
  if (!fs::is_directory(start))
    fail(options.workingFolder, "the tree has no such folder");

  std::vector<std::string> arguments = launcherFor(side);
  append_values(
      arguments, "/bin/sh", "-c", rankScript.str(), folder.string(),
      options.inputFile.empty() ? "/dev/null" : resolve(options.inputFile).string(),
      "./" + programs[static_cast<size_t>(side)].lexically_relative(resolve(start)).string());
  append_range(arguments, drop_begin(options.command));
  Subprocess job = prepare(side, std::move(arguments), start, log);
  if (pace == Pace::Slowed)
    job.whileWaiting = [&](int launcher) {
      pauseRanks(launcher, mirror);
      return isInterrupted == 0;
    };
  const Ending ending = runToEnd(job);
  if (isInterrupted)
    throw std::runtime_error("interrupted");

  createFile(folder / "status", std::to_string(ending.status) + "\n", usualPermissions);
  createFile(folder / "command", describeRun(options), usualPermissions);
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(mirror)) {
    const auto known = stamps.find(entry);
    if (!fs::is_regular_file(entry.symlink_status()) ||
        (known != stamps.end() && known->second == fs::last_write_time(entry)))
      continue;
    fs::path kept = folder / "files";
    for (const fs::path &part : entry.path().lexically_relative(root))
      kept /= part == ".." ? "(parent)" : part;
    fs::create_directories(kept.parent_path());
    fs::copy_file(entry, kept);
  }
  removeAll(mirror);
  return {folder, ending,
          lastLinesOf(folder / "stdout.0", 3) + lastLinesOf(folder / "stderr.0", 5) +
              lastLinesOf(log, 8)};
}

} // namespace hpcm::verify
