#include "wrapper/process.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <iostream>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

namespace hpcm::wrapper {
namespace {

namespace fs = std::filesystem;

constexpr int cannotRun = 127, signalled = 128;

volatile std::sig_atomic_t child = 0, interruption = 0;

// The wrapper outlives its child, so that it can remove its scratch files.
void passOn(int signal) {
  interruption = signal;
  if (child != 0)
    kill(child, signal);
}

void stopIfInterrupted() {
  if (interruption != 0)
    throw Stop{signalled + interruption};
}

} // namespace

void say(std::string_view kind, std::string_view text) {
  std::cerr << std::string(program_invocation_short_name)
                   .append(": ")
                   .append(kind)
                   .append(": ")
                   .append(text)
                   .append("\n");
}

void refuse(std::string_view text) {
  say("error", text);
  throw Stop{1};
}

std::string quoted(const Words &words) {
  std::string line;
  for (const std::string &word : words) {
    if (!line.empty())
      line += ' ';
    if (!word.empty() && word.find_first_of(" \t\n\"'\\$`&|;<>()[]{}*?!#~") == std::string::npos) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char letter : word)
      line += letter == '\'' ? "'\\''" : std::string(1, letter);
    line += '\'';
  }
  return line;
}

std::optional<fs::path> findProgram(const std::string &name) {
  auto runs = [](const fs::path &path) {
    return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path);
  };
  if (name.find('/') != std::string::npos)
    return runs(name) ? std::optional<fs::path>(name) : std::nullopt;
  const char *path = std::getenv("PATH");
  std::istringstream folders(path ? path : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');)
    if (runs(fs::path(folder) / name))
      return fs::path(folder) / name;
  return std::nullopt;
}

std::string outputOf(const Words &command) {
  std::string output;
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  if (FILE *pipe = popen((quoted(command) + " 2>/dev/null").c_str(), "r")) {
    for (std::array<char, 512> line = {}; std::fgets(line.data(), line.size(), pipe);)
      output += line.data();
    pclose(pipe);
  }
  return output;
}

Runner::Runner(bool onlyShow) : onlyShow(onlyShow) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(signal, passOn) == SIG_IGN)
      std::signal(signal, SIG_IGN);
}

Runner::~Runner() {
  std::error_code ignored;
  if (!scratch.empty())
    fs::remove_all(scratch, ignored);
}

int Runner::attempt(const Words &command, const std::string &errors) const {
  if (onlyShow) {
    std::cout << quoted(command) << '\n';
    return 0;
  }
  stopIfInterrupted();
  std::vector<char *> arguments;
  for (const std::string &word : command)
    arguments.push_back(const_cast<char *>(word.c_str()));
  arguments.push_back(nullptr);
  std::cout.flush();
  pid_t started = 0;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!errors.empty())
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const int error =
      posix_spawnp(&started, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    say("error", "cannot run '" + command[0] + "': " + std::strerror(error));
    return cannotRun;
  }
  child = started;
  int status = 0;
  pid_t ended = 0;
  do
    ended = waitpid(started, &status, 0);
  while (ended < 0 && errno == EINTR);
  child = 0;
  stopIfInterrupted();
  if (ended < 0)
    refuse("cannot wait for '" + command[0] + "': " + std::strerror(errno));
  return WIFEXITED(status) ? WEXITSTATUS(status) : signalled + WTERMSIG(status);
}

void Runner::run(const Words &command) const {
  const int status = attempt(command);
  if (status > signalled && status < signalled + NSIG)
    say("error", "'" + command[0] + "' ended with: " + strsignal(status - signalled));
  if (status != 0)
    throw Stop{status};
}

std::string Runner::scratchFile(std::string_view ending) {
  const std::string name = std::to_string(++scratchFiles).append(ending);
  if (onlyShow)
    return "hpcm-" + name;
  if (scratch.empty()) {
    const char *setting = std::getenv("TMPDIR");
    const fs::path parent = setting && *setting ? setting : "/tmp";
    std::string pattern = parent / "hpcm-XXXXXX";
    if (!mkdtemp(pattern.data()))
      refuse("cannot make a folder in '" + parent.string() + "': " + std::strerror(errno));
    scratch = pattern;
  }
  return scratch / name;
}

} // namespace hpcm::wrapper
