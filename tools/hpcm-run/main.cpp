#include "launcher/engine.h"
#include "launcher/local_job.h"
#include "launcher/options.h"

#include <cstdio>

using namespace hpcm::launcher;

int main(int argc, char **argv) {
  try {
    const Options options = parseOptions({argv + 1, argv + argc});
    if (options.action == Options::Action::Run && options.engine != "local") {
      if (const auto status = chooseEngine(options)->submit())
        return *status;
      throw LaunchError("this version cannot coordinate agents");
    }
    if (options.action == Options::Action::Run)
      return runLocally(options);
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
