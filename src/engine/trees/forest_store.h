#pragma once

#include <optional>

#include "runtime/variable_store.h"
#include "trees/forest.h"

// A forest among a model's variables, and so in its checkpoints. Format version 2, under
// `boosted_trees/`:
//
//   format_version      int64
//   bias                float32[outputs]
//   features            int32[features, 4]: column, categories, fingerprint, number of edges
//   forest/edges        float32[, 1]: those of each feature in turn
//   forest/counts       int64[9]: nodes, words of the sets, and the fields of Growth and of
//                       StatisticsOrigin
//   forest/roots        int32[, 1]
//   forest/links        int32[, 3]: feature, left, detail
//   forest/splits       float32[, 2]: threshold, gain
//   forest/values       float32[, outputs]
//   forest/covers       float32[, 1]
//   forest/open_tree    int32[, 6 + outputs]: the bits of those four, for the unfinished tree
//   forest/sets         int32[, 1]
//   forest/histograms   float64[]: what the batches of an unfinished layer have added up
//
// Those under `forest/` change their sizes, and may have more rows than are in use. Only the bias
// is in the graph. The unfinished tree is kept apart because pruning may yet renumber its nodes.
//
// Version 1 has 7 counts and no covers, and keeps the unfinished tree after the others.

namespace tenterhook {

constexpr const char* kForestBias = "boosted_trees/bias";
constexpr const char* kForestHistograms = "boosted_trees/forest/histograms";

/// Returns nothing if the store has no forest. Throws a data-loss error unless every index is in
/// range and the nodes form trees.
std::optional<Forest> load_forest(const VariableStore& store);

/// Brings `forest`, which is empty or an earlier state of the store's, up to date. The time that
/// this takes does not depend on the trees that it has already.
void load_new_trees(const VariableStore& store, Forest& forest);

/// Whether the variable keeps, as the forest grows, all that an earlier `forest/counts` refers to.
bool is_appended_while_growing(const std::string& variable);

/// Writes the whole forest, with no rows to spare.
void save_forest(const Forest& forest, VariableStore& store);

/// Writes a forest in which only the last tree has changed since it was written. On average this
/// takes no longer for many trees than for few.
void save_last_tree(const Forest& forest, VariableStore& store);

/// Throws a mismatch error unless the forest was grown on such features, and then gives its own
/// features the fields that are not stored.
void adopt_features(Forest& forest, const std::vector<TreeFeature>& features);

}  // namespace tenterhook
