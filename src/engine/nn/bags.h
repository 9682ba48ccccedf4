#pragma once

#include <optional>

#include "graph/builder.h"

// Products of categorical values with tables, whose cost and gradients follow the ids in the batch
// and not the size of the table.

namespace tenterhook {

/// The ids of ops/categorical.h, and a float32 weight for each. `weights` may be empty.
struct Bag {
  Value ids;
  Value weights = {};
};

enum class Combiner { kSum, kMean, kSqrtN };

/// For each example, its ids' rows of `table`, each first shortened to any `max_norm`, combined by
/// their weights. Only a sum counts weights that are not positive. No ids give zeros.
Value embed(Builder& b, const Value& table, const Bag& bag, Combiner combiner = Combiner::kSum,
            std::optional<double> max_norm = std::nullopt);

/// `x` times `kernel`. Wide indicators in `x`, as an input layer joins them, are never made dense.
Value multiply_sparsely(Builder& b, const Value& x, const Value& kernel);

}  // namespace tenterhook
