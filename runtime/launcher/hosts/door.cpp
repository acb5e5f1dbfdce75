#include "launcher/hosts/door.h"

#include "launcher/link/proof.h"
#include "launcher/link/sockets.h"

#include <algorithm>
#include <sys/stat.h>

namespace hpcm::launcher {
namespace {

using namespace std::chrono_literals;
using Type = Message::Type;

/// Strangers can take no more than these. An agent that is turned away tries again.
constexpr std::size_t mostCallers = 256;
constexpr auto timeToProve = 10s;

} // namespace

Door::Token::Token(const std::string &folder)
    : path(folder + "/.hpcm-probe-" + drawSecret().substr(0, 16)),
      isMade(mkdir(path.c_str(), 0700) == 0) {
  if (!isMade)
    path = folder;
}

Door::Token::~Token() {
  if (isMade)
    rmdir(path.c_str());
}

Door::Door(Meeting wanted) : meeting(std::move(wanted)) {
  if (meeting.secret.empty())
    meeting.secret = drawSecret();
  if (meeting.secret.size() < shortestSecret)
    throw LaunchError("the job's secret needs at least " + std::to_string(shortestSecret) +
                      " characters");
  Endpoint endpoint{meeting.address, meeting.port};
  listener = listenAt(endpoint);
  meeting.port = endpoint.port;
}

void Door::close() {
  listener.close();
  callers.clear();
}

void Door::watch(std::vector<pollfd> &watches) const {
  watches.push_back({listener.get(), POLLIN, 0});
  for (const Caller &caller : callers)
    watches.push_back(caller.link.watch());
}

std::vector<Door::Guest> Door::serve(std::span<const pollfd> polled) {
  std::vector<Guest> guests;
  const auto isStranger = [](const Caller &caller) { return caller.expected != Type::Offer; };
  std::size_t index = 1;
  callers.remove_if([&](Caller &caller) {
    if (!polled[index++].revents)
      return isStranger(caller) && std::chrono::steady_clock::now() > caller.since + timeToProve;
    caller.link.transfer();
    try {
      for (std::optional<Message> message; !caller.offer && (message = caller.link.next());)
        hear(caller, *message);
    } catch (const std::runtime_error &reason) {
      caller.link.send({Type::Rejection, 0, reason.what()});
      return true;
    }
    if (!caller.offer)
      return caller.link.hasEnded();
    guests.push_back({std::move(caller.link), std::move(*caller.offer)});
    return true;
  });
  for (std::size_t count = 0; polled[0].revents && count < mostCallers / 4; ++count) {
    Descriptor socket = acceptFrom(listener);
    if (!socket)
      break;
    callers.push_back({Connection(std::move(socket))});
    if (callers.size() > mostCallers)
      callers.erase(std::ranges::find_if(callers, isStranger));
  }
  return guests;
}

void Door::hear(Caller &caller, const Message &message) const {
  if (message.type != caller.expected)
    throw std::runtime_error("it spoke out of turn");
  if (message.type == Type::Hello) {
    if (!message.body.starts_with(greeting))
      throw std::runtime_error("it is of another version of hpcm-run");
    const std::string nonce = drawSecret();
    caller.nonces = message.body + nonce;
    caller.link.send({Type::Challenge, 0, nonce});
    caller.expected = Type::Proof;
  } else if (message.type == Type::Proof) {
    if (!areSame(message.body, proofOf(Prover::Agent, meeting.secret, caller.nonces)))
      throw std::runtime_error("it does not have the job's secret");
    caller.link.trust();
    caller.link.send({Type::Proof, 0, proofOf(Prover::Coordinator, meeting.secret, caller.nonces)});
    Survey own = survey;
    for (std::string &token : own.tokens)
      token = caller.tokens.emplace_back(token).path;
    caller.link.send({Type::Survey, 0, pack(own)});
    caller.expected = Type::Offer;
  } else {
    caller.offer = unpack<Offer>(message.body);
    if (caller.offer->slots.empty())
      throw std::runtime_error("it has room for no rank");
  }
}

} // namespace hpcm::launcher
