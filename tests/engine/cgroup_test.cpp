#include "core/cgroup.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

namespace tenterhook {
namespace {

/// A folder that stands for a machine's root.
class Cgroups : public testing::Test {
 protected:
  ~Cgroups() override { std::filesystem::remove_all(root_); }

  void put(const std::string& path, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << content << "\n";
  }

  const std::string root_ =
      testing::TempDir() + "cgroups-" + std::to_string(std::random_device()());
};

TEST_F(Cgroups, Version2GivesTheTightestLimitAboveTheProcess) {
  EXPECT_EQ(cgroup_processors(root_), std::nullopt);
  put("/proc/self/cgroup", "0::/jobs/mine");
  put("/proc/self/mountinfo",
      "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
      "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  put("/sys/fs/cgroup/jobs/mine/cpu.max", "max 100000");
  put("/sys/fs/cgroup/jobs/mine/memory.max", "max");
  put("/sys/fs/cgroup/jobs/other/cpu.max", "100000 100000");
  EXPECT_EQ(cgroup_processors(root_), std::nullopt);
  EXPECT_EQ(cgroup_memory_bytes(root_), std::nullopt);

  put("/sys/fs/cgroup/cpu.max", "400000 100000");
  EXPECT_EQ(cgroup_processors(root_), 4);
  put("/sys/fs/cgroup/jobs/cpu.max", "125000 50000");
  put("/sys/fs/cgroup/jobs/memory.max", "8589934592");
  EXPECT_EQ(cgroup_processors(root_), 3);
  EXPECT_EQ(cgroup_memory_bytes(root_), 8589934592);
  put("/sys/fs/cgroup/jobs/mine/cpu.max", "1000 100000");
  EXPECT_EQ(cgroup_processors(root_), 1);
}

TEST_F(Cgroups, Version1IsFoundWhereAContainerMountsItsOwnPart) {
  put("/proc/self/cgroup",
      "5:cpuset:/pinned\n4:memory:/docker/a1\n3:cpu,cpuacct:/docker/a1/r\n0::/");
  put("/proc/self/mountinfo",
      "31 30 0:27 / /cg/cpuset ro - cgroup cgroup rw,cpuset\n"
      "32 30 0:28 /docker/a1 /cg/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpu,cpuacct\n"
      "33 30 0:29 /docker/a1 /cg/memory ro - cgroup cgroup rw,memory");
  put("/cg/cpu,cpuacct/cpu.cfs_period_us", "100000");
  put("/cg/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(cgroup_processors(root_), std::nullopt);
  put("/cg/cpu,cpuacct/cpu.cfs_quota_us", "600000");
  EXPECT_EQ(cgroup_processors(root_), 6);
  put("/cg/cpu,cpuacct/r/cpu.cfs_quota_us", "200000");
  put("/cg/cpu,cpuacct/r/cpu.cfs_period_us", "0");
  EXPECT_EQ(cgroup_processors(root_), 6);
  put("/cg/cpu,cpuacct/r/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cgroup_processors(root_), 2);
  put("/cg/memory/memory.limit_in_bytes", "1000000");
  EXPECT_EQ(cgroup_memory_bytes(root_), 1000000);
}

}  // namespace
}  // namespace tenterhook
