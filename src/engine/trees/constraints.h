#pragma once

#include <cstdint>
#include <vector>

#include "trees/forest.h"
#include "trees/settings.h"

// What a tree's earlier layers leave open to its next. All of it is computed from the forest's
// unfinished tree, so a resumed run needs nothing else.

namespace tenterhook {

/// The values that a node and all below it must keep between, if the tree is to be monotone.
struct ValueBounds {
  float least = -kBeyondNumbers;
  float greatest = kBeyondNumbers;
};

/// Returns the bounds of each node of the unfinished tree.
std::vector<ValueBounds> monotone_bounds(const Forest& forest);

/// Returns whether each node of the unfinished tree would be in it if the leaf with the greatest
/// gain had been split each time, up to `max_leaves`. More layers never bring a node back.
std::vector<uint8_t> best_first_nodes(const Forest& forest, int64_t max_leaves);

/// Takes the nodes that are not `kept` out of the unfinished tree.
void prune_last_tree(Forest& forest, const std::vector<uint8_t>& kept);

/// Returns whether the unfinished tree may split on each feature column. If the column of its root
/// is in several groups, chance picks one.
std::vector<uint8_t> allowed_columns(const Forest& forest, const TreeSettings& settings,
                                     uint64_t seed);

}  // namespace tenterhook
