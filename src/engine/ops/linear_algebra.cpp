// Ops on the square matrices in the last two dimensions. ops/maths/linear_algebra.h has the maths.

#include "core/error.h"
#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

Types infer_square(const Node& node) {
  const TensorType& type = checked_input(node, 0, Accepts::kFloat);
  const int rank = type.shape.rank();
  require(rank >= 2 && Shape{type.shape[rank - 2]}.is_compatible_with({type.shape.back()}),
          node.op.name, " needs square matrices, not shape ", type.shape, ".");
  return {type};
}

// Takes (a, b) with the same leading dimensions, and gives the x for which `a x = b`.
Types infer_solve(const Node& node) {
  const Shape a = infer_square(node)[0].shape;
  const TensorType& b = node.input(1).type();
  check_same_dtype(node, 0, 1);
  const int last = a.rank() - 1;
  require(b.shape.rank() == a.rank() && a.slice(0, last).is_compatible_with(b.shape.slice(0, last)),
          "Can't solve a system of shape ", a, " for right-hand sides of shape ", b.shape, ".");
  return {b};
}

Value matrices_transposed(Builder& b, const Value& x) {
  Integers order;
  for (int axis = 0; axis < x.rank(); ++axis) order.push_back(axis);
  std::swap(order[x.rank() - 2], order.back());
  return b.transpose(x, order);
}

/// `x` with zeros above its diagonal, or below it, and without the diagonal if `is_strict`.
Value triangle_of(Builder& b, const Value& x, bool is_lower, bool is_strict = false) {
  const Value is_kept =
      b.op(is_strict ? "Less" : "LessEqual",
           {positions_along(b, x, is_lower ? -1 : -2), positions_along(b, x, is_lower ? -2 : -1)});
  return b.where(is_kept, x, 0);
}

Gradient solve_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  const bool is_lower = node.attrs.flag("lower");
  Value of_right =
      b.op(node.op.name, {matrices_transposed(b, node.input(0)), grad}, {{"lower", !is_lower}});
  if (input == 1) return of_right;
  Value of_left = b.op("Neg", {b.batch_matmul(of_right, node.output(), false, true)});
  return node.op.name == "Solve" ? of_left : triangle_of(b, of_left, is_lower);
}

// The input counts as symmetric, so its gradient is symmetric too.
Gradient cholesky_gradient(Builder& b, const Node& node, const Value& grad, size_t /*input*/) {
  const Value upper = matrices_transposed(b, node.output());
  const Value product = b.batch_matmul(upper, grad);
  const Value doubled = b.add(triangle_of(b, product, true), triangle_of(b, product, true, true));
  const Value half_solved = b.op("TriangularSolve", {upper, doubled});
  const Value solved = b.op("TriangularSolve", {upper, matrices_transposed(b, half_solved)});
  return b.mul(b.add(solved, matrices_transposed(b, solved)), 0.25);
}

}  // namespace

void register_linear_algebra_ops(OpRegistry& registry) {
  // Reads the lower triangle, and gives the lower factor.
  registry.add("Cholesky", infer_square).gradient(cholesky_gradient);
  registry.add("Solve", infer_solve).gradient(solve_gradient);
  // Reads the upper triangle of `a`, or if `lower`, that one.
  registry.add("TriangularSolve", infer_solve).gradient(solve_gradient);
}

}  // namespace tenterhook
