// profile.json, whose fields docs/profile.md lists.
#include "page/page.h"
#include "profile/profile.h"

#include <iomanip>

namespace hpcm::profile {
namespace {

constexpr int format = 1;

template <class Items, class Print>
void printList(std::ostream &out, const char *name, const Items &items, Print print) {
  out << ",\n  \"" << name << "\": [";
  const char *separator = "\n    {";
  for (const auto &item : items) {
    out << separator;
    print(item);
    out << '}';
    separator = ",\n    {";
  }
  out << (items.empty() ? "]" : "\n  ]");
}

} // namespace

std::string jsonString(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t bytes = page::characterBytes(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (bytes == 0)
      quoted += "\uFFFD";
    else if (first < ' ' || first == '"' || first == '\\')
      quoted += {'\\', 'u', '0', '0', digits[first / 16], digits[first % 16]};
    else
      quoted += text.substr(0, bytes);
    text.remove_prefix(bytes ? bytes : 1);
  }
  return quoted + '"';
}

void printJson(const Profile &profile, std::ostream &out) {
  out << std::fixed << std::setprecision(9) << "{\n  \"format\": " << format
      << ",\n  \"command\": " << jsonString(profile.command)
      << ",\n  \"exitStatus\": " << profile.exitStatus << ",\n  \"seconds\": " << profile.seconds
      << ",\n  \"imbalance\": " << profile.imbalance();
  printList(out, "ranks", profile.ranks, [&](const Rank &rank) {
    constexpr std::array states = {"not-recorded", "finished", "cut-short"};
    out << "\"state\": " << jsonString(states[static_cast<std::size_t>(rank.state)]);
    for (std::size_t activity = 0; activity < activityCount; ++activity)
      out << ", \"" << activityNames[activity] << "\": " << rank.seconds[activity];
    out << ", \"deviceSeconds\": " << rank.deviceSeconds
        << ", \"eventsLeftOut\": " << rank.eventsLeftOut;
  });
  const auto printTimes = [&](const Line &line) {
    out << "\"name\": " << jsonString(line.name) << ", \"calls\": " << line.calls
        << ", \"seconds\": " << line.seconds
        << ", \"mostSecondsOfARank\": " << line.mostSecondsOfARank;
  };
  printList(out, "lines", profile.lines, [&](const Line &line) {
    out << "\"site\": " << jsonString(line.site) << ", ";
    printTimes(line);
    out << ", \"bytes\": " << line.bytes
        << ", \"activity\": " << jsonString(activityNames[static_cast<std::size_t>(line.activity)]);
  });
  printList(out, "ranges", profile.ranges, printTimes);
  printList(out, "launches", profile.launches, [&](const Line &launch) {
    out << "\"site\": " << jsonString(launch.site) << ", ";
    printTimes(launch);
    out << ", \"untimedCalls\": " << launch.untimedCalls;
  });
  printList(out, "traffic", profile.routes, [&](const Route &route) {
    out << "\"from\": " << route.from << ", \"to\": " << route.to
        << ", \"messages\": " << route.traffic.messages << ", \"bytes\": " << route.traffic.bytes;
  });
  printList(out, "energy", profile.energy, [&](const Energy &each) {
    out << "\"gpu\": " << jsonString(each.gpu) << ", \"joules\": " << each.joules;
  });
  out << "\n}\n";
}

} // namespace hpcm::profile
