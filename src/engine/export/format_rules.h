#pragma once

#include "export/export_rules.h"

// The rules that are more than a change of name, for the table in export_rules.cpp.

namespace tenterhook {

/// The shape of a node's result, with -1 for its one unknown dimension.
Integers target_shape(const Node& node);
/// Whether a reshape has too many unknown dimensions for that, and must ask its last input.
bool takes_shape_of_input(const Node& node);

/// The scalar `k` of a TopK.
Value ranked_count(Builder& b, const Node& node, DType dtype);

/// For each dimension of the node's input, `own` along its axis and `others` elsewhere.
Integers along_axis(const Node& node, int64_t own, int64_t others);

using RuleFunction = Strings(GraphWriter& w, const Node& node, const Strings& in);

namespace tf_rules {
RuleFunction arg_extremum, broadcast, cast, concat, convolution, cross, cumulative_sum, gather,
    look_up, pad, pool, product, reshape, slice, tile, top_k, transpose, zeros_of_shape;
Rule reduction(const char* type);
}  // namespace tf_rules

namespace onnx_rules {
RuleFunction arg_extremum, broadcast, cast, concat, cumulative_sum, gather, look_up, pad, product,
    refuse_hash, reshape, slice, tile, top_k, transpose, window, zeros_of_shape;
Rule reduction(const char* type);
}  // namespace onnx_rules

}  // namespace tenterhook
