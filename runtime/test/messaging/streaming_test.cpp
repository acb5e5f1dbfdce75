// Long messages, which travel in pieces.
#include "world.h"

#include <algorithm>
#include <random>
#include <thread>

namespace {

using Chars = std::vector<unsigned char>;

/// Some elements of a type of bytes, with the places that they select kept as a plain list.
struct Layout {
  HPCM_Datatype type = HPCM_DATATYPE_NULL;
  int count = 0;
  Ints places;
};

/// At least `size` bytes, in blocks whose lengths divide no piece evenly.
Layout randomLayout(std::mt19937 &random, int size) {
  const auto upTo = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const int longest = 1 << upTo(15);
  std::vector<HPCM_Datatype> members;
  std::vector<HPCM_Aint> starts;
  Ints element;
  int extent = 0;
  for (int member = upTo(4); member > 0; --member) {
    const int blocks = upTo(random() % 2 ? 1 : 1 + 20000 / longest);
    const int length = upTo(longest);
    const int stride = length + upTo(5) - 1;
    members.push_back(ask(HPCM_Type_vector, blocks, length, stride, HPCM_BYTE));
    starts.push_back(extent);
    for (int byte = 0; byte < blocks * length; ++byte)
      element.push_back(extent + byte / length * stride + byte % length);
    extent += blocks * stride;
  }
  const Ints ones(members.size(), 1);
  members.push_back(ask(HPCM_Type_create_struct, static_cast<int>(ones.size()), ones.data(),
                        starts.data(), members.data()));
  Layout layout{ask(HPCM_Type_create_resized, members.back(), 0, extent), 0, {}};
  HPCM_Type_commit(&layout.type);
  for (HPCM_Datatype &member : members)
    HPCM_Type_free(&member);
  for (; std::ssize(layout.places) < size; ++layout.count)
    for (const int place : element)
      layout.places.push_back(layout.count * extent + place);
  return layout;
}

unsigned char byteOf(int sender, int index) { return 1 + (index + sender) % 251; }

TEST(Streaming, JoinsAnyTwoLayoutsAndLeavesTheGapsAlone) {
  const ReturnErrors returning;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every rank must draw the same types.
  std::mt19937 random(ranks);
  for (int trial = 0; trial < 12; ++trial) {
    Layout from = randomLayout(random, trial % 2 ? 150'000 : 12'000);
    const int size = static_cast<int>(from.places.size());
    Layout to = randomLayout(random, trial % 3 ? size : size / 2);
    Chars out(from.places.back() + 1);
    for (int index = 0; index < size; ++index)
      out[from.places[index]] = byteOf(me, index);
    Chars in(to.places.back() + 64);
    Chars expected = in;
    for (int index = 0; index < std::min<int>(size, to.places.size()); ++index)
      expected[to.places[index]] = byteOf(left, index);

    const int code = HPCM_Sendrecv(out.data(), from.count, from.type, right, 0, in.data(), to.count,
                                   to.type, left, 0, world, HPCM_STATUS_IGNORE);
    EXPECT_EQ(code, std::ssize(to.places) < size ? HPCM_ERR_TRUNCATE : HPCM_SUCCESS);
    ASSERT_TRUE(in == expected) << "trial " << trial;
    HPCM_Type_free(&from.type);
    HPCM_Type_free(&to.type);
  }
}

TEST(Streaming, SurvivesASenderThatComesAndGoes) {
  const int count = 1'000'003;
  const Ints out = sequence(count, me);
  for (int sender = 0; sender < std::min(ranks, 2); ++sender) {
    const int receiver = (sender + 1) % ranks;
    Ints in(count);
    HPCM_Request send = HPCM_REQUEST_NULL;
    if (me == sender)
      HPCM_Isend(out.data(), count, HPCM_INT, receiver, 0, world, &send);
    if (me == receiver) {
      HPCM_Recv(in.data(), count, HPCM_INT, sender, 0, world, HPCM_STATUS_IGNORE);
      EXPECT_TRUE(in == sequence(count, sender));
    }
    for (int done = 0; !done; HPCM_Test(&send, &done, HPCM_STATUS_IGNORE))
      std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

TEST(Streaming, KeepsShortAndLongMessagesInOrder) {
  // Over TCP these take three different ways.
  const Ints counts{1, 508, 509, 300'000, 0, 16'384, 16'385, 2, 3, 70'000, 1};
  std::vector<Ints> out;
  out.reserve(counts.size());
  std::vector<HPCM_Request> sends;
  for (const int count : counts) {
    const Ints &data = out.emplace_back(sequence(count, me + count));
    sends.push_back(ask(HPCM_Isend, data.data(), count, HPCM_INT, right, 0, world));
  }
  HPCM_Barrier(world);
  for (const int count : counts) {
    Ints in(300'000);
    HPCM_Status status;
    HPCM_Recv(in.data(), 300'000, HPCM_INT, left, 0, world, &status);
    in.resize(ask(HPCM_Get_count, &status, HPCM_INT));
    EXPECT_TRUE(in == sequence(count, left + count)) << count;
  }
  HPCM_Waitall(static_cast<int>(sends.size()), sends.data(), HPCM_STATUSES_IGNORE);
}

TEST(Cancelling, TakesBackASendThatNothingHasMatched) {
  for (const int count : {0, 1, 100'000}) {
    Ints data = sequence(count, me);
    HPCM_Request request = ask(HPCM_Issend, data.data(), count, HPCM_INT, right, 1, world);
    HPCM_Cancel(&request);
    HPCM_Status status;
    HPCM_Wait(&request, &status);
    EXPECT_TRUE(ask(HPCM_Test_cancelled, &status));
    HPCM_Barrier(world);

    int value = me;
    HPCM_Sendrecv_replace(&value, 1, HPCM_INT, right, 1, left, 1, world, &status);
    EXPECT_EQ(value, left);
    EXPECT_EQ(ask(HPCM_Get_count, &status, HPCM_INT), 1);
  }
}

TEST(Cancelling, IsTooLateOnceTheReceiveIsPosted) {
  const Ints out = sequence(100'000, me);
  Ints in(out.size());
  HPCM_Request receive = ask(HPCM_Irecv, in.data(), 100'000, HPCM_INT, left, 1, world);
  HPCM_Barrier(world);
  HPCM_Request send = ask(HPCM_Issend, out.data(), 100'000, HPCM_INT, right, 1, world);
  HPCM_Cancel(&send);
  HPCM_Status status;
  HPCM_Wait(&send, &status);
  EXPECT_FALSE(ask(HPCM_Test_cancelled, &status));
  HPCM_Wait(&receive, HPCM_STATUS_IGNORE);
  EXPECT_TRUE(in == sequence(100'000, left));
}

} // namespace
