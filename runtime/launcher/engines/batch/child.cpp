#include "launcher/engines/batch/child.h"

#include "launcher/argument_vector.h"
#include "launcher/options.h"

#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>

namespace hpcm::launcher::batch {
namespace {

using namespace std::chrono_literals;

int checked(int result) {
  if (result < 0)
    throw LaunchError(std::string("cannot start a command: ") + std::strerror(errno), 1);
  return result;
}

/// Returns only on failure, with errno set.
void become(const Words &command, const Child::Setting &setting) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(setting.input >= 0 ? setting.input : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(setting.output, STDOUT_FILENO);
  dup2(setting.errors, STDERR_FILENO);
  for (const auto &[name, value] : setting.environment)
    setenv(name.c_str(), value.c_str(), 1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execute(command);
}

Descriptor memoryFile() { return Descriptor(checked(memfd_create("hpcm-run", MFD_CLOEXEC))); }

std::string contents(const Descriptor &file) {
  std::string text(checked(static_cast<int>(lseek(file.get(), 0, SEEK_END))), '\0');
  text.resize(checked(static_cast<int>(pread(file.get(), text.data(), text.size(), 0))));
  return text;
}

} // namespace

void append(Words &words, const Words &more) {
  words.insert(words.end(), more.begin(), more.end());
}

void execute(Words command) {
  const std::vector<char *> words = argumentVector(command);
  execvp(words[0], words.data());
}

std::pair<Descriptor, Descriptor> openPipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC));
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Child::Child(const Words &command, const Setting &setting) {
  // Closed by a successful exec; otherwise it carries errno.
  auto [outcome, childOutcome] = openPipe();
  fcntl(outcome.get(), F_SETFL, 0);
  id = checked(fork());
  if (id == 0) {
    become(command, setting);
    const int error = errno;
    _exit(write(childOutcome.get(), &error, sizeof error) < 0 ? 126 : 127);
  }
  childOutcome.close();
  if (int error = 0; read(outcome.get(), &error, sizeof error) > 0) {
    waitpid(id, nullptr, 0);
    throw LaunchError("cannot run '" + command[0] + "': " + std::strerror(error), 1);
  }
}

Child::~Child() {
  signal(SIGTERM);
  if (wait(5s))
    return;
  signal(SIGKILL);
  waitpid(id, nullptr, 0);
}

std::optional<int> Child::wait(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!status) {
    int raw = 0;
    if (const pid_t found = waitpid(id, &raw, WNOHANG); found < 0)
      status = 1;
    else if (found > 0)
      status = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
    else if (std::chrono::steady_clock::now() >= deadline)
      break;
    else
      std::this_thread::sleep_for(5ms);
  }
  return status;
}

void Child::signal(int number) const {
  if (!status)
    kill(id, number);
}

Answer ask(const Words &command, const std::string &input) {
  const Descriptor given = memoryFile();
  const Descriptor output = memoryFile();
  const Descriptor errors = memoryFile();
  checked(static_cast<int>(pwrite(given.get(), input.data(), input.size(), 0)));
  Child child(command, {given.get(), output.get(), errors.get()});
  const std::optional<int> status = child.wait(2min);
  Answer answer{status == 0, contents(output), contents(errors)};
  while (answer.errors.ends_with('\n'))
    answer.errors.pop_back();
  if (!status)
    answer.errors = command[0] + " has not answered in 2 minutes";
  return answer;
}

} // namespace hpcm::launcher::batch
