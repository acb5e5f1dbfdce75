#include "checkpoint/protocol.h"

namespace hpcm::checkpoint {

std::string encodeNumbers(std::initializer_list<std::uint64_t> numbers) {
  StringWriter text;
  for (const std::uint64_t number : numbers)
    text.number(number);
  return text.written;
}

void TrafficReport::write(const Traffic &traffic, Writer &to) {
  for (const Tally &tally : traffic.tallies) {
    to.number(tally.balance);
    to.number(tally.hash);
    const std::string function = tally.function ? tally.function : "";
    to.text(tally.site ? function + " at " + tally.site : function);
  }
  to.text(traffic.unfinished);
}

TrafficReport TrafficReport::read(Reader &from) {
  TrafficReport report;
  for (Entry &entry : report.tallies)
    entry = {from.number(), from.number(), from.text()};
  report.unfinished = from.text();
  return report;
}

std::string unfinishedIn(const std::vector<TrafficReport> &reports) {
  for (std::size_t rank = 0; rank < reports.size(); ++rank)
    if (!reports[rank].unfinished.empty())
      return "rank " + std::to_string(rank) + " " + reports[rank].unfinished;
  return "";
}

std::string inFlightAcross(const std::vector<TrafficReport> &reports) {
  if (std::string unfinished = unfinishedIn(reports); !unfinished.empty())
    return unfinished;
  bool cancels = true;
  for (std::size_t index = 0; index < std::tuple_size_v<Tallies>; ++index) {
    std::uint64_t sum = 0;
    for (const TrafficReport &report : reports)
      sum += report.tallies[index].balance;
    cancels &= sum == 0;
    for (std::size_t rank = 0; sum != 0 && rank < reports.size(); ++rank)
      if (const auto &entry = reports[rank].tallies[index]; entry.hash == sum)
        return "a message that rank " + std::to_string(rank) + " sent in " + entry.call +
               " has not been received";
  }
  return cancels ? "" : "a message is sent in one iteration and received in another";
}

} // namespace hpcm::checkpoint
