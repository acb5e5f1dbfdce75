// `--on agents`: the user, or a cluster manager that we do not know, starts the agents.
#include "launcher/engine.h"
#include "launcher/link/proof.h"
#include "launcher/link/sockets.h"

namespace hpcm::launcher {
namespace {

class GivenAgents final : public Engine {
public:
  explicit GivenAgents(const Options &options) {
    if (options.memoryPerRank != 0 || !options.resources.empty() || !options.image.empty() ||
        options.isDryRun || options.placement != Options::Placement::Any)
      throw LaunchError("--on agents places nothing, so it takes no --memory-per-rank, --resource, "
                        "--placement, --image or --dry-run");
    if (options.leastRanks != options.ranks)
      throw LaunchError("--on agents needs one number of ranks, not a range");
    if (options.address.empty())
      throw LaunchError("--on agents needs --address HOST:PORT, where the agents will connect");
    const Endpoint endpoint = Endpoint::parse("--address", options.address);
    for (const auto &[name, value] : options.engineOptions)
      readOption(name, value);
    place = {endpoint.host, endpoint.port, takeSecret()};
  }

  Meeting meeting() override { return place; }
  int start(const Meeting &, int, int most) override { return most; }
  void replace(const std::string &) override { hasLostAgent = true; }
  Remedy lacks(int missing, bootstrap::Seconds waited) override {
    const Remedy usual = Engine::lacks(missing, waited);
    return hasLostAgent && waited >= timeToPack ? Remedy::Pack : usual;
  }
  bool resumesAfterPreemption() override { return resumes; }

private:
  void readOption(const std::string &name, const std::string &value) {
    constexpr int mostSeconds = 1'000'000;
    if (name == "pack-after")
      timeToPack = bootstrap::Seconds(parseCount(name, value, 0, mostSeconds));
    else if (name == "preemption" && (value == "exit" || value == "resume"))
      resumes = value == "resume";
    else
      throw LaunchError("--on agents takes the engine options pack-after=SECONDS and "
                        "preemption=exit or resume, not '" +
                        name + "=" + value + "'");
  }

  Meeting place;
  bootstrap::Seconds timeToPack = bootstrap::Seconds::max();
  bool resumes = false;
  bool hasLostAgent = false;
};

const EngineEntry entry("agents", makeEngine<GivenAgents>);

} // namespace
} // namespace hpcm::launcher
