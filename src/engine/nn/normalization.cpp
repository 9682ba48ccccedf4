#include "nn/normalization.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "core/error.h"
#include "nn/replication.h"

namespace tenterhook {
namespace {

/// Gets the inputs of a normalization op: x with its features last, gamma and beta.
using Normalize = std::function<Value(const Values& inputs)>;

Value normalize_along_axis(Graph& graph, const Value& x, const std::string& scope,
                           const NormalizationOptions& options, const Normalize& normalize) {
  return build_layer(graph, scope, [&] {
    const int64_t axis = options.axis < 0 ? options.axis + x.rank() : options.axis;
    require(
        is_float(x.dtype()) && axis > 0 && axis < x.rank() && x.shape()[static_cast<int>(axis)] > 0,
        "It needs floating-point numbers whose `axis` comes after the batch and has a known size, "
        "not ",
        x.type(), ".");
    Integers order(x.rank());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[axis], order.back());
    const auto swap_axes = [&](const Value& value) {
      return axis + 1 == x.rank() ? value : graph.transpose(value, order);
    };
    const TensorType type{x.dtype(), {x.shape()[static_cast<int>(axis)]}};
    const Value gamma =
        options.gamma ? shared_weight(graph, "gamma", type, *options.gamma) : graph.fill(type, 1);
    const Value beta =
        options.beta ? shared_weight(graph, "beta", type, *options.beta) : graph.fill(type, 0);
    return Values{swap_axes(normalize({swap_axes(x), gamma, beta}))};
  })[0];
}

// Adding, not assigning, lets each use of a shared layer count. An empty or diverged batch has no
// finite statistics, and changes nothing.
void move_towards(Graph& graph, const Value& stored, const Value& observed,
                  const MovingStatistics& moving) {
  const Value change =
      graph.mul(graph.sub(over_replicas(graph, observed), stored), 1 - moving.momentum);
  Value applies = graph.binary("Equal", graph.mul(change, 0), 0);
  if (moving.training_switch) applies = graph.op("LogicalAnd", {applies, moving.training_switch});
  const Value update = graph.op("AssignAdd", {stored, graph.where(applies, change, 0)},
                                {{"follows", static_cast<int64_t>(observed.node->serial)}});
  if (!graph.is_eager()) graph.add_to_collection(collections::kUpdateOps, update);
}

}  // namespace

Value batch_normalization(Graph& graph, const Value& x, const std::string& scope,
                          const NormalizationOptions& options, const MovingStatistics& moving) {
  return normalize_along_axis(graph, x, scope, options, [&](const Values& inputs) {
    const TensorType& type = inputs[1].type();
    const Value mean = shared_weight(graph, "moving_mean", type, {moving.first_mean, {}, false});
    const Value variance =
        shared_weight(graph, "moving_variance", type, {moving.first_variance, {}, false});
    Value by_stored;
    if (moving.training_switch || !moving.is_training) {
      const Value scale =
          graph.mul(inputs[1], graph.op("Rsqrt", {graph.add(variance, options.epsilon)}));
      by_stored = graph.add(graph.mul(graph.sub(inputs[0], mean), scale), inputs[2]);
      if (!moving.training_switch) return by_stored;
    }
    const Value by_batch = graph.op("BatchNorm", inputs, {{"epsilon", options.epsilon}});
    move_towards(graph, mean, by_batch.node->output(1), moving);
    move_towards(graph, variance, by_batch.node->output(2), moving);
    return by_stored ? graph.where(moving.training_switch, by_batch, by_stored) : by_batch;
  });
}

Values moving_statistic_updates(const Graph& graph, const Values& values) {
  if (graph.is_eager()) return {};
  std::unordered_set<int64_t> used;
  for (const Node* node : dependencies(values)) {
    if (node->op.name == "BatchNorm") used.insert(static_cast<int64_t>(node->serial));
  }
  Values updates;
  for (const Value& update : graph.collection(collections::kUpdateOps)) {
    const Attrs& attrs = update.node->attrs;
    if (attrs.has("follows") && used.count(attrs.integer("follows")) > 0) updates.push_back(update);
  }
  return updates;
}

Value layer_normalization(Graph& graph, const Value& x, const std::string& scope,
                          const NormalizationOptions& options) {
  return normalize_along_axis(graph, x, scope, options, [&](const Values& inputs) {
    return graph.op("LayerNorm", inputs, {{"epsilon", options.epsilon}});
  });
}

}  // namespace tenterhook
