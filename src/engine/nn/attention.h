#pragma once

#include "nn/layers.h"

namespace tenterhook {

struct AttentionOptions {
  int64_t heads = 0;
  int64_t key_size = 0;
  int64_t value_size = 0;
  /// By default, that of the queries' features.
  std::optional<int64_t> output_size = std::nullopt;
  WeightOptions kernel{glorot_uniform_initializer()};
  std::optional<WeightOptions> bias = WeightOptions{zeros_initializer()};
  /// Whether a query sees no key that comes after its own position.
  bool is_causal = false;
  /// The share of the scores to drop before they weigh the values.
  double dropout = 0;
  bool returns_scores = false;
};

struct AttentionInputs {
  Value query;  ///< (batch, queries, features)
  Value key;    ///< (batch, keys, features)
  Value value;  ///< (batch, keys, features)
  /// Each may be empty, and is false or 0 for what must be left out.
  Value query_mask = {};  ///< (batch, queries)
  Value key_mask = {};    ///< (batch, keys)
  Value pair_mask = {};   ///< (queries, keys), perhaps after (batch) or (batch, heads)
  /// A bool scalar that switches the dropout on. If it is empty, the dropout is on.
  Value training = {};
};

/// Gives the output and, if asked, the scores, of shape (batch, heads, queries, keys). Those are
/// named `attention_scores` in any case, and are computed only for what reads them. The projections
/// are the dense layers `query`, `key`, `value` and `output`.
Values multi_head_attention(Graph& graph, const AttentionInputs& inputs, const std::string& scope,
                            const AttentionOptions& options);

}  // namespace tenterhook
