#include "graph/autodiff.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/error.h"

namespace tenterhook {
namespace {

/// Adds the contributions of each use of `x`. The sum stays sparse if all of them are.
Gradient accumulate(Builder& b, const std::vector<Gradient>& parts, const Value& x) {
  if (parts.empty()) return {};
  if (parts.size() == 1) return parts.front();
  if (std::all_of(parts.begin(), parts.end(),
                  [](const Gradient& part) { return bool(part.ids); })) {
    Values rows;
    Values ids;
    for (const Gradient& part : parts) {
      rows.push_back(part.values);
      ids.push_back(b.cast(part.ids, DType::kInt64));
    }
    return {b.concat(rows, 0), b.concat(ids, 0)};
  }
  Value total = to_dense(b, parts.front(), x);
  for (size_t i = 1; i < parts.size(); ++i) total = b.add(total, to_dense(b, parts[i], x));
  return total;
}

/// The floating-point values among `nodes` that change when one of `xs` does.
std::unordered_set<Value, ValueHash> varying_values(const std::vector<const Node*>& nodes,
                                                    const Values& xs) {
  std::unordered_set<Value, ValueHash> varying(xs.begin(), xs.end());
  const auto varies = [&varying](const Value& value) { return varying.count(value) > 0; };
  for (const Node* node : nodes) {
    if (std::none_of(node->inputs.begin(), node->inputs.end(), varies)) continue;
    for (const Value& output : node->outputs()) {
      if (is_float(output.dtype())) varying.insert(output);
    }
  }
  return varying;
}

/// The variable of which `value` is an eager copy, so that a sparse gradient reaches it as it is.
const Value& origin(const Value& value) {
  return value.node->attrs.flag("is_read") ? value.node->input(0) : value;
}

}  // namespace

Value to_dense(Builder& b, const Gradient& gradient, const Value& x) {
  if (!gradient.ids) return gradient.values;
  return b.op("ScatterAddLike", {gradient.values, gradient.ids, x}, {{"axis", 0}});
}

std::vector<Gradient> gradients(Builder& b, const Value& y, const Values& xs) {
  require(is_float(y.dtype()), "Can't differentiate `", y.name(), "`, which is ", y.dtype(), ".");
  for (const Value& x : xs) {
    require(is_float(x.dtype()), "Can't differentiate with respect to `", x.name(), "`, which is ",
            x.dtype(), ".");
  }
  const std::vector<const Node*> nodes = dependencies({y});
  const auto varying = varying_values(nodes, xs);

  std::unordered_map<Value, std::vector<Gradient>, ValueHash> parts;
  const auto total = [&](const Value& value) {
    std::vector<Gradient>& collected = parts[value];
    Gradient sum = accumulate(b, collected, value);
    if (sum) collected = {sum};
    return sum;
  };
  parts[y].emplace_back(b.fill_like(y, 1));

  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const Node& node = **next;
    const auto varies = [&varying](const Value& value) { return varying.count(value) > 0; };
    if (std::none_of(node.inputs.begin(), node.inputs.end(), varies)) continue;
    Values grads(node.op.differentiable_outputs);
    bool is_reached = false;
    for (const Value& output : node.outputs()) {
      if (parts.count(output) == 0) continue;
      require(output.index < node.op.differentiable_outputs, "The op ", node.op.name,
              " has no second derivative.");
      grads[output.index] = to_dense(b, total(output), output);
      is_reached = true;
    }
    if (!is_reached) continue;
    const OpDef& op = node.op;
    require(op.differentiate || op.differentiate_jointly, "The op ", op.name, " has no gradient.");
    const Values joint = op.differentiate ? Values() : op.differentiate_jointly(b, node, grads);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!varies(node.inputs[i])) continue;
      Gradient part = op.differentiate ? op.differentiate(b, node, grads[0], i) : joint.at(i);
      if (part) parts[origin(node.inputs[i])].push_back(std::move(part));
    }
  }

  std::vector<Gradient> result;
  result.reserve(xs.size());
  for (const Value& x : xs) result.push_back(total(x));
  return result;
}

}  // namespace tenterhook
