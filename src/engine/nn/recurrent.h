#pragma once

#include "nn/layers.h"

namespace tenterhook {

struct RecurrentOptions {
  /// "gru" or "lstm".
  std::string cell;
  int64_t units = 0;
  bool is_reversed = false;
  WeightOptions kernel{glorot_uniform_initializer()};
  WeightOptions recurrent_kernel{{"orthogonal", {{"gain", 1.0}}}};
  std::optional<WeightOptions> bias = WeightOptions{zeros_initializer()};
  /// Whether an LSTM's forget gate starts with a bias of 1.
  bool unit_forget_bias = false;
  /// Whether the first result has every step's output, or only the last.
  bool returns_sequences = false;
};

/// Runs a cell along `x`, of shape (batch, time, features); see ops/recurrent.h. `lengths` and
/// `initial_state` may be empty. Gives the output, and then each part of the last state.
///
/// The variables are `kernel`, `recurrent_kernel` and `bias`, with a block of columns for each
/// gate. A GRU's bias has two rows: one for each of its products.
Values recurrent(Graph& graph, const Value& x, const Value& lengths, const Values& initial_state,
                 const std::string& scope, const RecurrentOptions& options);

}  // namespace tenterhook
