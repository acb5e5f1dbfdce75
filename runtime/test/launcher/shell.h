// Runs the real hpcm-run. In a command, $RUN is the launcher and $RANK is the test's program.
#ifndef HPCM_TEST_LAUNCHER_SHELL_H
#define HPCM_TEST_LAUNCHER_SHELL_H

#include <gtest/gtest.h>

#include <csignal>
#include <fstream>
#include <regex.h>
#include <sys/wait.h>
#include <thread>

class Shell {
public:
  explicit Shell(const std::string &command) {
    setenv("RUN", HPCM_RUN, 1);
    setenv("RANK", SCRIPTED_RANK, 1);
    // NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own.
    pipe = popen(("exec 2>&1; " + command).c_str(), "r");
  }
  pid_t readId() {
    char line[32] = "";
    return std::fgets(line, sizeof line, pipe) ? std::stoi(line) : 0;
  }
  /// Returns the exit status.
  int finish() {
    for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;)
      output += static_cast<char>(letter);
    return WEXITSTATUS(pclose(pipe));
  }

  std::string output;

private:
  FILE *pipe;
};

inline bool matches(const std::string &text, const std::string &pattern) {
  regex_t compiled;
  if (regcomp(&compiled, ("^" + pattern + "$").c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    return false;
  const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

/// `pattern` is a regular expression for the whole output.
inline void expectRun(const std::string &command, int status, const std::string &pattern) {
  Shell shell(command);
  EXPECT_EQ(shell.finish(), status) << command;
  EXPECT_TRUE(matches(shell.output, pattern)) << command << " printed:\n" << shell.output;
}

inline bool endsSoon(pid_t id) {
  for (int tries = 0; tries < 1000; ++tries) {
    std::string state;
    std::ifstream("/proc/" + std::to_string(id) + "/stat") >> state >> state >> state;
    if (state.empty() || state == "Z")
      return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

#endif
