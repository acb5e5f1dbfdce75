// The protocol of long messages over TCP, on a mock network that delays and reorders at will.
#include "transport/streams.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>

namespace {

using namespace hpcm::transport;
using Bytes = std::vector<std::byte>;

constexpr std::size_t mebibyte = 1 << 20;

struct Count final : Completion {
  void transferred() noexcept override { ++times; }
  int times = 0;
};

/// Stands for data with gaps, and checks the pieces.
struct Gapped final : Scattered {
  explicit Gapped(Bytes &bytes) : bytes(bytes) {}
  void pack(std::size_t offset, void *to, std::size_t size) noexcept override {
    std::memcpy(to, bytes.data() + offset, size);
  }
  void unpack(std::size_t offset, const void *from, std::size_t size) noexcept override {
    EXPECT_EQ(offset % 128, 0U);
    std::memcpy(bytes.data() + offset, from, size);
    unpacked += size;
  }
  std::size_t size() const noexcept override { return bytes.size(); }

  Bytes &bytes;
  std::size_t unpacked = 0;
};

struct Message {
  explicit Message(std::size_t size, unsigned seed = 0) : out(size), in(size) {
    for (std::size_t index = 0; index < size; index += 61)
      out[index] = std::byte(1 + (index + seed) % 251);
  }

  Bytes out;
  Bytes in;
  Gapped gappedOut{out};
  Gapped gappedIn{in};
  Count sent;
  Count fetched;
  Offer *offer = nullptr;
  bool isAnswered = false;
  bool isDeclined = false;
  /// Data that has left for the receiver.
  std::size_t carried = 0;
};

/// Rank 0 sends to rank 1. Each step of the network is an event, which the test runs when it likes.
struct Network final : PieceCarrier, Listener {
  explicit Network(int ranks = 2) : sender(ranks, *this, *this), receiver(ranks, *this, *this) {}

  void sendPiece(int peer, const PieceHeader &header, const Data &data,
                 Completion &completion) override {
    const auto leave = [this, peer, &header, data, &completion] {
      Bytes bytes(data.size);
      data.pack(0, bytes.data(), bytes.size());
      if (peer == 1)
        messages[header.header.tag].carried += bytes.size();
      events.emplace_back([this, peer, header, bytes = std::move(bytes)] {
        (peer == 1 ? receiver : sender).arrived(header, bytes.data(), bytes.size());
      });
      completion.transferred();
    };
    if (isFull())
      events.emplace_back(leave);
    else
      leave();
  }

  void arrived(const Header &header, const Payload &payload) noexcept override {
    Message &message = messages[header.tag];
    EXPECT_EQ(std::exchange(message.offer, payload.offer), nullptr);
    EXPECT_EQ(payload.size, message.out.size());
    EXPECT_TRUE(receiver.owns(payload.offer));
    if (onOffer)
      onOffer(message);
    else
      fetch(message);
  }

  Message &send(std::size_t size, bool withGaps = false) {
    const auto tag = static_cast<int>(messages.size());
    Message &message = messages.emplace_back(size, tag);
    const Data data = withGaps ? Data(message.gappedOut) : Data(message.out.data(), size);
    sender.offer(1, {0, tag, 0, Kind::Long, 0}, data, message.sent);
    return message;
  }

  void fetch(Message &message, bool withGaps = false) {
    message.isAnswered = true;
    const Data data =
        withGaps ? Data(message.gappedIn) : Data(message.in.data(), message.in.size());
    receiver.fetch(message.offer, data, message.fetched);
  }

  void run(std::size_t index) {
    const std::function<void()> event = std::move(events[index]);
    events.erase(events.begin() + static_cast<std::ptrdiff_t>(index));
    event();
  }

  /// Lets all that is now under way arrive.
  void makeOneTrip() {
    for (std::size_t count = events.size(); count > 0; --count)
      run(0);
    while (sender.progress())
      ;
  }

  Streams sender;
  Streams receiver;
  std::deque<Message> messages;
  std::deque<std::function<void()>> events;
  std::function<bool()> isFull = [] { return false; };
  std::function<void(Message &)> onOffer;
};

TEST(Streams, DeliverAMebibyteInOneTripAndMoreInThree) {
  for (const auto [size, trips] : {std::pair{mebibyte, 1}, std::pair{mebibyte + 1, 3}}) {
    Network network;
    const Message &message = network.send(size);
    for (int trip = 0; trip < trips; ++trip) {
      EXPECT_EQ(message.fetched.times, 0);
      network.makeOneTrip();
    }
    EXPECT_EQ(message.fetched.times, 1);
    EXPECT_TRUE(message.in == message.out);
  }
}

TEST(Streams, EndAFetchOnlyOnceItsAnswerHasLeft) {
  Network network;
  const Message &message = network.send(100);
  network.isFull = [] { return true; };
  network.makeOneTrip();
  EXPECT_EQ(message.fetched.times, 0);
  network.makeOneTrip();
  EXPECT_EQ(message.fetched.times, 1);
}

TEST(Streams, SendAcceptedMessagesOneAfterTheOther) {
  Network network;
  const Message &first = network.send(4 * mebibyte);
  const Message &second = network.send(4 * mebibyte);
  network.makeOneTrip();
  while (!network.events.empty())
    network.run(0);
  while (network.sender.progress())
    EXPECT_TRUE(second.carried == 0 || first.carried == first.out.size());
  EXPECT_EQ(second.sent.times, 1);
}

void runAtRandom(unsigned seed) {
  std::mt19937 random(seed);
  const auto oneIn = [&](unsigned count) { return random() % count == 0; };
  const int ranks = oneIn(2) ? 2 : 100;
  Network network(ranks);
  const auto answer = [&](Message &message) {
    message.isDeclined = message.isAnswered = oneIn(5);
    if (message.isDeclined)
      network.receiver.decline(message.offer);
    else
      network.fetch(message, oneIn(2));
  };
  network.isFull = [&] { return oneIn(3); };
  network.onOffer = [&](Message &message) {
    if (oneIn(2))
      answer(message);
  };

  constexpr std::size_t count = 12;
  const auto isOpen = [](const Message &message) { return !message.isAnswered; };
  while (network.messages.size() < count || !network.events.empty() || network.sender.hasWork() ||
         std::ranges::any_of(network.messages, isOpen)) {
    if (network.messages.size() < count && oneIn(4))
      network.send(oneIn(6) ? 0 : random() % (std::size_t(1) << (8 + random() % 14)), oneIn(2));
    if (!network.events.empty())
      network.run(random() % network.events.size());
    if (oneIn(2))
      network.sender.progress();
    std::size_t held = 0;
    for (Message &message : network.messages) {
      if (message.offer && !message.isAnswered && oneIn(20))
        answer(message);
      ASSERT_TRUE(message.isAnswered || message.sent.times == 0);
      ASSERT_TRUE(message.fetched.times == 0 || message.carried == message.out.size());
      held += message.isAnswered ? 0 : message.carried;
    }
    ASSERT_LE(held, ranks == 2 ? mebibyte : mebibyte / 4);
  }
  for (const Message &message : network.messages) {
    EXPECT_EQ(message.sent.times, 1);
    EXPECT_EQ(message.fetched.times, message.isDeclined ? 0 : 1);
    EXPECT_TRUE(message.in == (message.isDeclined ? Bytes(message.in.size()) : message.out));
    EXPECT_TRUE(message.gappedIn.unpacked == 0 || message.gappedIn.unpacked == message.in.size());
  }
}

TEST(Streams, DeliverEachMessageOnceInAnyOrderOfEvents) {
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    runAtRandom(seed);
  }
}

} // namespace
