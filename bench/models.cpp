#include "models.h"

#include "nn/attention.h"
#include "nn/convolution.h"
#include "nn/normalization.h"
#include "nn/optimizer.h"
#include "nn/recurrent.h"

namespace tenterhook {
namespace {

constexpr int64_t kSide = 28;
constexpr int64_t kPixels = kSide * kSide;

Value tabular(Graph& graph, const Value& numbers) {
  const Value hidden = dense(graph, numbers, "first", {64, op_transform("Relu")});
  return dense(graph, hidden, "second", {32, op_transform("Relu")});
}

Value mlp(Graph& graph, const Value& pixels) {
  const Value hidden = dense(graph, pixels, "first", {256, op_transform("Relu")});
  return dense(graph, hidden, "second", {128, op_transform("Relu")});
}

Value cnn(Graph& graph, const Value& pixels) {
  Value x = graph.reshape_rest(pixels, 1, {kSide, kSide, 1});
  const Attrs sliding{
      {"strides", Integers{1, 1}}, {"dilations", Integers{1, 1}}, {"padding", "valid"}};
  const Attrs halving{{"strides", Integers{2, 2}}, {"sizes", Integers{2, 2}}, {"padding", "valid"}};
  for (const int64_t filters : {32, 64}) {
    x = convolution(graph, x, text("conv", filters),
                    {filters, {3, 3}, sliding, op_transform("Relu")});
    x = pooling(graph, x, text("pool", filters), "MaxPool", halving);
  }
  return dense(graph, graph.reshape_rest(x, 1, {1600}), "dense", {128, op_transform("Relu")});
}

Value gru(Graph& graph, const Value& pixels) {
  RecurrentOptions options{"gru", 128};
  options.recurrent_kernel = options.kernel;
  return recurrent(graph, graph.reshape_rest(pixels, 1, {kSide, kSide}), {}, {}, "gru", options)[0];
}

Value attention(Graph& graph, const Value& pixels) {
  constexpr int64_t kWidth = 64;
  const Value position = add_weight(graph, "position", {DType::kFloat32, {kSide, kWidth}},
                                    {glorot_uniform_initializer()});
  const Value rows = graph.reshape_rest(pixels, 1, {kSide, kSide});
  Value x = graph.add(dense(graph, rows, "input", {kWidth}), position);
  const Value attended = multi_head_attention(graph, {x, x, x}, "attention", {4, 16, 16})[0];
  x = layer_normalization(graph, graph.add(x, attended), "norm0", {});
  const Value wide = dense(graph, x, "widen", {128, op_transform("Relu")});
  x = layer_normalization(graph, graph.add(x, dense(graph, wide, "narrow", {kWidth})), "norm1", {});
  return graph.reduce("Mean", x, {1});
}

Value classification_loss(Graph& graph, const Value& features, const Value& labels,
                          int64_t classes) {
  if (classes > 2) {
    const Value logits = dense(graph, features, "logits", {classes});
    return graph.mean(graph.op("SparseSoftmaxCrossEntropy", {labels, logits}));
  }
  const Value targets = graph.cast(graph.expand_dims(labels, 1), DType::kFloat32);
  return graph.mean(
      graph.op("SigmoidCrossEntropy", {targets, dense(graph, features, "logits", {1})}));
}

}  // namespace

ModelSpec Benchmark::build(Graph& graph, const Value& rows, const Value& labels) const {
  ModelSpec spec;
  spec.loss = classification_loss(graph, features(graph, rows), labels, classes);
  const Optimizer adam{{"adam", {{"beta_1", 0.9}, {"beta_2", 0.999}, {"epsilon", 1e-7}}}, 0.001};
  spec.train_op = minimize(graph, adam, spec.loss, graph.trainable_variables_of(spec.loss));
  return spec;
}

std::vector<Benchmark> all_benchmarks() {
  return {{"tabular", tabular, 30, 2, 64},
          {"mlp", mlp, kPixels, 10, 128},
          {"cnn", cnn, kPixels, 10, 64},
          {"gru", gru, kPixels, 10, 64},
          {"attention", attention, kPixels, 10, 64}};
}

}  // namespace tenterhook
