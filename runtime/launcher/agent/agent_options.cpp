#include "launcher/agent/agent_options.h"

#include "bootstrap/job.h"
#include "launcher/options.h"

#include <filesystem>
#include <sched.h>
#include <sstream>

namespace hpcm::launcher {
namespace {

Slot parseSlot(const std::string &text) {
  Slot slot;
  const size_t slash = text.find('/');
  if (slash != std::string::npos)
    slot.gpus = text.substr(slash + 1);
  std::istringstream ranges(text.substr(0, slash));
  for (std::string range; std::getline(ranges, range, ',');) {
    const size_t dash = range.find('-');
    const int first = parseCount("--rank", range.substr(0, dash), 0, CPU_SETSIZE - 1);
    const int last = dash == std::string::npos
                         ? first
                         : parseCount("--rank", range.substr(dash + 1), first, CPU_SETSIZE - 1);
    for (int processor = first; processor <= last; ++processor)
      slot.processors.push_back(processor);
  }
  return slot;
}

} // namespace

AgentOptions::AgentOptions(const std::vector<std::string> &arguments) {
  int ranks = 0;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string &word = *next++;
    const size_t equals = word.find('=');
    const std::string option = word.substr(0, equals);
    const auto value = [&] {
      if (equals != std::string::npos)
        return word.substr(equals + 1);
      if (next == arguments.end())
        throw LaunchError(option + " needs a value");
      return *next++;
    };
    if (option == "--agent")
      coordinator = Endpoint::parse(option, value());
    else if (option == "--ranks")
      ranks = parseCount(option, value(), 1, mostRanks);
    else if (option == "--rank")
      slots.push_back(parseSlot(value()));
    else if (option == "--name")
      name = value();
    else if (option == "--host")
      host = value();
    else if (option == "--scratch")
      scratch = value();
    else if (word == "--rejoin")
      rejoins = true;
    else if (word == "--private")
      isPrivate = true;
    else
      throw LaunchError("an agent has no option '" + word + "'");
  }
  if (coordinator.host.empty())
    throw LaunchError("--agent needs the coordinator's host");
  if (ranks != 0 && !slots.empty())
    throw LaunchError("give --ranks or --rank, not both");
  if (slots.empty())
    slots.resize(std::max(ranks, 1));
  if (host.empty())
    host = bootstrap::hostName();
  if (name.empty())
    name = host + "-" + std::to_string(getpid());
  if (const char *temporary = std::getenv("TMPDIR"); scratch.empty())
    scratch = temporary && *temporary ? temporary : "/tmp";
  scratch = std::filesystem::absolute(scratch);
}

} // namespace hpcm::launcher
