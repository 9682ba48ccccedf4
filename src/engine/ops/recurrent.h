#pragma once

#include <cstddef>
#include <string>

#include "graph/node.h"

// `Recurrent` runs the setting `cell` along a batch of sequences, from the last step to the first
// if `reverse` is set. A sequence's steps beyond its length give zeros and leave its state alone.
//
// Inputs                                        Outputs
//   products  (batch, time, gates * units)        sequence  (batch, time, units)
//   kernel    (units, gates * units)              state     (batch, states * units)
//   bias      (gates * units)                     previous  each step's incoming hidden state
//   state     if `has_state`, else zeros          saved     what else the gradient needs
//   lengths   if `has_lengths`: int32 (batch)
//
// `products` are the inputs times their own kernel. The state is the hidden state and, for an LSTM,
// the carry beside it. maths/recurrent.inc has the cells.
//
// `RecurrentGrad` takes the kernel, the four outputs with the first two replaced by their
// gradients, and any lengths. It gives the gradients of the products, of the first state, and of
// `previous * kernel + bias`. The second means nothing without `has_state`. The last is empty if it
// equals the first.

namespace tenterhook {

struct Cell {
  /// Each is a number of blocks of `units` elements.
  int gates;
  int states;
  int saved;
  /// Whether a gate scales the product with the hidden state before it is added to the input's.
  bool gates_its_products;
};

/// "gru" or "lstm".
Cell cell_named(const std::string& name);

}  // namespace tenterhook
