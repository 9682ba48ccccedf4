#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The limits that Linux's control groups, of version 1 or 2, put on this process. Each is the
// tightest among the process's group and the groups above it, and is empty if there is none. The
// system's files are looked for under `root`.

namespace tenterhook {

/// Returns the quota of processor time as a number of processors, rounded up.
std::optional<int64_t> cgroup_processors(const std::string& root = "");

std::optional<int64_t> cgroup_memory_bytes(const std::string& root = "");

}  // namespace tenterhook
