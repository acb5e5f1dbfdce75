#include "hpcm/Project/Subprocess.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace hpcm {
namespace {

std::vector<char *> pointersTo(const std::vector<std::string> &strings) {
  std::vector<char *> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string &string : strings)
    pointers.push_back(const_cast<char *>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void confineWrites(const char *folder) {
  landlock_ruleset_attr writes = {};
  writes.handled_access_fs = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                             LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                             LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM;
  // Otherwise no file could be moved or linked from one folder to another.
  if (syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) >= 2)
    writes.handled_access_fs |= LANDLOCK_ACCESS_FS_REFER;
  long rules = syscall(SYS_landlock_create_ruleset, &writes, sizeof writes, 0);
  if (rules < 0)
    return;
  for (const char *path : {folder, "/dev"}) {
    landlock_path_beneath_attr rule = {writes.handled_access_fs, open(path, O_PATH | O_CLOEXEC)};
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  }
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  syscall(SYS_landlock_restrict_self, rules, 0);
}

} // namespace

Ending runToEnd(const Subprocess &subprocess) {
  std::vector<char *> arguments = pointersTo(subprocess.arguments);
  std::vector<char *> environment = pointersTo(subprocess.environment);
  pid_t child = fork();
  if (child < 0)
    fail(subprocess.arguments[0], llvm::Twine("cannot start: ") + std::strerror(errno));
  if (child == 0) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    int errors = open(subprocess.errorFile.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (nothing >= 0 && errors >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
        dup2(subprocess.keepsOutput ? errors : nothing, STDOUT_FILENO) >= 0 &&
        dup2(errors, STDERR_FILENO) >= 0 && chdir(subprocess.folder.c_str()) == 0) {
      confineWrites(subprocess.writableFolder.c_str());
      execve(arguments[0], arguments.data(), environment.data());
    }
    _exit(127);
  }

  // The child is reaped only after the kill, so that its id still names its own group.
  siginfo_t ended = {};
  auto endsWithin = [&](std::chrono::seconds limit, const std::function<bool(int)> &goesOn) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0 &&
           std::chrono::steady_clock::now() < deadline && goesOn(child))
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return ended.si_pid != 0;
  };
  const bool isInTime = endsWithin(subprocess.timeLimit, subprocess.whileWaiting);
  // A launcher's ranks are in other groups, and only it can end them.
  if (!isInTime && kill(-child, SIGTERM) == 0)
    endsWithin(std::chrono::seconds(5), [](int) { return true; });
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  if (!isInTime)
    return {128 + SIGTERM, true};
  return {(ended.si_code == CLD_EXITED ? 0 : 128) + ended.si_status};
}

} // namespace hpcm
