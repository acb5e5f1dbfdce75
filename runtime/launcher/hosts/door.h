// Lets in the agents that know the job's secret, and asks each what it has.
#pragma once

#include "launcher/engine.h"
#include "launcher/link/connection.h"

#include <list>
#include <span>

namespace hpcm::launcher {

class Door {
public:
  struct Guest {
    Connection link;
    Offer offer;
  };

  /// Listens, and fills in what the meeting leaves open. Throws LaunchError.
  explicit Door(Meeting wanted);

  void watch(std::vector<pollfd> &watches) const;
  /// Takes those, after poll(). Returns the agents that have come in.
  std::vector<Guest> serve(std::span<const pollfd> polled);
  void close();

  Meeting meeting;
  /// Its tokens are the folders in which to put one for each agent.
  Survey survey;

private:
  /// A file that only a host with the same file system can see.
  class Token {
  public:
    explicit Token(const std::string &folder);
    Token(const Token &) = delete;
    ~Token();

    /// The folder itself, if nothing can be written there.
    std::string path;

  private:
    bool isMade;
  };
  struct Caller {
    Connection link;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
    Message::Type expected = Message::Type::Hello;
    std::string nonces = {};
    std::list<Token> tokens = {};
    std::optional<Offer> offer = {};
  };

  /// Throws std::runtime_error to turn the caller away.
  void hear(Caller &caller, const Message &message) const;

  Descriptor listener;
  std::list<Caller> callers;
};

} // namespace hpcm::launcher
