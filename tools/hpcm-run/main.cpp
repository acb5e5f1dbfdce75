#include "launcher/agent/agent.h"
#include "launcher/job.h"
#include "launcher/options.h"

#include <cstdio>

using namespace hpcm::launcher;

int main(int argc, char **argv) {
  try {
    openStandardStreams();
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (argc > 1 && arguments[0].substr(0, arguments[0].find('=')) == "--agent")
      return runAgent(arguments);
    const Options options = parseOptions(arguments);
    if (options.action == Options::Action::Run)
      return runJob(options);
    std::fputs(options.action == Options::Action::Help ? usage : "hpcm-run " HPCM_RELEASE "\n",
               stdout);
    return 0;
  } catch (const LaunchError &error) {
    std::fprintf(stderr, "hpcm-run: error: %s\n", error.what());
    return error.status;
  } catch (const std::exception &error) {
    std::fprintf(stderr, "hpcm-run: error: %s\n", error.what());
    return 1;
  }
}
