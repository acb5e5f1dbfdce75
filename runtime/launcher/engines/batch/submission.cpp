#include "launcher/engines/batch/submission.h"

#include "launcher/ending.h"

#include <algorithm>
#include <filesystem>
#include <poll.h>

namespace hpcm::launcher::batch {

using namespace std::chrono_literals;

std::optional<std::string> engineOption(const Options &options, std::string_view name) {
  std::optional<std::string> found;
  for (const auto &[each, value] : options.engineOptions)
    if (each == name)
      found = value;
  return found;
}

int engineNumber(const Options &options, const std::string &name, int least, int most, int usual) {
  const std::optional<std::string> text = engineOption(options, name);
  return text ? parseCount("--engine-option " + name, *text, least, most) : usual;
}

int graceSeconds(const Options &options) {
  // Slurm's --signal takes no more.
  constexpr int most = 65535;
  return engineNumber(options, "grace", 1, most, 120);
}

Words argumentsAgain(const Options &options, const Words &added) {
  Words words = added;
  std::copy_if(options.arguments.begin(), options.arguments.end() - std::ssize(options.command),
               std::back_inserter(words),
               [](const std::string &word) { return word != "--dry-run" && word != "-dry-run"; });
  append(words, options.command);
  return words;
}

std::string plainName(const Options &options) {
  constexpr size_t longest = 30;
  std::string name;
  for (const unsigned char letter : std::filesystem::path(options.command[0]).filename().string())
    if (std::isalpha(letter) || (std::isdigit(letter) && !name.empty()))
      name += static_cast<char>(std::tolower(letter));
    else if (!name.empty() && name.back() != '-')
      name += '-';
  name = name.substr(0, longest);
  if (name.ends_with('-'))
    name.pop_back();
  return name.empty() ? "hpcm" : name;
}

Vigil::Vigil(const Options &options) : hasCheckpoints(!options.checkpointFolder.empty()) {
  sigemptyset(&held);
  for (const int number : {SIGINT, SIGTERM, SIGQUIT, SIGPIPE})
    sigaddset(&held, number);
  sigprocmask(SIG_BLOCK, &held, nullptr);
  sigdelset(&held, SIGPIPE);
}

void Vigil::pause(int descriptor) {
  pollfd watch{descriptor, POLLIN, 0};
  poll(&watch, 1, 100);
  const timespec now{};
  const int number = sigtimedwait(&held, nullptr, &now);
  if (number <= 0)
    return;
  ++signalsSeen;
  askSoon();
  if (!stopped)
    stopped = number == SIGTERM && hasCheckpoints ? preemptedStatus : 128 + number;
}

bool Vigil::isTimeToAsk() {
  const Clock::time_point now = Clock::now();
  if (now < nextQuestion)
    return false;
  nextQuestion = now + std::clamp<Clock::duration>((now - began) / 10, 300ms, 15s);
  return true;
}

void Vigil::note(const Answer &answer) {
  if (answer.succeeded) {
    failingSince.reset();
  } else if (!failingSince) {
    failingSince = Clock::now();
    say("warning: " + answer.errors);
  } else if (Clock::now() - *failingSince > 10min) {
    throw LaunchError("lost touch with the job, which may still be running: " + answer.errors, 1);
  }
}

void Vigil::write(int stream, std::string_view text) {
  while (!text.empty()) {
    if (const ssize_t written = ::write(stream, text.data(), text.size()); written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN || errno == EINTR) {
      pollfd watch{stream, POLLOUT, 0};
      poll(&watch, 1, -1);
    } else {
      lostOutput = true;
      if (stream == STDOUT_FILENO && !stopped) {
        stopped = errno == EPIPE ? 128 + SIGPIPE : 1;
        askSoon();
      }
      return;
    }
  }
}

void Vigil::say(const std::string &message) { write(STDERR_FILENO, "hpcm-run: " + message + '\n'); }

} // namespace hpcm::launcher::batch
