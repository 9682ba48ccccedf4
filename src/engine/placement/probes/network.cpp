#include "placement/probe.h"

// The ops that layers and their losses are made of.

namespace tenterhook {
namespace {

Attrs sliding(const Shape& input, int64_t stride, int64_t dilation, const char* padding) {
  const auto axes = static_cast<size_t>(input.rank() - 2);
  return {{"strides", Integers(axes, stride)},
          {"dilations", Integers(axes, dilation)},
          {"padding", padding}};
}

// TF32 would round these to 1.
Value just_above_one(ProbeGraph& g, const Shape& shape) {
  return g.input(Tensor::filled({g.float_type(), shape}, 1 + 0x1p-12));
}

void add_products(Probes& probes) {
  probes.push_back({"MatMul", [](ProbeGraph& g) {
                      const Value y = g.matmul(g.reals({37, 130}), g.reals({130, 19}));
                      return g.with_gradients(g.matmul(y, g.reals({5, 37}), true, true));
                    }});
  for (const char* activation : {"Relu", "Tanh"}) {
    probes.push_back({text("FusedMatMul, with ", activation), [=](ProbeGraph& g) {
                        const Value product = g.matmul(g.reals({64, 32}), g.reals({32, 48}));
                        return g.with_gradients(g.op(activation, {g.add(product, g.reals({48}))}));
                      }});
  }
  probes.push_back({"FusedMatMul, of NaN", [](ProbeGraph& g) {
                      const Value product =
                          g.matmul(g.op("Sqrt", {g.reals({64, 4}, -0.25, 2)}), g.reals({4, 48}));
                      return Values{g.op("Relu", {g.add(product, g.reals({48}))})};
                    }});
  probes.push_back({"BatchMatMul", [](ProbeGraph& g) {
                      return g.with_gradients(g.batch_matmul(g.reals({3, 4, 9, 7}),
                                                             g.reals({3, 1, 5, 7}), false, true));
                    }});
  probes.push_back({"MatMul, in full precision", [](ProbeGraph& g) {
                      const Value x = just_above_one(g, {128, 128});
                      return Values{g.matmul(x, x)};
                    }});
}

void add_convolution(Probes& probes, const Shape& input, const Shape& kernel,
                     const Attrs& settings) {
  probes.push_back({text("Conv, of ", input, " by ", kernel), [=](ProbeGraph& g) {
                      const Value y = g.op("Conv", {g.reals(input), g.reals(kernel)}, settings);
                      return g.with_gradients(y);
                    }});
}

void add_windows(Probes& probes) {
  const Shape line{3, 20, 5};
  const Shape image{4, 12, 12, 8};
  const Shape clip{2, 5, 6, 7, 3};
  add_convolution(probes, line, {3, 5, 4}, sliding(line, 1, 2, "causal"));
  add_convolution(probes, image, {3, 3, 8, 16}, sliding(image, 2, 1, "same"));
  add_convolution(probes, clip, {2, 3, 2, 3, 5}, sliding(clip, 1, 1, "valid"));
  probes.push_back({"FusedConv", [=](ProbeGraph& g) {
                      const Value y = g.op("Conv", {g.reals(image), g.reals({3, 3, 8, 16})},
                                           sliding(image, 1, 1, "same"));
                      return Values{g.op("Relu", {g.add(y, g.reals({16}))})};
                    }});
  probes.push_back({"Conv, in full precision", [=](ProbeGraph& g) {
                      return Values{
                          g.op("Conv", {just_above_one(g, image), just_above_one(g, {3, 3, 8, 16})},
                               sliding(image, 1, 1, "valid"))};
                    }});
  const Attrs pooled{{"strides", Integers{2, 2}}, {"sizes", Integers{3, 3}}, {"padding", "same"}};
  for (const char* op : {"MaxPool", "AveragePool"}) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        const Value x = g.op("Relu", {g.reals(image)});
                        return g.with_gradients(g.op(op, {x}, pooled));
                      }});
  }
}

void add_rows(Probes& probes) {
  for (const char* op : {"BatchNorm", "LayerNorm"}) {
    probes.push_back(
        {op, [=](ProbeGraph& g) {
           return g.with_gradients(
               g.op(op, {g.reals({300, 70}), g.reals({70}), g.reals({70})}, {{"epsilon", 1e-3}}));
         }});
  }
  for (const char* op : {"Softmax", "LogSoftmax"}) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        return g.with_gradients(g.op(op, {g.reals({9, 1100}, -6, 6)}));
                      }});
  }
  probes.push_back({"MaskedSoftmax", [](ProbeGraph& g) {
                      const Value mask = g.cast(g.integers({3, 1, 9}, 0, 2), g.float_type());
                      return g.with_gradients(g.op("MaskedSoftmax", {g.reals({3, 9, 9}), mask},
                                                   {{"scale", 0.5}, {"causal", true}}));
                    }});
  probes.push_back(
      {"SoftmaxCrossEntropy", [](ProbeGraph& g) {
         const Value labels = g.op("Softmax", {g.reals({50, 10})});
         return g.with_gradients(g.op("SoftmaxCrossEntropy", {labels, g.reals({50, 10})}));
       }});
  probes.push_back({"SparseSoftmaxCrossEntropy", [](ProbeGraph& g) {
                      return g.with_gradients(g.op("SparseSoftmaxCrossEntropy",
                                                   {g.integers({50}, 0, 10), g.reals({50, 10})}));
                    }});
}

Values recur(ProbeGraph& g, const std::string& cell) {
  constexpr int64_t kBatch = 7;
  constexpr int64_t kUnits = 12;
  const bool is_gru = cell == "gru";
  const int64_t width = kUnits * (is_gru ? 3 : 4);
  const Value y =
      g.op("Recurrent",
           {g.reals({kBatch, 5, width}), g.reals({kUnits, width}, -0.25, 0.25), g.reals({width}),
            g.reals({kBatch, kUnits * (is_gru ? 1 : 2)}, -1, 1), g.integers({kBatch}, 0, 6)},
           {{"cell", cell}, {"reverse", is_gru}, {"has_state", true}, {"has_lengths", true}});
  return g.with_gradients(g.concat({g.reshape(y, {kBatch, kUnknown}), y.node->output(1)}, 1));
}

void add_sequences(Probes& probes) {
  for (const char* cell : {"gru", "lstm"}) {
    probes.push_back({text("Recurrent, ", cell), [=](ProbeGraph& g) { return recur(g, cell); }});
  }
  probes.push_back(
      {"Linear algebra", [](ProbeGraph& g) {
         const Value ids = g.constant(Tensor::from_values(DType::kInt32, {5}, {0, 1, 2, 3, 4}));
         const Value diagonal = g.op("OneHot", {ids}, {{"depth", 5}, {"dtype", g.float_type()}});
         const Value a = g.add(g.reals({3, 5, 5}, -0.5, 0.5), g.mul(diagonal, 4));
         return g.with_gradients(g.op("Solve", {a, g.op("Cholesky", {a})}));
       }});
  probes.push_back({"CtcLoss", [](ProbeGraph& g) {
                      return g.with_gradients(
                          g.op("CtcLoss",
                               {g.reals({6, 50, 5}, -3, 0), g.integers({6}, 44, 51),
                                g.integers({6, 20}, 1, 5), g.integers({6}, 0, 21)},
                               {{"blank", 0}}));
                    }});
  probes.push_back({"CtcGreedyDecode", [](ProbeGraph& g) {
                      return Values{g.op("CtcGreedyDecode",
                                         {g.reals({6, 50, 5}), g.integers({6}, 0, 51)},
                                         {{"blank", 0}, {"merges_repeats", true}})};
                    }});
}

}  // namespace

void add_network_probes(Probes& probes) {
  add_products(probes);
  add_windows(probes);
  add_rows(probes);
  add_sequences(probes);
}

}  // namespace tenterhook
