#include <gtest/gtest.h>

#include "cpu/cpu_device.h"
#include "support/built_case.h"

// The products that take another way for large or sparse operands.

namespace tenterhook {
namespace {

Tensor random_floats(const Shape& shape, uint64_t stream) {
  return floats(shape, random_numbers(shape.elements(), -1, 1, stream));
}

Tensor compute(const KernelTable& kernels, int threads, const std::vector<Tensor>& operands,
               const std::function<Value(Graph&, const Values&)>& build) {
  const auto graph = make_graph();
  Values inputs;
  Feeds feeds;
  for (const Tensor& operand : operands) {
    inputs.push_back(graph->placeholder(operand.type(), "x"));
    feeds.push_back({inputs.back(), operand});
  }
  return Session(graph, {make_cpu_device(kernels, threads), nullptr})
      .run({build(*graph, inputs)}, feeds)[0];
}

TEST(Products, ALargeOneEqualsItsHalvesToTheBit) {
  constexpr int64_t kRows = 390;
  constexpr int64_t kDepth = 1027;
  constexpr int64_t kColumns = 1030;
  const KernelTable& kernels = *testable_kernels()[0];
  if (kernels.pack == nullptr) GTEST_SKIP() << "Eigen makes its own blocks.";
  for (const bool transposed : {false, true}) {
    const std::vector<Tensor> operands{
        random_floats(transposed ? Shape{kDepth, kRows} : Shape{kRows, kDepth}, 1),
        random_floats(transposed ? Shape{kColumns, kDepth} : Shape{kDepth, kColumns}, 2),
        random_floats({kColumns}, 3)};
    const auto layer = [transposed](Graph& g, const Value& a, const Values& x) {
      return g.op(transposed ? "Tanh" : "Relu",
                  {g.add(g.matmul(a, x[1], transposed, transposed), x[2])});
    };
    const Tensor whole =
        compute(kernels, 2, operands, [&](Graph& g, const Values& x) { return layer(g, x[0], x); });
    const Tensor halves = compute(kernels, 1, operands, [&](Graph& g, const Values& x) {
      const auto half = [&](int64_t first) {
        return layer(g, g.slice(x[0], transposed ? 1 : 0, first, kRows / 2), x);
      };
      return g.concat({half(0), half(kRows / 2)}, 0);
    });
    EXPECT_TRUE(whole.is_identical_to(halves)) << transposed;
  }
}

TEST(Products, SumsOverManyRowsAreSharedOutWithoutLosingAny) {
  const std::vector<Tensor> operands{random_floats({3101, 9}, 1), random_floats({3101, 70}, 2)};
  const auto sums = [](Graph& g, const Values& x) {
    return g.concat({g.matmul(x[0], x[1], true), g.reduce("Mean", x[1], {0}, true)}, 0);
  };
  const Array expected = Array::generate({10, 70}, [&](const Index& at) {
    double sum = 0;
    for (int64_t row = 0; row < 3101; ++row) {
      sum += (at[0] < 9 ? operands[0].at(row * 9 + at[0]) : 1.0 / 3101) *
             operands[1].at(row * 70 + at[1]);
    }
    return sum;
  });
  for (const KernelTable* kernels : testable_kernels()) {
    const Tensor found = compute(*kernels, 1, operands, sums);
    EXPECT_TRUE(is_close(found, expected, 5e-5)) << kernels->name;
    EXPECT_TRUE(found.is_identical_to(compute(*kernels, 3, operands, sums))) << kernels->name;
  }
}

// A gradient is linear, so that of a sparse operand is the difference of two dense ones.
TEST(Products, ConvolutionsGradientsMaySkipZeros) {
  const Attrs window{{"strides", Integers{1, 1}}, {"padding", std::string("same")}};
  for (const int64_t channels : {15, 70}) {
    const Shape output{3, 9, 10, 21};
    const Tensor sparse = random_floats(output, 3);
    for (int64_t i = 0; i < sparse.elements(); ++i) {
      if (sparse.at(i) < 0.7) sparse.data<float>()[i] = 0;
    }
    const std::vector<Tensor> operands{random_floats({3, 9, 10, channels}, 1),
                                       random_floats({3, 3, channels, 21}, 2), sparse};
    for (const char* op : {"ConvInputGrad", "ConvKernelGrad"}) {
      const auto direct = [&](Graph& g, const Values& x) { return g.op(op, x, window); };
      const Tensor expected = compute(baseline_kernels(), 1, operands, [&](Graph& g, Values x) {
        for (Value& value : x) value = g.cast(value, DType::kFloat64);
        return g.sub(direct(g, {x[0], x[1], g.add(x[2], 1)}),
                     direct(g, {x[0], x[1], g.fill_like(x[2], 1)}));
      });
      for (const KernelTable* kernels : testable_kernels()) {
        const Tensor found = compute(*kernels, 1, operands, direct);
        EXPECT_TRUE(is_close(found, expected, 1e-5)) << op << " on " << kernels->name;
        EXPECT_TRUE(found.is_identical_to(compute(*kernels, 3, operands, direct)));
      }
    }
  }
}

}  // namespace
}  // namespace tenterhook
