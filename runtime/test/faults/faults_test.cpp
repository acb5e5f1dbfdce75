// Whole jobs of faulty_rank.
#include "../launcher/shell.h"

namespace {

using namespace std::chrono_literals;

const std::string line = " at [^ ]*faulty_rank.c:[0-9]+";
const std::string deadlock = "hpcm-run: deadlock: [^\n]*\n";
const std::string warning =
    "hpcm-run: warning: rank [01] in HPCM_Send" + line + " can go on only if [^\n]*\n";

/// With a deadlock timeout so short that any false report would show.
std::string job(int ranks, const std::string &script, const std::string &settings = "") {
  return "HPCM_DEADLOCK_TIMEOUT=0.1 " + settings + R"( "$RUN" -n )" + std::to_string(ranks) +
         R"( "$RANK" )" + script;
}

std::string waits(int rank, const std::string &call, const std::string &rest) {
  return "hpcm-run: rank " + std::to_string(rank) + " on [^ ]+ waits in " + call + line + rest +
         "\n";
}

void onBothTransports(int ranks, const std::string &script, int status, const std::string &pattern,
                      const std::string &settings = "") {
  for (const char *transport : {" HPCM_TRANSPORT=auto", " HPCM_TRANSPORT=tcp"})
    expectRun(job(ranks, script, settings + transport), status, pattern);
}

bool canProveThreadsIdle() {
#ifdef __SANITIZE_THREAD__
  // The sanitizer has a thread of its own, which never stays asleep.
  return false;
#else
  return std::ifstream("/proc/self/syscall").good();
#endif
}

const std::string cycle = deadlock +
                          waits(0, "HPCM_Recv", " for a message from rank 1 with tag 7") +
                          waits(1, "HPCM_Recv", " for a message from rank 0 with tag 7");

TEST(Deadlock, NamesEachRanksCallAndLine) {
  onBothTransports(2, "cycle", 1, cycle);
  onBothTransports(4, "mixed", 1,
                   deadlock +
                       waits(0, "HPCM_Waitall",
                             " for a message from any rank with tag 5 .HPCM_Irecv" + line + ".") +
                       waits(1, "HPCM_Ssend", " for rank 0 to receive 4 bytes with tag 6") +
                       waits(2, "HPCM_Barrier", " for a message from rank [0-3]") +
                       waits(3, "HPCM_Finalize", ""));
  expectRun(R"(HPCM_DEADLOCK_TIMEOUT=0.1 "$RANK" cycle)", 1,
            "hpcm: rank 0 is in a deadlock: it waits in HPCM_Recv" + line + " for .*");
}

TEST(Deadlock, IsFoundAfterTrafficOfEveryKind) {
  for (const char *script : {"exchange,mixed 8 300", "exchange,mixed 100000 20"})
    onBothTransports(3, script, 1, deadlock + ".*");
}

TEST(Deadlock, DoesNotNameAWindowsOwnReceive) {
  expectRun(job(2, "window,mixed"), 1,
            deadlock + waits(0, "HPCM_Waitall", " for a message from any rank with tag 5 [^,\n]*") +
                waits(1, "HPCM_Ssend", ".*"));
}

TEST(Deadlock, IsNotSeenInSlowJobs) {
  expectRun(job(2, "slow 4 500"), 0, "done\n");
  expectRun(job(2, "slow-polling"), 0, "done\n");
  expectRun(job(2, "serialized"), 0, "done\n");
  onBothTransports(3, "exchange 100000000", 0, "done\n");
}

TEST(Deadlock, IsNotSeenWhileAnotherThreadMayAct) {
  for (const char *script : {"threads-sleeping", "threads-timed", "threads-signalled"})
    expectRun(job(2, script), 0, "done\n");
}

TEST(Deadlock, IsFoundWhenNoThreadCanAct) {
  if (!canProveThreadsIdle())
    GTEST_SKIP() << "what threads wait for cannot be told";
  onBothTransports(2, "threads-parked", 1, cycle);
  expectRun(job(2, "threads-waiting-joined"), 1,
            deadlock + waits(0, "HPCM_Probe", "") + waits(1, "HPCM_Probe", ""));
  expectRun(job(2, "threads-waiting"), 1, deadlock + ".*; another thread waits in .*");
}

TEST(Deadlock, TimeoutIsChecked) {
  expectRun(job(2, "cycle", "HPCM_DEADLOCK_TIMEOUT=soon"), 1, ".*DEADLOCK_TIMEOUT is 'soon'.*");
  expectRun(job(2, "cycle", "HPCM_DEADLOCK_TIMEOUT=inf timeout 1"), 124, ".*stopped the job.*");
}

TEST(Buffering, CompletesWithOneWarning) {
  onBothTransports(2, "head-to-head 4194304 5", 0, warning + "done\n");
  onBothTransports(5, "head-to-head 100000 20", 0, warning + "done\n");
  // At one stall each, these would outlast the ranks' alarm.
  onBothTransports(2, "head-to-head 70000 20000", 0, warning + "done\n");
  if (canProveThreadsIdle())
    expectRun(job(2, "head-to-head-multiple 100000 100"), 0, warning + "done\n");
}

TEST(Buffering, StopsAtItsLimit) {
  expectRun(job(2, "head-to-head 100000 50", "HPCM_BUFFER_LIMIT=100000"), 0, warning + "done\n");
  const std::string rest = " for rank . to receive 100000 bytes with tag 0, which HPCM_BUFFER_.*";
  expectRun(job(2, "head-to-head 100000", "HPCM_BUFFER_LIMIT=99999"), 1,
            deadlock + waits(0, "HPCM_Send", rest));
  expectRun(job(2, "cycle", "HPCM_BUFFER_LIMIT=much"), 1, ".*HPCM_BUFFER_LIMIT is 'much'.*");
}

TEST(Buffering, ShowsInShortMessagesWithNoEagerLimit) {
  expectRun(job(2, "head-to-head 4 100"), 0, "done\n");
  onBothTransports(2, "head-to-head 4 100", 0, warning + "done\n", "HPCM_EAGER_LIMIT=0");
  expectRun(job(2, "head-to-head", "HPCM_EAGER_LIMIT=0 HPCM_BUFFER_LIMIT=0"), 1, deadlock + ".*");
}

TEST(Buffering, DoesNotBlameASendThatIsMerelyEarly) {
  onBothTransports(3, "late-receiver 1000000", 0, "done\n");
}

TEST(Buffering, WorksBesideARankThatPolls) {
  expectRun(job(3, "beside-poller 100000 200"), 0, "(" + warning + ")?done\n");
}

TEST(Flow, BoundsAFlood) {
  onBothTransports(3, "flood 1000 100000", 0, "done\n");
  onBothTransports(3, "flood 16000 10000", 0, "done\n");
}

TEST(Flow, LetsAReceiveReachItsMessage) {
  onBothTransports(2, "last-first-requests 1000 30000", 0, "done\n");
  onBothTransports(2, "last-first 1000 50000", 0, warning + "done\n", "HPCM_BUFFER_LIMIT=0");
  expectRun(job(2, "last-first-polling 1000 10000"), 0, "done\n");
  expectRun(job(2, "last-first 1000 50000", "HPCM_EAGER_LIMIT=inf"), 0, "done\n");
}

const std::string impatient = "HPCM_FREEZE_TIMEOUT=1";

/// Runs two ranks that print their ids. The first id is the launcher's.
struct SteppingJob : Shell {
  explicit SteppingJob(const std::string &settings, const std::string &steps = "50")
      : Shell("echo $$; exec env " + job(2, "steps 4 " + steps, settings)) {}

  void signal(std::initializer_list<int> which, int number) const {
    for (const int index : which)
      if (ids[index] > 1)
        kill(ids[index], number);
  }

  const std::vector<pid_t> ids{readId(), readId(), readId()};
};

TEST(Freeze, NamesTheRank) {
  expectRun(job(3, "steps-freeze", impatient), 1,
            "[0-9\n]*hpcm-run: rank 1 on [^ ]+ is frozen: it has not responded for 1 s[^\n]*\n");
  expectRun(impatient + R"( "$RUN" -n 2 sh -c '[ $HPCM_RANK = 0 ] || kill -STOP $$; exec "$RANK"')",
            1, "hpcm-run: rank 1 on [^ ]+ is frozen.*");
  expectRun(R"("$RUN" -n 2 -x HPCM_FREEZE_TIMEOUT=0 "$RANK")", 1, ".*FREEZE_TIMEOUT is '0'.*");
}

TEST(Freeze, IsNotSeenInALongComputation) {
  expectRun(job(2, "slow 4 1500", impatient), 0, "done\n");
}

TEST(Freeze, IsNotSeenInASuspendedJob) {
  SteppingJob byTerminal(impatient), ranksOnly(impatient), launcherOnly(impatient);
  SteppingJob debugged("HPCM_FREEZE_TIMEOUT=inf");
  byTerminal.signal({0}, SIGTSTP);
  ranksOnly.signal({1, 2}, SIGSTOP);
  launcherOnly.signal({0}, SIGSTOP);
  debugged.signal({2}, SIGSTOP);
  std::this_thread::sleep_for(2s);
  for (SteppingJob *each : {&byTerminal, &ranksOnly, &launcherOnly, &debugged})
    each->signal({0, 1, 2}, SIGCONT);
  for (SteppingJob *each : {&byTerminal, &ranksOnly, &launcherOnly, &debugged}) {
    EXPECT_EQ(each->finish(), 0);
    EXPECT_EQ(each->output, "done\n");
  }
}

/// Runs a script with a folder of its own, which no other process sees.
std::string withPrivate(const std::string &folder, const std::string &size,
                        const std::string &script) {
  return "unshare -Urmi sh -c 'mount -t tmpfs -o size=" + size + " none " + folder + " && " +
         script + "'";
}

bool mayMount() { return Shell(withPrivate("/dev/shm", "1m", "true")).finish() == 0; }

TEST(Container, WorksWithATinyDevShm) {
  if (!mayMount())
    GTEST_SKIP() << "namespaces are not permitted";
  for (const char *script : {"exchange 8 1000", "exchange 5000 1000", "exchange 4000000 5"})
    expectRun(withPrivate("/dev/shm", "1m", job(4, script)), 0, "done\n");
}

TEST(Container, WorksWithoutCopiesBetweenProcesses) {
  if (Shell(R"("$RANK" all-denied)").finish() == 77)
    GTEST_SKIP() << "system calls cannot be filtered";
  for (const std::string script : {"all-denied", "one-denied", "undumpable"})
    for (const char *traffic : {",exchange 100000 5", ",exchange 4000000 5"})
      expectRun(job(3, script + traffic), 0, "done\n");
}

/// Runs a script in a network that reaches nothing but itself.
std::string inPrivateNetwork(const std::string &script) {
  return "unshare -Urn bash -c 'ip link set lo up && " + script + "'";
}

TEST(Container, WorksBesideAnUnroutableInterface) {
  const std::string deadEnd = "ip link add eth0 type veth peer name far && ip link set far up && "
                              "ip addr add 192.0.2.1/24 dev eth0 && ip link set eth0 up && "
                              "ip route add default via 192.0.2.254 && ";
  if (Shell(inPrivateNetwork(deadEnd + "true")).finish() != 0)
    GTEST_SKIP() << "network namespaces are not permitted";
  for (const std::string transport : {"auto", "tcp"}) {
    const std::string settings = "UCX_NET_DEVICES=eth0 HPCM_TRANSPORT=" + transport;
    expectRun(inPrivateNetwork(deadEnd + job(3, "exchange 100000 5", settings)), 0, "done\n");
  }
}

TEST(Container, SurvivesGarbageOnItsOwnPorts) {
  if (Shell(inPrivateNetwork("true")).finish() != 0)
    GTEST_SKIP() << "network namespaces are not permitted";
  const std::string garbage =
      R"( & for try in $(seq 200); do
            ports=$(ss -Hltn | grep -oP "127.0.0.1:\K\d+"); set -- $ports; (($# >= 2)) && break
            sleep 0.01
          done
          for port in $ports; do seq 100 >/dev/tcp/127.0.0.1/$port; done 2>/dev/null
          wait $! && echo $# ports)";
  expectRun(inPrivateNetwork("{ " + job(2, "slow 4 1000", "HPCM_TRANSPORT=tcp") + garbage + "; }"),
            0, "done\n2 ports\n");
}

TEST(Container, DoesNotSpinUnderAQuota) {
  if (!mayMount())
    GTEST_SKIP() << "namespaces are not permitted";
  // The files of both versions of cgroups, for half a core.
  const std::string quota =
      "cd /sys/fs/cgroup && echo 50000 100000 >cpu.max && for name in cpu cpu,cpuacct; do mkdir "
      "$name; cp cpu.max $name; done && ";
  const std::string show = R"("$RUN" -n 1 printenv HPCM_LAUNCHER_CROWDED)";
  expectRun(withPrivate("/sys/fs/cgroup", "1m", show), 0, "0\n");
  expectRun(withPrivate("/sys/fs/cgroup", "1m", quota + show + " && " + job(2, "exchange 8 1000")),
            0, "1\ndone\n");
}

TEST(Container, KeepsNothingOfAKilledLauncher) {
  if (!mayMount())
    GTEST_SKIP() << "namespaces are not permitted";
  for (const char *size : {"1m", "1g"}) {
    const std::string script = R"({ "$RUN" -n 2 "$RANK" exchange,steps 100000 3000 & echo $!; } | )"
                               "{ read launcher; read first; read second; kill -9 $launcher; cat; "
                               "echo $first; echo $second; sleep 1; "
                               "ls -A /dev/shm; tail -n +2 /proc/sysvipc/shm; }";
    Shell shell(withPrivate("/dev/shm", size, script));
    EXPECT_TRUE(endsSoon(shell.readId()) && endsSoon(shell.readId()));
    EXPECT_EQ(shell.finish(), 0);
    EXPECT_EQ(shell.output, "");
  }
}

} // namespace
