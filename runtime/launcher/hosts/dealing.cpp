#include "launcher/hosts/dealing.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

namespace hpcm::launcher {
namespace {

struct Player {
  const Slot &slot(int index) const { return offer->slots[index % offer->slots.size()]; }

  const Offer *offer;
  Hand *hand;
  int ranks = 0;
};
using Host = std::vector<Player>;

std::vector<Host> groupByHost(const std::vector<Offer> &offers, std::vector<Hand> &hands) {
  std::vector<Player> players;
  players.reserve(offers.size());
  for (std::size_t index = 0; index < offers.size(); ++index)
    players.push_back({&offers[index], &hands[index]});
  std::ranges::sort(players, [](const Player &first, const Player &second) {
    return strverscmp(first.offer->name.c_str(), second.offer->name.c_str()) < 0;
  });
  std::vector<Host> hosts;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  std::set<std::string> labels;
  for (const Player &player : players) {
    const auto [place, isNew] =
        places.try_emplace({player.offer->host, player.offer->machine}, hosts.size());
    std::string &label = player.hand->host;
    if (isNew) {
      hosts.emplace_back();
      label = player.offer->host;
      for (int count = 2; !labels.insert(label).second; ++count)
        label = player.offer->host + "-" + std::to_string(count);
    } else {
      label = hosts[place->second].front().hand->host;
    }
    hosts[place->second].push_back(player);
  }
  return hosts;
}

void countRanks(std::vector<Host> &hosts, int left) {
  std::vector<Player *> players;
  for (Host &host : hosts)
    for (Player &player : host) {
      player.ranks = std::min(left, static_cast<int>(player.offer->slots.size()));
      left -= player.ranks;
      players.push_back(&player);
    }
  for (; left > 0; --left)
    ++std::ranges::min(players, {}, [](const Player *each) {
        return (each->ranks + 1.0) / static_cast<double>(each->offer->slots.size());
      })->ranks;
}

/// The `count` GPUs from `first` on, of those that an agent sees.
std::string chooseGpus(const Offer &offer, int first, int count) {
  std::vector<std::string> visible;
  std::istringstream list(offer.visibleGpus.value_or(""));
  for (std::string each; std::getline(list, each, ',');)
    visible.push_back(each);
  if (offer.visibleGpus && visible.empty())
    return "";
  std::string chosen;
  for (int index = first; index < first + count; ++index)
    chosen += (chosen.empty() ? "" : ",") +
              (visible.empty() ? std::to_string(index) : visible[index % visible.size()]);
  return chosen;
}

void seatHost(const Host &host, int &nextRank, const Options &options) {
  // Agents that may use the same cores, or see the same GPUs, divide them.
  std::map<std::vector<Processors>, std::vector<Seat *>> sharers;
  std::map<std::optional<std::string>, int> slotsBefore;
  int localSize = 0;
  bool isCrowded = false;
  for (const Player &player : host) {
    const Offer &offer = *player.offer;
    const int slots = static_cast<int>(offer.slots.size());
    std::vector<Seat> &seats = player.hand->seating.seats;
    seats.reserve(player.ranks);
    for (int index = 0; index < player.ranks; ++index) {
      const Slot &slot = player.slot(index);
      Seat &seat = seats.emplace_back(Seat{nextRank++, localSize++, slot.processors, slot.gpus});
      if (seat.processors.empty())
        sharers[offer.cores].push_back(&seat);
      if (const int each = options.gpusPerRank; each > 0 && !seat.gpus)
        seat.gpus =
            chooseGpus(offer, (slotsBefore[offer.visibleGpus] + index % slots) * each, each);
    }
    slotsBefore[offer.visibleGpus] += slots;
    isCrowded = isCrowded || player.ranks > offer.quota;
  }
  for (const auto &[cores, seats] : sharers) {
    const std::vector<Processors> shares = shareCores(cores, static_cast<int>(seats.size()));
    for (std::size_t index = 0; index < seats.size(); ++index) {
      Processors &share = seats[index]->processors = shares[index];
      if (options.cpusPerRank > 0 && std::ssize(share) > options.cpusPerRank)
        share.resize(options.cpusPerRank);
    }
  }
  std::set<int> used;
  for (const Player &player : host)
    for (const Seat &seat : player.hand->seating.seats)
      used.insert(seat.processors.begin(), seat.processors.end());
  for (const Player &player : host) {
    player.hand->seating.localSize = localSize;
    player.hand->seating.isCrowded = isCrowded || localSize > std::ssize(used);
  }
}

} // namespace

std::vector<Hand> deal(const std::vector<Offer> &offers, const Options &options) {
  std::vector<Hand> hands(offers.size());
  std::vector<Host> hosts = groupByHost(offers, hands);
  countRanks(hosts, options.ranks);
  int nextRank = 0;
  for (const Host &host : hosts)
    seatHost(host, nextRank, options);
  return hands;
}

} // namespace hpcm::launcher
