#include <gtest/gtest.h>

#include <algorithm>

#include "core/memory.h"
#include "nn/convolution.h"
#include "nn/optimizer.h"
#include "nn/recurrent.h"
#include "support/support.h"

namespace tenterhook {
namespace {

const Attrs kSliding{{"strides", Integers{1, 1}}, {"padding", std::string("valid")}};

Feeds zeros_for(const Value& x, int64_t batch) {
  TensorType type = x.type();
  type.shape[0] = batch;
  return {{x, Tensor::filled(type, 0)}};
}

Value descend(Graph& graph, const Value& y) {
  return minimize(graph, {{"sgd", {{"momentum", 0.0}}}, 0.1}, graph.sum(graph.op("Square", {y})),
                  graph.collection(collections::kTrainableVariables));
}

TEST(Layers, AConvolutionKeepsLittleMoreThanItsOutputAndGradient) {
  const auto graph = make_graph();
  const Value x = graph->placeholder({DType::kFloat32, {kUnknown, 36, 36, 16}}, "x");
  const Value hidden = convolution(*graph, x, "conv", {16, {5, 5}, kSliding, op_transform("Relu")});
  Attrs window = kSliding;
  window.set({"sizes", Integers{4, 4}}).set({"strides", Integers{4, 4}});
  const Value step = descend(*graph, pooling(*graph, hidden, "pool", "MaxPool", window));
  Session session = open_session(graph);
  const Feeds feeds = zeros_for(x, 64);
  const int64_t before = host_bytes_in_use();
  const Strings kernels = session.prepare({step}, 1, feeds)->kernel_names();

  // The whole patch matrix would be 25 times the output.
  constexpr int64_t kOutputBytes = int64_t{64} * 32 * 32 * 16 * 4;
  EXPECT_LT(host_bytes_in_use() - before - feeds[0].value.bytes(), 3 * kOutputBytes);
  EXPECT_EQ(kernels[0], "FusedConv");
  EXPECT_EQ(kernels[1], "MaxPool");
  EXPECT_EQ(std::count(kernels.begin(), kernels.end(), "ConvInputGrad"), 0);
  const auto unpooling = std::find(kernels.begin(), kernels.end(), "MaxPoolGrad");
  ASSERT_NE(unpooling, kernels.end());
  EXPECT_EQ(std::count(unpooling, kernels.end(), "ReluGrad"), 0);
}

TEST(Layers, ARecurrentStepHasTheSameKernelsForAnyLength) {
  const auto kernels_for = [](int64_t time) {
    const auto graph = make_graph();
    const Value x = graph->placeholder({DType::kFloat32, {kUnknown, time, 3}}, "x");
    const Value step = descend(*graph, recurrent(*graph, x, {}, {}, "lstm", {"lstm", 4})[0]);
    return open_session(graph).prepare({step}, 1, zeros_for(x, 2))->kernel_names();
  };
  EXPECT_EQ(kernels_for(2), kernels_for(300));
}

}  // namespace
}  // namespace tenterhook
