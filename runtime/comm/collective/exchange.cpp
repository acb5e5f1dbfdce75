#include "comm/collective/collective.h"

#include <list>

namespace hpcm::comm {

Parcels toEach(const Blocks &blocks) {
  Parcels parcels;
  for (const Buffer &block : blocks)
    parcels.push_back({static_cast<int>(parcels.size()), block});
  return parcels;
}

Task exchange(Team team, Parcels outgoing, Parcels incoming) {
  std::list<Receive> receives;
  std::list<Send> sends;
  for (Parcel &parcel : incoming)
    receives.emplace_back(std::move(parcel.data), team.with(parcel.peer));
  for (const Parcel &parcel : outgoing)
    sends.emplace_back(parcel.data, team.with(parcel.peer));
  for (Receive &receive : receives)
    co_await receive;
  for (Send &send : sends)
    co_await send;
}

} // namespace hpcm::comm
