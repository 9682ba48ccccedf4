#include "runtime/passes.h"

#include <unordered_set>
#include <utility>

#include "core/error.h"
#include "runtime/eager.h"

namespace tenterhook {
namespace {

/// Lowers, folds and merges each node as it is made.
class SimplifyingBuilder final : public Builder {
 public:
  SimplifyingBuilder(const OpRegistry& registry, Device& device)
      : Builder(registry), device_(device) {}

 protected:
  Values emit(const std::shared_ptr<Node>& node) override {
    if (!node->op.is_pure() && node->op.name != "Constant") return node->outputs();
    std::string key = signature(*node);
    if (const auto known = made_.find(key); known != made_.end()) return known->second.outputs;
    Values outputs = simplify(*node);
    made_.emplace(std::move(key), Made{node, outputs});
    return outputs;
  }

 private:
  /// Holds the node too, since its signature names its inputs and tensors by address.
  struct Made {
    NodePtr node;
    Values outputs;
  };

  static std::string signature(const Node& node) {
    std::string key = node.op.name;
    for (const Value& input : node.inputs) key += text(",", input.node->serial, ".", input.index);
    node.attrs.append_signature(key);
    return key;
  }

  // A large result stays a kernel: as a constant it would be held by every plan.
  static bool is_foldable(const Node& node) {
    constexpr int64_t kMaxFoldedBytes = int64_t{1} << 20;
    for (const Value& input : node.inputs) {
      if (!input.is("Constant") || input.type().bytes() > kMaxFoldedBytes) return false;
    }
    return node.op.is_pure() && node.op.kind != OpKind::kCollective && !node.op.runs_subgraphs &&
           node.types[0].bytes() <= kMaxFoldedBytes;
  }

  // The outputs that a composite lacks are only for the kernel of the op's gradient.
  Values composed(const Node& node) {
    Values outputs = node.op.compose(*this, node.inputs, node.attrs);
    while (outputs.size() < node.types.size())
      outputs.push_back(fill(node.types[outputs.size()], 0));
    return outputs;
  }

  Values simplify(const Node& node) {
    if (node.op.lower) {
      if (Value lowered = node.op.lower(*this, node)) return {std::move(lowered)};
    }
    if (node.op.compose != nullptr && !device_.has_kernel(node.op)) return composed(node);
    if (!is_foldable(node)) return node.outputs();
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value& input : node.inputs) {
      inputs.push_back(device_.take_from_host(input.node->attrs.tensor("value")));
    }
    Values folded;
    for (const Tensor& output : run_node(device_, node, std::move(inputs))) {
      folded.push_back(constant(device_.copy_to_host(output)));
    }
    return folded;
  }

  Device& device_;
  std::unordered_map<std::string, Made> made_;
};

Values substitute(const Values& values, const Substitutions& substitutions) {
  Values result;
  result.reserve(values.size());
  for (const Value& value : values) result.push_back(substitutions.at(value));
  return result;
}

}  // namespace

Values rewrite(const Values& roots, Builder& builder, const RewriteRule& rule,
               Substitutions substitutions) {
  const auto is_given = [&substitutions](const Value& value) {
    return substitutions.count(value) > 0;
  };
  for (const Node* node : dependencies(roots, is_given)) {
    Values inputs = substitute(node->inputs, substitutions);
    builder.name_after(*node);
    Values outputs = rule(*node, inputs);
    if (outputs.empty()) {
      outputs = node->op.kind == OpKind::kSource
                    ? node->outputs()
                    : builder.apply(node->op, std::move(inputs), node->attrs);
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      substitutions.emplace(node->output(static_cast<int>(i)), outputs[i]);
    }
  }
  return substitute(roots, substitutions);
}

Values specialize(const Values& roots, Substitutions inputs, const OpRegistry& registry,
                  Device& device) {
  SimplifyingBuilder builder(registry, device);
  const auto rule = [&builder](const Node& node, const Values& operands) -> Values {
    if (node.attrs.flag("is_batch")) {
      fail(ErrorCode::kOutOfRange,
           "There is no batch to compute this from.\nThe first batch is ready in `before_run`.");
    }
    require(!node.attrs.flag("is_parameter"),
            "A tensor that was made inside a loop can't be used outside it.\nReturn it from the "
            "loop's function.");
    require(node.op.name != "Placeholder", "The placeholder `", node.name,
            "` has no value.\nFeed it.");
    if (node.op.name == "Constant") return {builder.constant(node.attrs.tensor("value"))};
    if (node.op.kind == OpKind::kSource) return {};
    try {
      return builder.apply(node.op, operands, node.attrs);
    } catch (const Error& error) {
      const bool has_origin = node.origin && !node.origin->empty();
      fail(error.code(), error.what(), "\nThis happened at `", node.name, "`",
           has_origin ? text(", which comes from ", *node.origin) : "", ".");
    }
  };
  return rewrite(roots, builder, rule, std::move(inputs));
}

Storage storage_of(Value value) {
  int64_t offset = 0;
  while (value.node->op.view_offset) {
    const std::optional<int64_t> within = value.node->op.view_offset(*value.node);
    if (!within) break;
    offset += *within;
    value = Value(value.node->input(0));
  }
  return {std::move(value), offset};
}

Values snapshot_variables(const Values& roots, const std::vector<bool>& is_variable,
                          const OpRegistry& registry) {
  std::unordered_set<const Node*> written;
  for (const Node* node : dependencies(roots)) {
    if (!node->op.writes_variables()) continue;
    for (size_t i = 0; i < target_count(*node); ++i) written.insert(node->input(i).node.get());
  }

  Builder builder(registry);
  const auto protect = [&](Value& value) {
    if (written.count(storage_of(value).owner.node.get()) > 0) {
      value = builder.op("Snapshot", {value});
    }
  };
  Values result = rewrite(roots, builder, [&](const Node& node, Values inputs) -> Values {
    if (!node.op.writes_variables()) return {};
    for (size_t i = target_count(node); i < inputs.size(); ++i) protect(inputs[i]);
    return builder.apply(node.op, std::move(inputs), node.attrs);
  });
  for (size_t i = 0; i < result.size(); ++i) {
    if (!is_variable[i]) protect(result[i]);
  }
  return result;
}

}  // namespace tenterhook
