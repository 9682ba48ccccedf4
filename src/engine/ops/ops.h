#pragma once

#include "graph/op.h"

// One function for each family of ops. They are called explicitly, because a linker drops
// self-registering objects from a static library.

namespace tenterhook {

void register_activation_ops(OpRegistry& registry);
void register_arithmetic_ops(OpRegistry& registry);
void register_attention_ops(OpRegistry& registry);
void register_categorical_ops(OpRegistry& registry);
void register_collective_ops(OpRegistry& registry);
void register_control_flow_ops(OpRegistry& registry);
void register_convolution_ops(OpRegistry& registry);
void register_ctc_ops(OpRegistry& registry);
void register_dimension_ops(OpRegistry& registry);
void register_extension_ops(OpRegistry& registry);
void register_indexing_ops(OpRegistry& registry);
void register_linear_algebra_ops(OpRegistry& registry);
void register_logic_ops(OpRegistry& registry);
void register_loss_ops(OpRegistry& registry);
void register_matmul_ops(OpRegistry& registry);
void register_normalization_ops(OpRegistry& registry);
void register_pooling_ops(OpRegistry& registry);
void register_random_ops(OpRegistry& registry);
void register_ranking_ops(OpRegistry& registry);
void register_recurrent_ops(OpRegistry& registry);
void register_reduction_ops(OpRegistry& registry);
void register_shape_ops(OpRegistry& registry);
void register_slicing_ops(OpRegistry& registry);
void register_state_ops(OpRegistry& registry);

}  // namespace tenterhook
