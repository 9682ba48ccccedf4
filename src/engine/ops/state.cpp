#include "ops/ops.h"
#include "ops/rules.h"

// Sources, and the operations that write to variables.

namespace tenterhook {
namespace {

void check_targets(const Node& node) {
  for (size_t i = 0; i < target_count(node); ++i) {
    require(node.input(i).is("Variable"), node.op.name, " can change only a variable, and `",
            node.input(i).name(), "` is not one.");
  }
}

void check_fits_variable(const Node& node, size_t variable, size_t value) {
  check_same_dtype(node, variable, value);
  const Value& target = node.input(variable);
  require(target.shape().is_compatible_with(node.input(value).shape()), "The variable `",
          target.name(), "` has shape ", target.shape(), ", not ", node.input(value).shape(), ".");
}

ShapeRule assignment_rule(Accepts accepts) {
  return [accepts](const Node& node) {
    check_targets(node);
    checked_input(node, 0, accepts);
    check_fits_variable(node, 0, 1);
    return Types();
  };
}

/// Checks the variables and slots that lead an optimizer update, and the two scalars that end it.
void check_update(const Node& node, size_t stride) {
  check_targets(node);
  checked_input(node, 0, Accepts::kFloat);
  for (size_t i = 0; i < target_count(node); ++i) {
    check_same_dtype(node, 0, i);
    check_fits_variable(node, i - i % stride, i);
  }
  for (const size_t i : {node.inputs.size() - 2, node.inputs.size() - 1}) {
    require(checked_input(node, i, Accepts::kFloat).shape.rank() == 0,
            "A learning rate must be a scalar, not of shape ", node.input(i).shape(), ".");
  }
}

// Inputs: each variable followed by its `slots` slots, a gradient for each variable, the learning
// rate, and the factor by which weight decay shrinks the weights first. `rule` names an update
// rule of maths/update.inc, and the UpdateSettings are settings of the node. If `is_skippable`,
// one more input comes before the rate: a flag under which the update changes nothing.
Types infer_apply_dense(const Node& node) {
  const size_t stride = 1 + static_cast<size_t>(node.attrs.integer("slots"));
  const size_t variables = target_count(node) / stride;
  const size_t scalars = node.attrs.flag("is_skippable") ? 3 : 2;
  require(node.inputs.size() == variables * (stride + 1) + scalars,
          "ApplyDense has the wrong inputs.");
  check_update(node, stride);
  for (size_t i = 0; i < variables; ++i)
    check_fits_variable(node, i * stride, variables * stride + i);
  return {};
}

// Like ApplyDense for one variable, with the outputs of SumRepeatedRows in place of the gradient.
Types infer_apply_sparse(const Node& node) {
  const size_t stride = 1 + static_cast<size_t>(node.attrs.integer("slots"));
  require(target_count(node) == stride && node.inputs.size() == stride + 4 &&
              node.input(stride + 1).dtype() == DType::kInt64,
          "ApplySparse has the wrong inputs.");
  check_update(node, stride);
  check_same_dtype(node, 0, stride);
  const Shape& table = node.input(0).shape();
  const Shape rows = node.input(stride + 1).shape().followed_by(table.slice(1, table.rank()));
  merge_shapes(node, node.input(stride).shape(), rows);
  return {};
}

// Takes (flag, value), and raises the flag for good if the scalar value is NaN or infinite.
Types infer_flag_non_finite(const Node& node) {
  check_targets(node);
  require(checked_input(node, 0, Accepts::kBool).shape.rank() == 0 &&
              checked_input(node, 1, Accepts::kFloat).shape.rank() == 0,
          "FlagNonFinite needs scalars.");
  return {};
}

}  // namespace

void register_state_ops(OpRegistry& registry) {
  for (const char* name : {"Placeholder", "Constant", "Variable", "RandomState"}) {
    registry.add(name, nullptr, OpKind::kSource);
  }
  registry.add("Assign", assignment_rule(Accepts::kNotString), OpKind::kUpdate);
  registry.add("AssignAdd", assignment_rule(Accepts::kNumeric), OpKind::kUpdate);
  registry.add("ApplyDense", infer_apply_dense, OpKind::kUpdate);
  registry.add("ApplySparse", infer_apply_sparse, OpKind::kUpdate);
  registry.add("FlagNonFinite", infer_flag_non_finite, OpKind::kGuard);
  for (const char* name : {"Group", "MergeSummary"}) {
    registry.add(
        name, [](const Node&) { return Types(); }, OpKind::kGroup);
  }
}

}  // namespace tenterhook
