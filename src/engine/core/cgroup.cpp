#include "core/cgroup.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/text.h"

namespace tenterhook {
namespace {

bool lists_controller(const std::string& list, const std::string& controller) {
  return text(",", list, ",").find(text(",", controller, ",")) != std::string::npos;
}

/// Returns the process's group under a controller of version 1, or in version 2 for "".
std::string own_cgroup(const std::string& root, const std::string& controller) {
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (getline(getline(getline(groups, number, ':'), controllers, ':'), path)) {
    if (lists_controller(controllers, controller)) return path;
  }
  return "";
}

/// Returns the folders of the process's groups that may have `controller`, and those above them.
Strings cgroup_folders(const std::string& root, const std::string& controller) {
  Strings folders;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; getline(mounts, line);) {
    const size_t separator = line.find(" - cgroup");
    if (separator == std::string::npos) continue;
    std::string skipped;
    std::string top;
    std::string mount_point;
    std::string type;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> top >> mount_point;
    std::istringstream(line.substr(separator)) >> skipped >> type >> skipped >> options;
    if (type != "cgroup2" && !lists_controller(options, controller)) continue;
    // A container may mount only its own part of the hierarchy, which starts at `top`.
    if (top == "/") top.clear();
    const std::string group = own_cgroup(root, type == "cgroup2" ? "" : controller) + "/";
    const std::string below = group.rfind(top + "/", 0) == 0 ? group.substr(top.size()) : "/";
    for (size_t end = 0; end < below.size(); ++end) {
      if (below[end] == '/') folders.push_back(text(root, mount_point, below.substr(0, end + 1)));
    }
  }
  return folders;
}

/// Returns a file's number at `position`, from 0, or else 0. No limit is written as "max" or -1.
int64_t cgroup_number(const std::string& path, int position = 0) {
  std::ifstream file(path);
  int64_t number = 0;
  for (int i = 0; i <= position; ++i) file >> number;
  return file ? std::max<int64_t>(number, 0) : 0;
}

void tighten(std::optional<int64_t>& limit, int64_t other) {
  if (other > 0) limit = std::min(limit.value_or(other), other);
}

}  // namespace

std::optional<int64_t> cgroup_processors(const std::string& root) {
  std::optional<int64_t> limit;
  const auto include = [&limit](int64_t quota, int64_t period) {
    if (quota > 0 && period > 0) tighten(limit, (quota - 1) / period + 1);
  };
  for (const std::string& folder : cgroup_folders(root, "cpu")) {
    include(cgroup_number(folder + "cpu.max"), cgroup_number(folder + "cpu.max", 1));
    include(cgroup_number(folder + "cpu.cfs_quota_us"),
            cgroup_number(folder + "cpu.cfs_period_us"));
  }
  return limit;
}

std::optional<int64_t> cgroup_memory_bytes(const std::string& root) {
  std::optional<int64_t> limit;
  for (const std::string& folder : cgroup_folders(root, "memory")) {
    tighten(limit, cgroup_number(folder + "memory.max"));
    tighten(limit, cgroup_number(folder + "memory.limit_in_bytes"));
  }
  return limit;
}

}  // namespace tenterhook
