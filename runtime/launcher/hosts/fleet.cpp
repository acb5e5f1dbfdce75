#include "launcher/hosts/fleet.h"

#include "profile/record.h"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace hpcm::launcher {
namespace {

using namespace std::chrono_literals;
using bootstrap::Seconds;
using Clock = std::chrono::steady_clock;
using Type = Message::Type;

} // namespace

// A frozen host is found just before its ranks would be, and after an agent that is cut off has
// killed them.
Fleet::Fleet(Engine &engine, Seconds freezeTimeout)
    : door(engine.meeting()), interval(bootstrap::heartbeatInterval(freezeTimeout)), engine(engine),
      timeout(freezeTimeout - 2 * interval) {
  if (freezeTimeout < 1000h)
    door.survey.freezeMilliseconds = std::llround(freezeTimeout / 1ms);
}

void Fleet::watch(std::vector<pollfd> &watches) {
  watches.push_back({engine.descriptor(), POLLIN, 0});
  for (const Agent &agent : agents)
    watches.push_back(agent.link.watch());
  door.watch(watches);
}

void Fleet::serve(std::span<const pollfd> polled, Listener *listener) {
  const Clock::time_point now = Clock::now();
  // A longer gap means that we were stopped or busy, and could hear nothing.
  const Seconds elapsed = std::min<Seconds>(now - std::exchange(lastPass, now), 2 * interval);
  std::size_t index = 1;
  for (Agent &agent : agents) {
    agent.silence += elapsed;
    agent.sinceHeartbeat += elapsed;
    if (polled[index++].revents)
      receive(agent, listener);
    if (agent.silence >= timeout && agent.loss.empty()) {
      std::ostringstream cause;
      cause << "its agent has not responded for " << timeout.count() << " s";
      lose(agent, cause.str(), listener);
    }
  }
  for (Door::Guest &guest : door.serve(polled.subspan(index)))
    admit(std::move(guest), listener);
  if (polled[0].revents)
    engine.serve();
}

void Fleet::receive(Agent &agent, Listener *listener) {
  if (agent.link.transfer()) {
    agent.silence = {};
    if (listener && agent.sinceHeartbeat > 2 * interval)
      listener->lags(agent);
  }
  try {
    while (const auto message = agent.link.next()) {
      agent.isLeaving = agent.isLeaving || message->type == Type::Leaving;
      if (message->type == Type::Heartbeat) {
        agent.sinceHeartbeat = {};
        // The one that has been quickest tells the most.
        agent.clockOffset =
            std::min(agent.clockOffset, profile::now() - unpack<std::int64_t>(message->body));
      } else if (listener) {
        listener->heard(agent, *message);
      }
    }
  } catch (const LaunchError &) {
    throw;
  } catch (const std::runtime_error &error) {
    lose(agent, std::string("its agent has failed: ") + error.what(), listener);
  }
  if (agent.link.hasEnded())
    lose(agent, "the connection to its agent has closed", listener);
}

void Fleet::admit(Door::Guest guest, Listener *listener) {
  for (Agent &earlier : agents) {
    if (earlier.offer.name != guest.offer.name)
      continue;
    earlier.isReplaced = true;
    earlier.link.send({Type::Rejection, 0, "another has joined under its name"});
    lose(earlier, "another agent has taken the place of its own", listener);
  }
  Agent &agent = agents.emplace_back(Agent{std::move(guest.link), std::move(guest.offer)});
  agent.clockOffset = profile::now() - agent.offer.clock;
  receive(agent, listener);
}

void Fleet::lose(Agent &agent, const std::string &cause, Listener *listener) {
  if (!agent.loss.empty())
    return;
  agent.loss = cause;
  agent.link.close();
  if (listener)
    listener->lost(agent);
}

void Fleet::reject(Agent &agent, const std::string &reason) {
  agent.link.send({Type::Rejection, 0, reason});
  lose(agent, reason, nullptr);
}

bool Fleet::hasCrampedAgent() const {
  const std::string cramped = engine.crampedAgent();
  return !cramped.empty() &&
         std::ranges::any_of(agents, [&](const Agent &each) { return each.offer.name == cramped; });
}

void Fleet::sweep() {
  const std::string cramped = engine.crampedAgent();
  std::vector<std::string> gone;
  agents.remove_if([&](Agent &agent) {
    if (agent.isUsable() && (cramped.empty() || agent.offer.name != cramped))
      return false;
    agent.link.send({Type::Dismissal});
    if (!agent.isReplaced)
      gone.push_back(agent.offer.name);
    return true;
  });
  for (const std::string &name : gone)
    engine.replace(name);
}

void Fleet::dismiss(bool isToBeResumed) {
  door.close();
  for (Agent &agent : agents)
    agent.link.send({Type::Dismissal, isToBeResumed});
  for (const auto deadline = Clock::now() + 2s; Clock::now() < deadline;) {
    agents.remove_if([](const Agent &each) { return !each.loss.empty() || each.link.hasEnded(); });
    if (agents.empty())
      break;
    std::vector<pollfd> watches;
    for (const Agent &agent : agents)
      watches.push_back(agent.link.watch());
    poll(watches.data(), watches.size(), 100);
    for (Agent &agent : agents)
      agent.link.transfer();
  }
  agents.clear();
}

} // namespace hpcm::launcher
