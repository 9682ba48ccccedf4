#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "graph/node.h"

namespace tenterhook {

struct ArenaLayout {
  int64_t bytes = 0;
  /// Where each value starts. Sources and views have no entry.
  std::unordered_map<Value, int64_t, ValueHash> offsets;
};

/// Places the outputs of `schedule`, nodes in the order in which they run, in one arena. A value's
/// place is used again after its last reader, unless it is one of `results`. A node's outputs never
/// overlap its inputs.
ArenaLayout plan_memory(const std::vector<const Node*>& schedule, const Values& results);

}  // namespace tenterhook
