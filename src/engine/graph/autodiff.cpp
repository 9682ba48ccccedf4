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

/// The variable of which `value` is an eager read, so that a sparse gradient reaches it as it is.
const Value& origin(const Value& value) {
  return value.node->attrs.flag("is_read") ? value.node->input(0) : value;
}

/// Marks the fused gradient of a node's `input` with all that a second derivative needs.
Value as_derivative(Builder& b, const Value& fused, const Node& node, const Values& grads,
                    size_t input) {
  Values inputs{fused};
  inputs.insert(inputs.end(), node.inputs.begin(), node.inputs.end());
  Integers outputs;
  for (size_t i = 0; i < grads.size(); ++i) {
    if (!grads[i]) continue;
    inputs.push_back(grads[i]);
    outputs.push_back(static_cast<int64_t>(i));
  }
  Attrs settings = node.attrs;
  settings.set({"of", node.op.name})
      .set({"input", static_cast<int64_t>(input)})
      .set({"outputs", outputs});
  return b.op("Derivative", std::move(inputs), std::move(settings));
}

std::vector<Gradient> back_propagate(Builder& b, const Values& ys, const Values& seeds,
                                     const Values& xs) {
  const std::vector<const Node*> nodes = dependencies(ys);
  const auto varying = varying_values(nodes, xs);

  std::unordered_map<Value, std::vector<Gradient>, ValueHash> parts;
  const auto total = [&](const Value& value) {
    std::vector<Gradient>& collected = parts[value];
    Gradient sum = accumulate(b, collected, value);
    if (sum) collected = {sum};
    return sum;
  };
  for (size_t i = 0; i < ys.size(); ++i) parts[ys[i]].emplace_back(seeds[i]);

  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const Node& node = **next;
    const OpDef& op = node.op;
    std::vector<bool> varies;
    varies.reserve(node.inputs.size());
    for (const Value& input : node.inputs) varies.push_back(varying.count(input) > 0);
    if (std::find(varies.begin(), varies.end(), true) == varies.end()) continue;
    Values grads(std::min<size_t>(op.differentiable_outputs, node.types.size()));
    bool is_reached = false;
    for (const Value& output : node.outputs()) {
      if (parts.count(output) == 0) continue;
      require(output.index < op.differentiable_outputs, "The op ", op.name,
              " has no second derivative.");
      grads[output.index] = to_dense(b, total(output), output);
      is_reached = true;
    }
    if (!is_reached) continue;
    require(op.differentiate || op.differentiate_jointly, "The op ", op.name, " has no gradient.");
    const Values joint =
        op.differentiate ? Values() : op.differentiate_jointly(b, node, grads, varies);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!varies[i]) continue;
      Gradient part = op.differentiate ? op.differentiate(b, node, grads[0], i) : joint.at(i);
      if (!part) continue;
      if (op.compose != nullptr) part = as_derivative(b, part.values, node, grads, i);
      parts[origin(node.inputs[i])].push_back(std::move(part));
    }
  }

  std::vector<Gradient> result;
  result.reserve(xs.size());
  for (const Value& x : xs) result.push_back(x ? total(x) : Gradient());
  return result;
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
  return back_propagate(b, {y}, {b.fill_like(y, 1)}, xs);
}

Values pull_back(Builder& b, const Values& ys, const Values& seeds, const Values& xs) {
  Values seeded;
  Values given;
  for (size_t i = 0; i < seeds.size(); ++i) {
    if (!seeds[i] || !ys.at(i)) continue;
    seeded.push_back(ys[i]);
    given.push_back(seeds[i]);
  }
  Values dense;
  for (const Gradient& gradient : back_propagate(b, seeded, given, xs)) {
    dense.push_back(to_dense(b, gradient, xs[dense.size()]));
  }
  return dense;
}

Values differentiate_derivative(Builder& b, const Node& node, const Values& grads,
                                const std::vector<bool>& is_wanted) {
  // Copies keep the inputs apart, even where one is computed from another.
  Values copies(node.inputs.size());
  Values wanted(node.inputs.size());
  for (size_t i = 1; i < copies.size(); ++i) {
    copies[i] = b.op("Identity", {node.input(i)});
    if (is_wanted[i]) wanted[i] = copies[i];
  }
  const Integers& reached = node.attrs.integers("outputs");
  const auto first_seed = copies.end() - static_cast<ptrdiff_t>(reached.size());
  const Values operands(copies.begin() + 1, first_seed);
  const Values outputs =
      b.registry().find(node.attrs.string("of")).compose(b, operands, node.attrs);
  Values ys;
  for (const int64_t output : reached) ys.push_back(outputs.at(output));
  const Values first =
      pull_back(b, ys, {first_seed, copies.end()}, {operands.at(node.attrs.integer("input"))});
  return pull_back(b, first, grads, wanted);
}

}  // namespace tenterhook
