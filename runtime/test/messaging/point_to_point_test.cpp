#include "world.h"

#include <random>
#include <thread>

namespace {

/// Either side of the limits of a ring's slot, a UCX segment and the eager protocol.
const Ints lengths{0, 1, 10, 11, 256, 257, 2100, 4096, 4097, 16384, 16385, 100000};

TEST(PointToPoint, CarriesEveryLengthInEveryMode) {
  std::vector<char> space(1 << 20);
  HPCM_Buffer_attach(space.data(), static_cast<int>(space.size()));
  const auto blocking = {HPCM_Send, HPCM_Ssend, HPCM_Bsend, HPCM_Rsend};
  const auto immediate = {HPCM_Isend, HPCM_Issend, HPCM_Ibsend, HPCM_Irsend};
  for (const int length : lengths) {
    const Ints out = sequence(length, me);
    for (int mode = 0; mode < 8; ++mode) {
      Ints in(length + 1, -1);
      HPCM_Request requests[2] = {HPCM_REQUEST_NULL, HPCM_REQUEST_NULL};
      HPCM_Irecv(in.data(), length + 1, HPCM_INT, left, mode, world, &requests[0]);
      if (mode % 4 == 3)
        HPCM_Barrier(world);
      if (mode < 4)
        blocking.begin()[mode](out.data(), length, HPCM_INT, right, mode, world);
      else
        immediate.begin()[mode - 4](out.data(), length, HPCM_INT, right, mode, world, &requests[1]);
      HPCM_Status statuses[2];
      HPCM_Waitall(2, requests, statuses);
      Ints expected = sequence(length, left);
      expected.push_back(-1);
      ASSERT_EQ(in, expected);
      EXPECT_EQ((Ints{statuses[0].HPCM_SOURCE, statuses[0].HPCM_TAG, requests[0], requests[1]}),
                (Ints{left, mode, HPCM_REQUEST_NULL, HPCM_REQUEST_NULL}));
      EXPECT_EQ(ask(HPCM_Get_count, &statuses[0], HPCM_INT), length);
    }
  }
  void *address = nullptr;
  EXPECT_EQ(ask(HPCM_Buffer_detach, static_cast<void *>(&address)), 1 << 20);
  EXPECT_EQ(address, space.data());
}

TEST(PointToPoint, KeepsTheOrderOfABurstOfMixedLengths) {
  std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed): every rank needs the same.
  std::vector<Ints> messages;
  std::vector<HPCM_Request> requests(600);
  for (int index = 0; index < std::ssize(requests); ++index) {
    const int length = random() % 8 ? 1 : 1 + lengths[random() % (lengths.size() - 1)];
    const Ints &message = messages.emplace_back(sequence(length, index));
    HPCM_Isend(message.data(), length, HPCM_INT, right, index % 5, world, &requests[index]);
  }
  for (const Ints &message : messages) {
    Ints in(message.size());
    HPCM_Recv(in.data(), static_cast<int>(in.size()), HPCM_INT, HPCM_ANY_SOURCE, HPCM_ANY_TAG,
              world, HPCM_STATUS_IGNORE);
    ASSERT_EQ(in, message);
  }
  HPCM_Waitall(static_cast<int>(requests.size()), requests.data(), HPCM_STATUSES_IGNORE);
}

TEST(PointToPoint, ManyLongMessagesAreReceivedInAnyOrder) {
  // More than a ring has joint copies; one has several chunks and an odd end.
  std::vector<Ints> messages;
  std::vector<HPCM_Request> requests(12);
  for (int tag = 0; tag < 12; ++tag) {
    const int length = tag == 1 ? 400001 : 65536 + tag;
    const Ints &message = messages.emplace_back(sequence(length, tag));
    HPCM_Isend(message.data(), length, HPCM_INT, right, tag, world, &requests[tag]);
  }
  for (int tag = 11; tag >= 0; --tag) {
    Ints in(messages[tag].size());
    HPCM_Recv(in.data(), static_cast<int>(in.size()), HPCM_INT, left, tag, world,
              HPCM_STATUS_IGNORE);
    ASSERT_TRUE(in == messages[tag]);
  }
  HPCM_Waitall(12, requests.data(), HPCM_STATUSES_IGNORE);
}

TEST(PointToPoint, SelectsByTagSourceAndCommunicator) {
  HPCM_Comm other = ask(HPCM_Comm_dup, world);
  const Ints out{10 + me, 20 + me, 30 + me};
  HPCM_Request requests[3];
  HPCM_Isend(&out[0], 1, HPCM_INT, 0, 2, other, &requests[0]);
  HPCM_Isend(&out[1], 1, HPCM_INT, 0, 1, world, &requests[1]);
  HPCM_Isend(&out[2], 1, HPCM_INT, 0, 2, world, &requests[2]);
  for (int source = ranks - 1; me == 0 && source >= 0; --source) {
    Ints in(3);
    HPCM_Recv(&in[2], 1, HPCM_INT, source, 2, world, HPCM_STATUS_IGNORE);
    HPCM_Recv(&in[1], 1, HPCM_INT, source, HPCM_ANY_TAG, world, HPCM_STATUS_IGNORE);
    HPCM_Recv(&in[0], 1, HPCM_INT, source, 2, other, HPCM_STATUS_IGNORE);
    EXPECT_EQ(in, (Ints{10 + source, 20 + source, 30 + source}));
  }
  HPCM_Waitall(3, requests, HPCM_STATUSES_IGNORE);
  HPCM_Comm_free(&other);
}

TEST(PointToPoint, SynchronousSendWaitsForItsReceive) {
  HPCM_Request request = ask(HPCM_Issend, nullptr, 0, HPCM_INT, right, 0, world);
  HPCM_Probe(left, 0, world, HPCM_STATUS_IGNORE);
  HPCM_Barrier(world);
  int done = 1;
  HPCM_Test(&request, &done, HPCM_STATUS_IGNORE);
  EXPECT_FALSE(done);
  HPCM_Barrier(world);
  HPCM_Recv(nullptr, 0, HPCM_INT, left, 0, world, HPCM_STATUS_IGNORE);
  while (!done)
    HPCM_Test(&request, &done, HPCM_STATUS_IGNORE);
}

TEST(PointToPoint, ExchangesAndReplaces) {
  for (const int length : lengths) {
    Ints data = sequence(length, me);
    HPCM_Sendrecv_replace(data.data(), length, HPCM_INT, right, 0, left, 0, world,
                          HPCM_STATUS_IGNORE);
    ASSERT_EQ(data, sequence(length, left));
    Ints back(length);
    HPCM_Sendrecv(data.data(), length, HPCM_INT, left, 1, back.data(), length, HPCM_INT, right, 1,
                  world, HPCM_STATUS_IGNORE);
    ASSERT_EQ(back, sequence(length, me));
  }
}

TEST(PointToPoint, NobodySendsAndReceivesNothing) {
  int value = 5;
  HPCM_Status status;
  HPCM_Sendrecv(nullptr, 1, HPCM_INT, HPCM_PROC_NULL, 0, &value, 1, HPCM_INT, HPCM_PROC_NULL, 0,
                world, &status);
  EXPECT_EQ(
      (Ints{value, status.HPCM_SOURCE, status.HPCM_TAG, ask(HPCM_Get_count, &status, HPCM_INT)}),
      (Ints{5, HPCM_PROC_NULL, HPCM_ANY_TAG, 0}));
  HPCM_Message message = HPCM_MESSAGE_NULL;
  HPCM_Mprobe(HPCM_PROC_NULL, 0, world, &message, &status);
  EXPECT_EQ(message, HPCM_MESSAGE_NO_PROC);
  HPCM_Mrecv(&value, 1, HPCM_INT, &message, &status);
  EXPECT_EQ((Ints{value, status.HPCM_SOURCE, message}),
            (Ints{5, HPCM_PROC_NULL, HPCM_MESSAGE_NULL}));
}

TEST(Probe, SeesAMessageAndAMatchedProbeTakesIt) {
  const Ints out = sequence(50000, me);
  HPCM_Request requests[3];
  HPCM_Isend(out.data(), 50000, HPCM_INT, right, 3, world, &requests[0]);
  HPCM_Isend(out.data(), 7, HPCM_INT, right, 4, world, &requests[1]);
  HPCM_Status status;
  HPCM_Probe(HPCM_ANY_SOURCE, HPCM_ANY_TAG, world, &status);
  EXPECT_EQ((Ints{status.HPCM_SOURCE, status.HPCM_TAG, ask(HPCM_Get_count, &status, HPCM_INT)}),
            (Ints{left, 3, 50000}));
  HPCM_Message first = HPCM_MESSAGE_NULL;
  HPCM_Message second = HPCM_MESSAGE_NULL;
  HPCM_Mprobe(left, HPCM_ANY_TAG, world, &first, &status);
  int found = 1;
  HPCM_Iprobe(left, 3, world, &found, &status);
  EXPECT_FALSE(found);
  while (!found)
    HPCM_Improbe(left, HPCM_ANY_TAG, world, &found, &second, &status);
  Ints big(50000);
  Ints small(7);
  HPCM_Imrecv(small.data(), 7, HPCM_INT, &second, &requests[2]);
  HPCM_Mrecv(big.data(), 50000, HPCM_INT, &first, &status);
  HPCM_Waitall(3, requests, HPCM_STATUSES_IGNORE);
  EXPECT_EQ(big, sequence(50000, left));
  EXPECT_EQ(small, sequence(7, left));
}

TEST(Requests, EveryWaitAndTestFindsExactlyTheCompleted) {
  for (int form = 0; form < 4; ++form) {
    Ints in(3, -1);
    HPCM_Request requests[3] = {HPCM_REQUEST_NULL};
    HPCM_Irecv(&in[1], 1, HPCM_INT, left, 1, world, &requests[1]);
    HPCM_Irecv(&in[2], 1, HPCM_INT, left, 2, world, &requests[2]);
    // Returns the index of the one request that completes.
    const auto next = [&] {
      int indices[3] = {HPCM_UNDEFINED};
      HPCM_Status statuses[3];
      for (int found = 0; found == 0;) {
        if (form == 0)
          found = 1 + HPCM_Waitany(3, requests, indices, statuses);
        else if (form == 1)
          HPCM_Testany(3, requests, indices, &found, statuses);
        else
          (form == 2 ? HPCM_Waitsome : HPCM_Testsome)(3, requests, &found, indices, statuses);
      }
      EXPECT_TRUE(indices[0] == HPCM_UNDEFINED || statuses[0].HPCM_TAG == indices[0]);
      return indices[0];
    };
    for (const int tag : {2, 1}) {
      int all = 1;
      HPCM_Testall(3, requests, &all, HPCM_STATUSES_IGNORE);
      EXPECT_FALSE(all);
      HPCM_Barrier(world);
      HPCM_Send(&me, 1, HPCM_INT, right, tag, world);
      EXPECT_EQ(next(), tag);
    }
    EXPECT_EQ(next(), HPCM_UNDEFINED);
    EXPECT_EQ(in, (Ints{-1, left, left}));
  }
}

TEST(Requests, PersistentOnesRestart) {
  std::vector<char> space(1000);
  HPCM_Buffer_attach(space.data(), 1000);
  for (const auto prepare : {HPCM_Send_init, HPCM_Ssend_init, HPCM_Bsend_init, HPCM_Rsend_init}) {
    int out = 0;
    int in = 0;
    HPCM_Request requests[2];
    HPCM_Recv_init(&in, 1, HPCM_INT, left, 0, world, &requests[0]);
    prepare(&out, 1, HPCM_INT, right, 0, world, &requests[1]);
    HPCM_Waitall(2, requests, HPCM_STATUSES_IGNORE);
    for (int round = 0; round < 3; ++round) {
      out = 100 * round + me;
      HPCM_Start(&requests[0]);
      HPCM_Barrier(world);
      HPCM_Startall(1, &requests[1]);
      HPCM_Waitall(2, requests, HPCM_STATUSES_IGNORE);
      EXPECT_EQ(in, 100 * round + left);
    }
    HPCM_Request_free(&requests[0]);
    HPCM_Request_free(&requests[1]);
  }
  void *address = nullptr;
  ask(HPCM_Buffer_detach, static_cast<void *>(&address));
}

TEST(Requests, AFreedSendArrivesAndACancelledReceiveTakesNothing) {
  Ints in(100000);
  HPCM_Request request = ask(HPCM_Irecv, in.data(), 1, HPCM_INT, left, 0, world);
  HPCM_Cancel(&request);
  int done = 0;
  HPCM_Status status;
  HPCM_Request_get_status(request, &done, &status);
  EXPECT_TRUE(done);
  HPCM_Wait(&request, &status);
  EXPECT_TRUE(ask(HPCM_Test_cancelled, &status));
  status.HPCM_ERROR = -1;
  HPCM_Request_get_status(request, &done, &status);
  EXPECT_EQ((Ints{status.HPCM_ERROR, status.HPCM_TAG}), (Ints{HPCM_SUCCESS, HPCM_ANY_TAG}));
  HPCM_Barrier(world);

  const Ints out = sequence(100000, me);
  HPCM_Isend(out.data(), 100000, HPCM_INT, right, 0, world, &request);
  HPCM_Request_free(&request);
  HPCM_Recv(in.data(), 100000, HPCM_INT, left, 0, world, &status);
  EXPECT_FALSE(ask(HPCM_Test_cancelled, &status));
  EXPECT_EQ(in, sequence(100000, left));
  HPCM_Barrier(world);
}

TEST(Threads, CommunicateAtOnce) {
  if (ask(HPCM_Query_thread) != HPCM_THREAD_MULTIPLE)
    GTEST_SKIP();
  EXPECT_TRUE(ask(HPCM_Is_thread_main));
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int tag = 0; tag < 3; ++tag)
    threads.emplace_back([tag, comm = ask(HPCM_Comm_dup, world)]() mutable {
      EXPECT_FALSE(ask(HPCM_Is_thread_main));
      for (int round = 0; round < 10; ++round) {
        int value = me + tag * round;
        HPCM_Sendrecv_replace(&value, 1, HPCM_INT, right, tag, left, tag, world,
                              HPCM_STATUS_IGNORE);
        EXPECT_EQ(value, left + tag * round);
        HPCM_Allreduce(HPCM_IN_PLACE, &value, 1, HPCM_INT, HPCM_MAX, comm);
        EXPECT_EQ(value, ranks - 1 + tag * round);
      }
      HPCM_Comm_free(&comm);
    });
}

} // namespace
