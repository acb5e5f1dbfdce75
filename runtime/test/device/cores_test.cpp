#include "device/cpu/cores.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sched.h>
#include <unistd.h>

namespace {

namespace fs = std::filesystem;
using hpcm::cpu::quotaInCores;
using hpcm::cpu::workerCount;

class Quota : public testing::Test {
protected:
  void write(const fs::path &file, const char *text) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  }
  void TearDown() override { fs::remove_all(root); }

  fs::path root = fs::temp_directory_path() / ("hpcm-cgroups-" + std::to_string(getpid()));
};

TEST_F(Quota, IsTheTightestOfAllAncestors) {
  EXPECT_EQ(quotaInCores(root), std::nullopt);
  write("proc/self/cgroup", "0::/pods/a:b/job\n");
  write("sys/fs/cgroup/pods/a:b/job/cpu.max", "max 100000\n");
  EXPECT_EQ(quotaInCores(root), std::nullopt);
  write("sys/fs/cgroup/pods/a:b/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(quotaInCores(root), 2.5);
}

TEST_F(Quota, IsFoundInAContainerUnderVersion1) {
  write("proc/self/cgroup", "5:cpuset:/docker/x\n4:cpu,cpuacct:/docker/x\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quotaInCores(root), std::nullopt);
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(quotaInCores(root), 0.5);
}

// The count is fixed at its first use, so each case needs a process.
[[noreturn]] void exitWithWorkersOnOneCore(const char *setting) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(sched_getcpu(), &mask);
  sched_setaffinity(0, sizeof mask, &mask);
  setenv("HPCM_CPU_THREADS", setting, 1);
  _exit(int(workerCount()));
}

TEST(WorkersDeathTest, FollowTheSettingAndElseTheAffinityMask) {
  EXPECT_EXIT(exitWithWorkersOnOneCore(""), testing::ExitedWithCode(1), "");
  EXPECT_EXIT(exitWithWorkersOnOneCore("5"), testing::ExitedWithCode(5), "");
  EXPECT_EXIT(exitWithWorkersOnOneCore("5x"), testing::ExitedWithCode(1),
              "ignoring HPCM_CPU_THREADS");
}

} // namespace
