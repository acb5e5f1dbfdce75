#include "launcher/engines/ray/python_child.h"

#include "launcher/argument_vector.h"
#include "launcher/engine.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <sstream>

namespace hpcm::launcher {
namespace {

constexpr const char *version = "1";
constexpr int childsSocket = 3;

/// The working folder leaves the path, lest a file of the user's stand in for a module.
constexpr const char *startUp = R"(import sys
sys.path[:] = [*filter(None, sys.path), sys.argv[1]]
from hpcm_ray.child import main
main(*sys.argv[2:]))";

std::string chosenPython() {
  const char *given = std::getenv("HPCM_RAY_PYTHON");
  return given && *given ? given : "python3";
}

std::string packageFolder() {
  return std::filesystem::path(ownExecutable()).parent_path().parent_path() / "share/hpcm/python";
}

/// In a session of its own, it gets none of the signals that a terminal sends to the job.
int spawn(pid_t &process, std::vector<std::string> words, int socket, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, childsSocket);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  const std::vector<char *> arguments = argumentVector(words);
  const int error =
      posix_spawnp(&process, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

} // namespace

PythonChild::PythonChild()
    : python(chosenPython()), output(memfd_create("hpcm-python", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  if (!output || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw LaunchError(std::string("cannot start Python: ") + std::strerror(errno), 1);
  socket = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  const int error =
      spawn(process,
            {python, "-B", "-c", startUp, packageFolder(), version, std::to_string(childsSocket)},
            theirs.get(), output.get());
  if (error != 0)
    throw LaunchError("--on ray needs Python with Ray, and cannot run " + python + ": " +
                          std::strerror(error),
                      1);
}

PythonChild::~PythonChild() {
  shutdown(socket.get(), SHUT_RDWR);
  while (waitpid(process, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void PythonChild::send(const Message &message) const {
  std::string packet;
  for (const std::string &word : message)
    packet += word + '\0';
  // If the child has died, the next receive says why.
  ::send(socket.get(), packet.data(), packet.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

PythonChild::Message PythonChild::ask(const Message &message) const {
  send(message);
  Message answer;
  while (answer.empty())
    answer = receive();
  return answer;
}

PythonChild::Message PythonChild::receive() const {
  std::string packet(1 << 16, '\0');
  ssize_t length = 0;
  // A child that leaves a request unread resets the socket, and its own message comes after that.
  do
    length = recv(socket.get(), packet.data(), packet.size(), 0);
  while (length < 0 && (errno == EINTR || errno == ECONNRESET));
  if (length <= 0)
    throw LaunchError(python + " has ended before the job" + lastOutput(), 1);
  packet.resize(length);
  Message message;
  std::istringstream words(packet);
  for (std::string word; std::getline(words, word, '\0');)
    message.push_back(word);
  if (message.front() == "error")
    throw LaunchError(message.back(), 1);
  if (message.front() != "note")
    return message;
  dprintf(STDERR_FILENO, "hpcm-run: %s\n", message.back().c_str());
  return {};
}

std::string PythonChild::lastOutput() const {
  constexpr off_t most = 3000;
  const off_t end = lseek(output.get(), 0, SEEK_END);
  std::string text(most, '\0');
  const ssize_t length = pread(output.get(), text.data(), most, std::max<off_t>(0, end - most));
  text.resize(std::max<ssize_t>(0, length));
  while (text.ends_with('\n'))
    text.pop_back();
  return text.empty() ? "" : ":\n" + text;
}

} // namespace hpcm::launcher
