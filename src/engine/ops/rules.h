#pragma once

#include "core/error.h"
#include "graph/builder.h"

// Pieces that the families' shape rules, gradients and lowerings share.

namespace tenterhook {

/// The dtypes that an op takes.
enum class Accepts { kFloat, kNumeric, kInteger, kBool, kNotString };

/// Throws unless input number `position` has an accepted dtype. Returns its type.
const TensorType& checked_input(const Node& node, size_t position, Accepts accepts);
/// Throws unless two inputs have the same dtype.
void check_same_dtype(const Node& node, size_t first, size_t second);
/// Throws unless input number `position`, which messages call `role`, could have this type.
void check_input_type(const Node& node, size_t position, const char* role, const TensorType& type);
/// Turns an axis that may count from the end into one from 0, below `rank`.
int checked_axis(const Node& node, int64_t axis, int rank);
/// The node's `axis` setting, as an axis of its first input.
int input_axis(const Node& node);

/// The shape of an element-wise result. Dimensions are matched from the last, and a dimension of
/// 1 stretches.
Shape broadcast_shapes(const Node& node, const Shape& a, const Shape& b);
/// The more definite of two shapes that must be the same.
Shape merge_shapes(const Node& node, const Shape& a, const Shape& b);

ShapeRule unary_rule(Accepts accepts);
ShapeRule binary_rule(Accepts accepts);
/// The type of input number `position`.
ShapeRule type_of_input(size_t position);
/// The first input's dtype with the last input's shape: the rule of the `...Like` ops. They stand
/// in for shapes that the graph does not know yet, and are lowered away in every plan.
Types like_last_input(const Node& node);

/// Sums `grad` over the dimensions along which `input` was stretched.
Value unbroadcast(Builder& b, const Value& grad, const Value& input);
/// `x` as a matrix with its last dimension for columns.
Value as_rows(Builder& b, const Value& x);
Value broadcast_to(Builder& b, const Value& x, const Shape& shape);
/// The int32 position of each element of `x` along `axis`, from 0.
Value positions_along(Builder& b, const Value& x, int64_t axis);

/// From each row along the last dimension of `x`, the elements that the same row of `ids` names.
Value take_from_rows(Builder& b, const Value& x, const Value& ids);

/// The lowering of an op that does nothing when it leaves the type as it was.
Value input_if_same_type(Builder& b, const Node& node);

}  // namespace tenterhook
