#include "nn/replication.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "graph/autodiff.h"

namespace tenterhook {
namespace {

using NodeSet = std::unordered_set<const Node*>;

/// The nodes behind `root` that are computed from a source of some kind, other than by a
/// collective.
template <typename IsSource>
NodeSet nodes_following(const Value& root, const IsSource& is_source) {
  NodeSet found;
  const auto is_found = [&found](const Value& input) { return found.count(input.node.get()) > 0; };
  for (const Node* node : dependencies({root})) {
    if (node->op.kind == OpKind::kCollective) continue;
    if (is_source(*node) || std::any_of(node->inputs.begin(), node->inputs.end(), is_found)) {
      found.insert(node);
    }
  }
  return found;
}

bool differs_between_replicas(const Graph& graph, const Value& value) {
  const auto is_own = [](const Node& node) {
    return node.op.name == "Placeholder" || node.op.name == "RandomState";
  };
  return graph.replication() && nodes_following(value, is_own).count(value.node.get()) > 0;
}

Value weighted_by(Graph& graph, const Value& x, const Value& weight) {
  return graph.mul(x, graph.cast(weight, x.dtype()));
}

Value term_of(Graph& graph, const Value& x, const NodeSet& of_batch) {
  const Node& node = *x.node;
  const Replication& replication = *graph.replication();
  const auto reads_batch = [&](size_t input) {
    return of_batch.count(node.input(input).node.get()) > 0;
  };
  const auto linear_in = [&](std::initializer_list<size_t> positions) {
    Values inputs = node.inputs;
    for (const size_t i : positions) inputs[i] = term_of(graph, inputs[i], of_batch);
    return graph.apply(node.op, std::move(inputs), node.attrs)[0];
  };
  if (of_batch.count(&node) > 0 && x.shape().is_known()) {
    if (x.is("Sum") && !node.input(0).shape().is_known()) {
      return weighted_by(graph, x, replication.has_rows);
    }
    if (x.is("Add") || x.is("Sub")) return linear_in({0, 1});
    if ((x.is("Mul") || x.is("Div")) && !reads_batch(1)) return linear_in({0});
    if (x.is("Mul") && !reads_batch(0)) return linear_in({1});
    const bool is_linear = x.is("Sum") || x.is("Mean") || x.is("Neg") || x.is("Cast") ||
                           x.is("Reshape") || x.is("Identity");
    if (is_linear && is_float(node.input(0).dtype()) && node.input(0).shape().is_known()) {
      return linear_in({0});
    }
  }
  return weighted_by(graph, x, replication.share);
}

Value all_reduce(Graph& graph, const Value& x) {
  return graph.op("AllReduce", {graph.replication()->share, x});
}

/// Replaces the gradients at `positions` by their sums. The dense ones of a dtype travel as one.
void add_up(Graph& graph, std::vector<Gradient>& gradients, const Values& variables,
            const std::vector<size_t>& positions) {
  const Replication& replication = *graph.replication();
  std::map<DType, std::vector<size_t>> dense;
  std::vector<size_t> sparse;
  for (const size_t i : positions) {
    (gradients[i].ids ? sparse : dense[gradients[i].values.dtype()]).push_back(i);
  }
  for (const auto& entry : dense) {
    Values flat;
    for (const size_t i : entry.second) {
      flat.push_back(graph.reshape(gradients[i].values, {variables[i].shape().elements()}));
    }
    const Value total = all_reduce(graph, graph.concat(flat, 0));
    int64_t offset = 0;
    for (const size_t i : entry.second) {
      const Shape& shape = variables[i].shape();
      gradients[i] = graph.reshape(graph.slice(total, 0, offset, shape.elements()), shape);
      offset += shape.elements();
    }
  }
  if (sparse.empty()) return;
  // Ids travel counted from 1, so that the zeros after them are no row.
  Values inputs{replication.share, replication.batches};
  for (const size_t i : sparse) {
    inputs.insert(inputs.end(), {gradients[i].values, graph.add(gradients[i].ids, 1)});
  }
  const Values all =
      graph.op("AllGather", inputs, {{"replicas", replication.replicas}}).node->outputs();
  for (size_t k = 0; k < sparse.size(); ++k) {
    gradients[sparse[k]] = {all[2 * k], graph.sub(all[2 * k + 1], 1)};
  }
}

}  // namespace

void replicate(Graph& graph, int64_t replicas) {
  const NameScope scope(graph, "replica");
  graph.set_replication({replicas, graph.placeholder({DType::kFloat64, {}}, "share"),
                         graph.placeholder({DType::kFloat64, {}}, "has_rows"),
                         graph.placeholder({DType::kBool, {kUnknown, kUnknown, 0}}, "batches")});
}

Value own_part(Graph& graph, const Value& loss) {
  if (!graph.replication()) return loss;
  const auto is_batch = [](const Node& node) { return node.attrs.flag("is_batch"); };
  return term_of(graph, loss, nodes_following(loss, is_batch));
}

Value over_replicas(Graph& graph, const Value& loss) {
  return differs_between_replicas(graph, loss) ? all_reduce(graph, own_part(graph, loss)) : loss;
}

std::vector<Gradient> gradients_over_replicas(Graph& graph, const Value& loss,
                                              const Values& variables) {
  if (!differs_between_replicas(graph, loss)) return gradients(graph, loss, variables);
  // As gradients() does, but so that own_part() sees the sum.
  const Value total = loss.rank() == 0 ? loss : graph.sum(loss);
  std::vector<Gradient> found = gradients(graph, own_part(graph, total), variables);
  std::vector<size_t> positions;
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i]) positions.push_back(i);
  }
  add_up(graph, found, variables, positions);
  return found;
}

std::vector<Gradient> averaged_over_replicas(Graph& graph, std::vector<Gradient> gradients,
                                             const Values& variables) {
  if (!graph.replication()) return gradients;
  std::vector<size_t> positions;
  for (size_t i = 0; i < gradients.size(); ++i) {
    Value& values = gradients[i].values;
    if (!values || !differs_between_replicas(graph, values)) continue;
    values = weighted_by(graph, values, graph.replication()->share);
    positions.push_back(i);
  }
  add_up(graph, gradients, variables, positions);
  return gradients;
}

}  // namespace tenterhook
