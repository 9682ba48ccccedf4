#include "estimator/canned.h"

#include "core/text.h"

namespace tenterhook {
namespace {

// TensorFlow 1 partitions these models' variables, which shows in the names of their slots.
ModelSpec finish(Graph& graph, const CannedModel& model, const char* slot_infix, Mode mode,
                 const Value& logits, const Targets& targets) {
  ModelSpec spec = apply_head(graph, model.head, mode, logits, targets);
  if (mode != Mode::kTrain) return spec;
  Optimizer optimizer = model.optimizer;
  optimizer.slot_infix = slot_infix;
  spec.train_op =
      minimize(graph, optimizer, spec.loss, graph.collection(collections::kTrainableVariables));
  return spec;
}

}  // namespace

ModelSpec build_linear_model(Graph& graph, const CannedModel& model, Mode mode,
                             const Features& features, const Targets& targets) {
  const NameScope scope(graph, "linear/linear_model");
  const Value logits = linear_model(graph, features, model.columns, model.head.logits_dimension());
  return finish(graph, model, "/part_0/", mode, logits, targets);
}

ModelSpec build_dnn_model(Graph& graph, const CannedModel& model, const Network& network, Mode mode,
                          const Features& features, const Targets& targets) {
  Value x;
  {
    const NameScope scope(graph, "dnn/input_from_feature_columns/input_layer");
    x = input_layer(graph, features, model.columns);
  }
  for (size_t i = 0; i < network.hidden_units.size(); ++i) {
    const std::string layer = text("dnn/hiddenlayer_", i);
    x = dense(graph, x, layer, {network.hidden_units[i], network.activation});
    const NameScope scope(graph, layer);
    if (mode == Mode::kTrain) x = dropout(graph, x, network.dropout);
  }
  const Value logits = dense(graph, x, "dnn/logits", {model.head.logits_dimension()});
  return finish(graph, model, "/t_0/", mode, logits, targets);
}

}  // namespace tenterhook
