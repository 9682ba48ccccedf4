#include "graph/subgraph.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/error.h"

namespace tenterhook {
namespace {

using Copies = std::unordered_map<Value, Value, ValueHash>;

/// Builds `results` again on the `copies` of the values from which they are computed.
Values copy_values(Builder& b, const Values& results, Copies copies, bool keeps_names) {
  const auto copies_of = [&copies](const Values& values) {
    Values found;
    for (const Value& value : values) found.push_back(copies.at(value));
    return found;
  };
  for (const Node* node :
       dependencies(results, [&copies](const Value& x) { return copies.count(x) > 0; })) {
    if (keeps_names) b.name_after(*node);
    const Values outputs = node->op.name == "Constant"
                               ? Values{b.constant(node->attrs.tensor("value"))}
                               : b.apply(node->op, copies_of(node->inputs), node->attrs);
    for (const Value& output : node->outputs()) copies.emplace(output, outputs[output.index]);
  }
  return copies_of(results);
}

void check_has_no_effects(const Graph& graph, uint64_t start) {
  for (const NodePtr& node : graph.nodes()) {
    if (node->serial <= start) continue;
    const char* hint = "\nReturn the value from there, and do this outside.";
    require(!node->op.writes_variables(),
            "A loop or a branch can't change a variable, as an assignment, a metric and a batch "
            "normalization in training do.",
            hint);
    require(node->op.name != "Summary", "A loop or a branch can't have a summary.", hint);
    require(node->op.kind != OpKind::kCollective,
            "A loop or a branch can't combine the values of replicas.", hint);
  }
}

/// The nodes behind `results` that belong to the functions.
std::unordered_set<const Node*> inner_nodes(const TracedCode& code, const Values& results) {
  constexpr int64_t kLargestCopied = 64;
  std::unordered_set<const Node*> varying;
  // Sizes, and arithmetic on them, are copied in so that they can still be dimensions there.
  std::unordered_set<const Node*> copied;
  for (const Value& parameter : code.parameters) varying.insert(parameter.node.get());
  for (const Node* node : dependencies(results)) {
    if (node->op.name == "Constant" || node->op.name == "Size") copied.insert(node);
    if (!node->op.is_pure()) continue;
    const bool is_new = node->serial > code.start.node->serial;
    const int64_t elements = node->types[0].shape.elements();
    bool is_copied = !node->op.runs_subgraphs && elements >= 0 && elements <= kLargestCopied;
    for (const Value& input : node->inputs) {
      is_copied = is_copied && copied.count(input.node.get()) > 0;
      if (varying.count(input.node.get()) > 0 ||
          (is_new && (!code.round || input.is("RandomState")))) {
        varying.insert(node);
      }
    }
    if (is_copied) copied.insert(node);
  }
  varying.insert(copied.begin(), copied.end());
  return varying;
}

/// The random state with a counter that differs for each round of each step. The products wrap.
Value state_in_round(Builder& b, const Value& state, const Value& round) {
  const auto for_counter = [&b](double for_seed, double factor) {
    return b.constant(Tensor::from_values(DType::kInt64, {2}, {for_seed, factor}));
  };
  return b.add(b.mul(state, for_counter(1, 6364136223846793)),
               b.mul(b.add(round, 1), for_counter(0, 1442695040888963)));
}

}  // namespace

Values Subgraph::call(Builder& b, const Values& arguments) const {
  Copies copies;
  for (size_t i = 0; i < parameters.size(); ++i) copies.emplace(parameters[i], arguments.at(i));
  return copy_values(b, results, std::move(copies), false);
}

Types Subgraph::result_types(const Types& arguments) const {
  return types_of(make_subgraph(ops, arguments, [this](Builder& b, const Values& x) {
                    return call(b, x);
                  })->results);
}

Types types_of(const Values& values) {
  Types types;
  for (const Value& value : values) types.push_back(value.type());
  return types;
}

SubgraphPtr make_subgraph(const OpRegistry& ops, const Types& parameters,
                          const SubgraphBody& body) {
  Builder builder(ops);
  Subgraph made{ops, {}, {}};
  for (const TensorType& type : parameters)
    made.parameters.push_back(builder.source("Placeholder", type, "parameter"));
  made.results = body(builder, made.parameters);
  return std::make_shared<const Subgraph>(std::move(made));
}

Closure close_over(const Graph& graph, const TracedCode& code) {
  check_has_no_effects(graph, code.start.node->serial);
  Values all;
  for (const Values& results : code.results) all.insert(all.end(), results.begin(), results.end());
  const std::unordered_set<const Node*> inner = inner_nodes(code, all);

  Builder builder(graph.registry());
  Closure closure;
  Values parameters = code.parameters;
  Copies copies;
  for (const Value& parameter : parameters) copies.emplace(parameter, parameter);
  dependencies(all, [&](const Value& value) {
    if (inner.count(value.node.get()) > 0) return false;
    if (copies.count(value) > 0) return true;
    closure.captured.push_back(value);
    parameters.push_back(builder.source("Placeholder", value.type(), value.name()));
    const bool is_redrawn = code.round && value.is("RandomState");
    copies.emplace(value, is_redrawn ? state_in_round(builder, parameters.back(), code.round)
                                     : parameters.back());
    return true;
  });
  for (const Values& results : code.results) {
    closure.functions.push_back(std::make_shared<const Subgraph>(
        Subgraph{graph.registry(), parameters, copy_values(builder, results, copies, true)}));
  }
  return closure;
}

}  // namespace tenterhook
