#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/node.h"

namespace tenterhook {

class Builder;

/// The gradient with respect to one value; empty if there is none. If `ids` is set it is sparse:
/// row `i` of `values` belongs to row `ids[i]` of the whole, ids may repeat, and a negative one is
/// no row.
struct Gradient {
  Gradient() = default;
  Gradient(Value dense) : values(std::move(dense)) {}
  Gradient(Value rows, Value row_ids) : values(std::move(rows)), ids(std::move(row_ids)) {}
  explicit operator bool() const { return static_cast<bool>(values); }

  Value values;
  Value ids;
};

using Types = std::vector<TensorType>;

/// Checks a node's inputs and settings and gives its output types. Runs when the node is built,
/// with some dimensions unknown, and again for each plan, with all of them known.
using ShapeRule = std::function<Types(const Node& node)>;

/// Builds the gradient with respect to input number `input` from `grad`, the gradient with respect
/// to the node's first output. Called only for inputs that need one.
using GradientRule =
    std::function<Gradient(Builder& b, const Node& node, const Value& grad, size_t input)>;

/// Builds the gradients with respect to all inputs at once, for an op whose backward pass is one
/// kernel. `grads` has an entry for each output that carries a gradient, empty if it got none.
/// `is_wanted` says which inputs need a gradient.
using JointGradientRule = std::function<Values(Builder& b, const Node& node, const Values& grads,
                                               const std::vector<bool>& is_wanted)>;

/// Builds an op's outputs from ordinary ops, with some dimensions unknown. It may round otherwise
/// than the op's kernel does.
using Composite = Values (*)(Builder& b, const Values& inputs, const Attrs& settings);

/// Gives a simpler equivalent of a one-output node whose shapes are all known, or an empty Value
/// to keep the node. The equivalent must have the same bits.
using Lowering = std::function<Value(Builder& b, const Node& node)>;

/// If the output is a contiguous part of the first input, gives its offset in bytes.
using ViewRule = std::function<std::optional<int64_t>(const Node& node)>;

/// Binds an op that brings its own kernel, which works on the host's memory. See runtime/device.h.
using HostKernelFactory =
    std::function<std::function<void()>(const Node& node, const std::vector<Tensor>& inputs,
                                        const std::vector<Tensor>& outputs, int threads)>;

enum class OpKind {
  kPure,         ///< Outputs depend only on inputs and settings.
  kElementwise,  ///< Pure, and each output element depends on the same element of each input.
  kCollective,   ///< Pure, but in the inputs of all replicas. A Collective runs it.
  kSource,       ///< No inputs; the session supplies the value.
  kUpdate,       ///< Writes to its leading inputs, which are variables. Runs after all pure ops.
  kGuard,        ///< An update that runs first and raises the flag that gates the others.
  kGroup,        ///< Does nothing but depend on its inputs.
};

/// Everything about an op that is the same on every device.
struct OpDef {
  OpDef(std::string op_name, ShapeRule rule, OpKind op_kind = OpKind::kPure)
      : name(std::move(op_name)), kind(op_kind), infer(std::move(rule)) {}

  OpDef& gradient(GradientRule rule);
  /// For an op whose first `outputs` outputs carry gradients.
  OpDef& joint_gradient(JointGradientRule rule, int outputs = 1);
  /// Declares that the output does not vary, or must not be seen to vary, with the inputs.
  OpDef& no_gradient();
  /// For an op whose fused gradient can't itself be differentiated. Higher derivatives are those of
  /// the composite. It also stands in for the op on a device that has no kernel for it.
  OpDef& composite(Composite rule);
  OpDef& lowering(Lowering rule);
  OpDef& view(ViewRule rule);

  bool is_pure() const {
    return kind == OpKind::kPure || kind == OpKind::kElementwise || kind == OpKind::kCollective;
  }
  bool writes_variables() const { return kind == OpKind::kUpdate || kind == OpKind::kGuard; }

  std::string name;
  OpKind kind;
  ShapeRule infer;
  GradientRule differentiate;
  JointGradientRule differentiate_jointly;
  int differentiable_outputs = 1;
  Composite compose = nullptr;
  /// Whether runtime/control_flow.h runs the op, in place of a device.
  bool runs_subgraphs = false;
  Lowering lower;
  ViewRule view_offset;
  /// Only for an op of a layer above the devices, which is not in the registry.
  HostKernelFactory host_kernel;
};

/// How many leading inputs an update writes to: its `targets` setting, or one.
size_t target_count(const Node& update);

/// The ops by name. Must outlive every node built from it.
class OpRegistry {
 public:
  /// Returns the stored definition, so that rules can be chained onto it.
  OpDef& add(std::string_view name, ShapeRule rule, OpKind kind = OpKind::kPure);
  const OpDef& find(std::string_view name) const;
  std::vector<const OpDef*> all() const;

 private:
  std::map<std::string, OpDef, std::less<>> ops_;
  /// The same ops, since eager mode looks one up for every node.
  std::unordered_map<std::string_view, const OpDef*> index_;
};

}  // namespace tenterhook
