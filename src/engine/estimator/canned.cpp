#include "estimator/canned.h"

#include "core/error.h"
#include "nn/normalization.h"

namespace tenterhook {
namespace {

Value network_logits(Graph& graph, const NetworkPart& network, Mode mode, const Features& features,
                     int64_t units, const std::string& prefix = "") {
  Value x;
  {
    const NameScope scope(graph, prefix + "dnn/input_from_feature_columns/input_layer");
    x = input_layer(graph, features, network.columns);
  }
  DenseOptions last{units};
  if (network.learns_scales) {
    // The factor lets the scales learn faster than the kernels, so useless inputs soon fade.
    const NameScope scope(graph, prefix + "dnn");
    const Value scales =
        add_weight(graph, "input_scales", {x.dtype(), {x.shape()[1]}}, {zeros_initializer()});
    x = graph.mul(x, graph.add(graph.mul(scales, 10), 1));
    last.kernel.initializer = zeros_initializer();
  }
  for (size_t i = 0; i < network.hidden_units.size(); ++i) {
    const std::string layer = text(prefix, "dnn/hiddenlayer_", i);
    x = dense(graph, x, layer, {network.hidden_units[i], network.activation});
    const NameScope scope(graph, layer);
    if (mode == Mode::kTrain) x = dropout(graph, x, network.dropout);
    if (!network.batch_norm_momentum) continue;
    x = batch_normalization(graph, x, text(layer, "/batchnorm_", i), {},
                            {mode == Mode::kTrain, {}, *network.batch_norm_momentum});
  }
  return dense(graph, x, prefix + "dnn/logits", last);
}

LinearParts linear_parts(Graph& graph, const LinearPart& linear, const Features& features,
                         int64_t units, const std::string& prefix = "") {
  const NameScope scope(graph, prefix + "linear/linear_model");
  return linear_model(graph, features, linear.columns, units, linear.dtype);
}

Value with_penalty(Graph& graph, Value loss, const Regularizer& regularizer,
                   const Values& variables) {
  for (const Value& variable : variables) {
    if (variable.rank() != 2) continue;
    for (const Value& term : regularizer.terms(graph, variable)) loss = graph.add(loss, term);
  }
  return loss;
}

}  // namespace

ModelSpec build_canned_model(Graph& graph, const CannedModel& model, Mode mode,
                             const Features& features, const Targets& targets) {
  require(model.linear || model.network, "A model needs at least one feature column.");
  const int64_t units = model.head.response->outputs();
  Value logits;
  if (model.network) logits = network_logits(graph, *model.network, mode, features, units);
  Values network_variables = graph.collection(collections::kTrainableVariables);
  if (model.linear) {
    const Value linear = linear_parts(graph, *model.linear, features, units).logits;
    logits = logits ? graph.add(logits, linear) : linear;
  }
  auto [spec, objective, parameters] = apply_head(graph, model.head, mode, logits, targets);
  if (mode != Mode::kTrain) return spec;

  Values linear_variables = graph.collection(collections::kTrainableVariables);
  objective = with_penalty(graph, objective, model.regularizer, linear_variables);
  linear_variables.erase(
      linear_variables.begin(),
      linear_variables.begin() + static_cast<ptrdiff_t>(network_variables.size()));
  if (parameters && !model.linear) network_variables.push_back(parameters);
  Values updates;
  // TensorFlow 1 partitions the plain models' variables, which shows in the names of their slots.
  const auto train = [&, loss = objective](Optimizer optimizer, const char* slot_infix,
                                           const Values& variables) {
    if (!model.is_combined) optimizer.slot_infix = slot_infix;
    updates.push_back(minimize(graph, optimizer, loss, variables));
  };
  if (model.network) train(model.network->optimizer, "/t_0/", network_variables);
  if (model.linear) train(model.linear->optimizer, "/part_0/", linear_variables);
  spec.train_op = graph.group(updates);
  return spec;
}

Value member_logits(Graph& graph, const CannedModel& model, const Features& features,
                    const std::string& prefix) {
  const int64_t units = model.head.response->outputs();
  if (model.linear) return linear_parts(graph, *model.linear, features, units, prefix).logits;
  return network_logits(graph, model.network.value(), Mode::kPredict, features, units, prefix);
}

SolvedSpec build_solved_model(Graph& graph, const CannedModel& model, const Features& features,
                              const Targets& targets) {
  constexpr DType kPrecise = DType::kFloat64;
  const Response& response = *model.head.response;
  LinearGraph parts{model.head.response,
                    linear_parts(graph, model.linear.value(), features, response.outputs())};
  auto [spec, objective, parameters] =
      apply_head(graph, model.head, Mode::kPredict, parts.parts.logits, targets);
  graph.alias("labels", targets.at("labels"));
  parts.parameters = parameters;
  parts.labels = response.standard_labels(graph, targets, kPrecise);
  parts.weights = example_weights(graph, targets, parts.labels);
  if (const Value offsets = logit_offsets(graph, response, targets, kPrecise)) {
    parts.offsets = graph.add(offsets, graph.fill({kPrecise, {response.outputs()}}, 0));
  }
  parts.learning_rate =
      graph.variable("learning_rate", graph.scalar(DType::kFloat32, 1), VariableRole::kLocal);
  parts.loss = graph.variable("solver/loss", graph.scalar(kPrecise, 0), VariableRole::kLocal);
  // Hooks see the mean over the outputs, in the response's own units, as under any optimizer.
  const Value ones = graph.fill({kPrecise, {1, response.outputs()}}, 1);
  const double terms = response.traits().is_coupled ? 1 : static_cast<double>(response.outputs());
  const Value unit = graph.mean(graph.div(ones, response.standardized(graph, ones)));
  spec.loss = graph.mul(graph.div(parts.loss, terms), unit);
  return {spec, parts};
}

}  // namespace tenterhook
