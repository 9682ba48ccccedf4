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
  /// Applied to the scores before they weigh the values.
  Transform dropout = nullptr;
};

struct AttentionInputs {
  Value query;  ///< (batch, queries, features)
  Value key;    ///< (batch, keys, features)
  Value value;  ///< (batch, keys, features)
  /// Each may be empty, and is false or 0 for what must be left out.
  Value query_mask = {};  ///< (batch, queries)
  Value key_mask = {};    ///< (batch, keys)
  Value pair_mask = {};   ///< (queries, keys), perhaps after (batch) or (batch, heads)
};

/// Gives the output and the scores, of shape (batch, heads, queries, keys), which are also named
/// `attention_scores`. The projections are the dense layers `query`, `key`, `value` and `output`.
Values multi_head_attention(Graph& graph, const AttentionInputs& inputs, const std::string& scope,
                            const AttentionOptions& options);

}  // namespace tenterhook
