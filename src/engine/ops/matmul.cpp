#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

// `b` is a matrix. So is `a`, or it has more leading dimensions, which all count as rows.
Types infer_matmul(const Node& node) {
  const TensorType& a = checked_input(node, 0, Accepts::kFloat);
  const Shape& b = node.input(1).shape();
  check_same_dtype(node, 0, 1);
  const bool transpose_a = node.attrs.flag("transpose_a");
  const bool transpose_b = node.attrs.flag("transpose_b");
  const int rank = a.shape.rank();
  require(b.rank() == 2 && (transpose_a ? rank == 2 : rank >= 2),
          "MatMul needs matrices, not shapes ", a.shape, " and ", b, ".");
  const Shape depth{transpose_a ? a.shape[0] : a.shape.back()};
  require(depth.is_compatible_with({b[transpose_b ? 1 : 0]}), "MatMul can't multiply shapes ",
          a.shape, " and ", b, ".");
  Shape result = transpose_a ? Shape{a.shape[1]} : a.shape.slice(0, rank - 1);
  result.push_back(b[transpose_b ? 0 : 1]);
  return {a.with_shape(result)};
}

Gradient matmul_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  const Value& left = node.input(0);
  const Value& right = node.input(1);
  const bool transpose_a = node.attrs.flag("transpose_a");
  const bool transpose_b = node.attrs.flag("transpose_b");
  if (input == 0) {
    return transpose_a ? b.matmul(right, grad, transpose_b, true)
                       : b.matmul(grad, right, false, !transpose_b);
  }
  return transpose_b ? b.matmul(as_rows(b, grad), as_rows(b, left), true, transpose_a)
                     : b.matmul(as_rows(b, left), as_rows(b, grad), !transpose_a, false);
}

Types infer_batch_matmul(const Node& node) {
  const TensorType& a = checked_input(node, 0, Accepts::kFloat);
  const Shape& b = node.input(1).shape();
  check_same_dtype(node, 0, 1);
  const int a_stack = a.shape.rank() - 2;
  const int b_stack = b.rank() - 2;
  require(a_stack >= 0 && b_stack >= 0, "BatchMatMul needs matrices, not shapes ", a.shape, " and ",
          b, ".");
  const int a_depth = node.attrs.flag("transpose_a") ? 0 : 1;
  const int b_depth = node.attrs.flag("transpose_b") ? 1 : 0;
  require(Shape{a.shape[a_stack + a_depth]}.is_compatible_with({b[b_stack + b_depth]}),
          "BatchMatMul can't multiply shapes ", a.shape, " and ", b, ".");
  const Shape stack = broadcast_shapes(node, a.shape.slice(0, a_stack), b.slice(0, b_stack));
  return {
      a.with_shape(stack.followed_by({a.shape[a_stack + 1 - a_depth], b[b_stack + 1 - b_depth]}))};
}

Gradient batch_matmul_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  const Value& left = node.input(0);
  const Value& right = node.input(1);
  const bool transpose_a = node.attrs.flag("transpose_a");
  const bool transpose_b = node.attrs.flag("transpose_b");
  if (input == 0) {
    return unbroadcast(b,
                       transpose_a ? b.batch_matmul(right, grad, transpose_b, true)
                                   : b.batch_matmul(grad, right, false, !transpose_b),
                       left);
  }
  return unbroadcast(b,
                     transpose_b ? b.batch_matmul(grad, left, true, transpose_a)
                                 : b.batch_matmul(left, grad, !transpose_a, false),
                     right);
}

}  // namespace

void register_matmul_ops(OpRegistry& registry) {
  registry.add("MatMul", infer_matmul).gradient(matmul_gradient);
  registry.add("BatchMatMul", infer_batch_matmul).gradient(batch_matmul_gradient);

  // Made only by the fusion pass: a MatMul, then a row vector added if `bias` is set, then the
  // element-wise op `epilogue` if there is one. Inputs: a, b, the bias, and the epilogue's second
  // operand, which has the shape of the output.
  registry.add("FusedMatMul", infer_matmul);
}

}  // namespace tenterhook
