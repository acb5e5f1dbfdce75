#include "launcher/placement.h"
#include "shell.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace {

TEST(Job, RunsQuietlyWithAndWithoutALauncher) {
  expectRun(R"("$RUN" -n 3 "$RANK")", 0, "3 finished\n");
  expectRun(R"("$RUN" -n 3 -x HPCM_TRANSPORT=tcp "$RANK")", 0, "3 finished\n");
  expectRun(R"("$RANK")", 0, "1 finished\n");
  expectRun(R"("$RUN" -n 2 sh -c '"$RANK" && "$RANK"')", 0, "2 finished\n2 finished\n");
  expectRun(R"("$RUN" --version)", 0, "hpcm-run [0-9.]+\n");
  expectRun(R"("$RUN" --help)", 0, "Usage: hpcm-run .*");
}

TEST(Job, NamesTheRankAndTheCauseOfAFailure) {
  const std::string start = R"("$RUN" -n 3 "$RANK" )";
  const std::string rank2 = "hpcm-run: rank 2 on [^ ]+ ";
  expectRun(start + "crash", 139, rank2 + "was killed by signal 11 .Segmentation fault.\n");
  expectRun("HPCM_TRANSPORT=tcp " + start + "crash", 139, ".*" + rank2 + "was killed by .*");
  expectRun(start + "abort", 7, rank2 + "called HPCM_Abort at .*rank.c:[0-9]+ with code 7\n");
  expectRun(start + "abort-256", 1, rank2 + ".* with code 256\n");
  expectRun(start + "no-finalize", 1,
            rank2 + "exited with status 0 without calling HPCM_Finalize\n");
  expectRun(start + "no-init", 1, "hpcm-run: rank 1 .* without calling HPCM_Init.*");
  expectRun(start + "too-early", 1, ".*HPCM_Barrier at .*: the call comes before HPCM_Init.*");
  expectRun(start + "late-failure", 5, "3 finished\nhpcm-run: rank 1 .* exited with status 5\n");
  expectRun(R"("$RUN" -n 2 sh -c 'trap "" TERM; [ $HPCM_RANK = 0 ] && exit 3; sleep 50')", 3,
            "hpcm-run: rank 0 .* exited with status 3\n");
}

TEST(Job, RefusesABadStart) {
  expectRun(R"("$RUN" -n 2 ./no-such-program)", 127, ".*cannot run './no-such-program': No such.*");
  expectRun(R"("$RUN" -n 2 /)", 126, ".*cannot run '/'.*");
  expectRun(R"("$RUN" -n 2 --on mesos "$RANK")", 2, ".*unknown engine .mesos.; --on takes local.*");
  expectRun(R"("$RUN" -n 2 -x HPCM_TRANSPORT=pigeon "$RANK")", 1, ".*HPCM_TRANSPORT is 'pigeon'.*");
  expectRun(R"(HPCM_EAGER_LIMIT=-1 "$RANK")", 1, ".*HPCM_EAGER_LIMIT is '-1'.*");
  expectRun(R"(PMI_SIZE=2 "$RANK")", 1, ".*started by another launcher.*");
}

TEST(Job, RankMinusOneIsAnErrorUnlessGivenAMeaning) {
  expectRun(R"("$RANK" minus-one)", 1,
            ".*HPCM_Sendrecv at .*rank.c:[0-9]+: rank -1 means .*HPCM_ERR_RANK.\n");
  expectRun(R"(HPCM_RANK_MINUS_ONE=nobody "$RANK" minus-one)", 0, "from nobody\n.*");
  expectRun(R"(HPCM_RANK_MINUS_ONE=anybody "$RANK" minus-one)", 0, "from somebody\n.*");
}

TEST(Job, KeepsLinesWholeAndFeedsRankZero) {
  expectRun(R"("$RUN" -n 3 sh -c 'printf a$HPCM_RANK; sleep 0.05; echo b$HPCM_RANK' | sort)", 0,
            "a0b0\na1b1\na2b2\n");
  expectRun(R"("$RUN" -n 2 printf x)", 0, "x\nx");
  expectRun(R"("$RUN" -n 3 seq 50000 | sort -n | uniq -c | grep -c '^ *3 ')", 0, "50000\n");
  expectRun(R"(echo hello | "$RUN" -n 3 sh -c 'sed "s/^/$HPCM_RANK /"')", 0, "0 hello\n");
  expectRun(R"("$RUN" -n 1 sh -c 'echo out; echo err >&2' >/dev/null)", 0, "err\n");
  expectRun(R"("$RUN" -n 2 yes | head -1)", 0, "y\n");
  expectRun(R"("$RUN" -n 1 echo lost >/dev/full)", 1, ".*cannot write the output.*");
}

TEST(Job, TellsEachRankItsPlaceAndItsCores) {
  expectRun(
      R"("$RUN" -n 2 -x A=b --wdir / sh -c 'echo $HPCM_LOCAL_RANK $OMPI_COMM_WORLD_LOCAL_RANK \
    $MV2_COMM_WORLD_LOCAL_RANK $MPI_LOCALRANKID $HPCM_LOCAL_SIZE $A $(pwd)' | sort)",
      0, "0 0 0 0 2 b /\n1 1 1 1 2 b /\n");
  const auto shares = hpcm::launcher::shareCores(hpcm::launcher::usableCores(), 2);
  expectRun(R"("$RUN" -n 2 grep Cpus_allowed: /proc/self/status | sort -u | wc -l)", 0,
            shares[0] == shares[1] ? "1\n" : "2\n");
  expectRun(R"("$RUN" -n 2 --bind-to none grep Cpus_allowed: /proc/self/status | uniq | wc -l)", 0,
            "1\n");
}

/// Starts two ranks that never finish. The first id is the launcher's.
std::vector<pid_t> startHanging(Shell &shell) {
  return {shell.readId(), shell.readId(), shell.readId()};
}

TEST(Job, LeavesNoRankBehindASignalledLauncher) {
  // `timeout` moves its child to a process group of its own.
  for (const char *command :
       {R"("$RANK" hang)", R"(timeout 50 "$RANK" hang)", "sh -c 'sleep 50 & echo $!; wait'"}) {
    for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
      Shell shell(std::string(R"(echo $$; exec "$RUN" -n 2 )") + command);
      const std::vector<pid_t> ids = startHanging(shell);
      ASSERT_GT(std::ranges::min(ids), 1);
      kill(ids[0], signal);
      const int status = shell.finish();
      EXPECT_TRUE(signal == SIGKILL || status == 128 + signal) << command << ": " << status;
      EXPECT_TRUE(endsSoon(ids[1]) && endsSoon(ids[2])) << command << ", signal " << signal;
    }
  }
}

TEST(Job, StopsAlthoughNobodyReadsItsOutput) {
  Shell shell(R"(echo $$; exec "$RUN" -n 2 yes)");
  const pid_t launcher = shell.readId();
  ASSERT_GT(launcher, 1);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  kill(launcher, SIGTERM);
  EXPECT_TRUE(endsSoon(launcher));
  EXPECT_EQ(shell.finish(), 128 + SIGTERM);
}

/// The addresses on which a process listens for TCP, in the kernel's hexadecimal.
std::set<std::string> listeningAddresses(pid_t id) {
  std::set<std::string> sockets;
  std::error_code gone;
  for (const auto &entry :
       std::filesystem::directory_iterator("/proc/" + std::to_string(id) + "/fd"))
    sockets.insert(std::filesystem::read_symlink(entry, gone));
  std::set<std::string> addresses;
  for (const char *table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file(table);
    for (std::string line; std::getline(file, line);) {
      std::vector<std::string> cells(10);
      std::istringstream row(line);
      for (std::string &cell : cells)
        row >> cell;
      if (cells[3] == "0A" && sockets.contains("socket:[" + cells[9] + "]"))
        addresses.insert(cells[1].substr(0, cells[1].find(':')));
    }
  }
  return addresses;
}

TEST(Job, ListensOnNoOutsideAddress) {
  using Addresses = std::set<std::string>;
  for (const std::string transport : {"auto", "tcp"}) {
    Shell shell("echo $$; HPCM_TRANSPORT=" + transport + R"( exec "$RUN" -n 2 "$RANK" hang)");
    const std::vector<pid_t> ids = startHanging(shell);
    ASSERT_GT(std::ranges::min(ids), 1);
    EXPECT_EQ(listeningAddresses(ids[0]), Addresses{});
    EXPECT_EQ(listeningAddresses(ids[1]), transport == "tcp" ? Addresses{"0100007F"} : Addresses{});
    kill(ids[1], SIGKILL);
    EXPECT_EQ(shell.finish(), 137);
  }
}

TEST(Job, NamesARankThatWritesGarbageToTheLauncher) {
  expectRun(R"("$RUN" -n 2 bash -c '[ $HPCM_RANK = 0 ] && exec "$RANK"
               seq 1000 >&$HPCM_LAUNCHER_SOCKET; sleep 30')",
            1, "hpcm-run: rank 1 on [^ ]+ failed: .* carried foreign data\n");
}

} // namespace
