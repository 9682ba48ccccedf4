#include <gtest/gtest.h>

#include <cstring>

#include "core/random.h"
#include "cpu/product.h"
#include "support/built_case.h"

namespace tenterhook {
namespace {

double to_eight_digits(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, 8)), exponent - 8);
}

/// A matrix in either layout, with NaN in the gaps between its lines.
struct GappedMatrix {
  GappedMatrix(int64_t rows, int64_t columns, bool is_transposed, uint64_t stream)
      : memory(Tensor::filled({DType::kFloat32, {rows + 3, columns + 3}}, std::nan(""))),
        view{memory.raw(), is_transposed ? 1 : columns + 3, is_transposed ? rows + 3 : 1} {
    const Numbers numbers = random_numbers(rows * columns, -1, 1, stream);
    for (int64_t i = 0; i < rows * columns; ++i)
      at(i / columns, i % columns) = static_cast<float>(numbers[i]);
  }
  float& at(int64_t row, int64_t column) const {
    return memory.data<float>()[row * view.row_stride + column * view.column_stride];
  }

  Tensor memory;
  MatrixView view;
};

/// A product whose sizes, layouts and options all follow from `seed`.
struct RandomProduct {
  explicit RandomProduct(uint64_t seed)
      : random(seed, 0, 0),
        rows(1 + random.below(0, seed % 4 == 0 ? 110 : 14)),
        columns(1 + random.below(1, seed % 4 == 1 ? 140 : 20)),
        depth(random.below(2, seed % 4 == 2 ? 700 : 40)),
        a(rows, depth, flips(3), seed),
        b(depth, columns, flips(4), seed + 1000),
        start(rows, columns, false, seed + 2000),
        bias(1, columns, false, seed + 3000) {}

  bool flips(uint64_t coin) const { return random.below(coin, 2) == 0; }

  Tensor compute(const KernelTable& table) const {
    Tensor out = start.memory.clone();
    const Tensor packed = Tensor::filled(
        {DType::kFloat32, {round_up(depth, kPackingGranule), round_up(columns, kPackingGranule)}},
        std::nan(""));
    GemmArgs gemm{rows,     columns,   depth,       a.view,
                  b.view,   out.raw(), columns + 3, flips(5) ? bias.memory.raw() : nullptr,
                  flips(6), nullptr,   flips(7),    flips(8)};
    if (gemm.is_packed) {
      table.pack(b.view, depth, columns, packed.raw());
      gemm.b.data = packed.raw();
    }
    table.gemm(gemm);
    return out;
  }

  double expected(int64_t row, int64_t column) const {
    if (row >= rows || column >= columns) return std::nan("");
    double sum = (flips(5) ? bias.at(0, column) : 0.0) + (flips(7) ? start.at(row, column) : 0.0);
    for (int64_t p = 0; p < depth; ++p)
      sum += to_eight_digits(a.at(row, p)) * to_eight_digits(b.at(p, column));
    return flips(6) ? std::max(sum, 0.0) : sum;
  }

  RandomStream random;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  GappedMatrix a;
  GappedMatrix b;
  GappedMatrix start;
  GappedMatrix bias;
};

TEST(Bfloat16, AProductIsThatOfTheRoundedFactorsAndWritesNothingElse) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const RandomProduct product(seed);
    const Array expected = Array::generate(product.start.memory.shape(), [&](const Index& at) {
      return product.expected(at[0], at[1]);
    });
    for (const KernelTable* table : testable_bfloat16_kernels()) {
      const Tensor found = product.compute(*table);
      for (int64_t i = 0; i < found.elements(); ++i) {
        const double want = expected.values[i];
        ASSERT_TRUE(std::isnan(want) ? std::isnan(found.at(i))
                                     : std::abs(found.at(i) - want) < 5e-5)
            << table->name << ", seed " << seed << ", element " << i;
      }
    }
  }
}

TEST(Bfloat16, RoundsTiesToEvenAndKeepsWhatIsNotFinite) {
  const Numbers given{1 + 0x1p-8, 1 + 0x3p-8, -1 - 0x1.01p-8, 3.4e38, -HUGE_VAL, 0};
  const Numbers rounded{1, 1 + 0x1p-6, -1 - 0x1p-7, HUGE_VAL, -HUGE_VAL};
  const Tensor a = floats({6, 1}, given);
  // Adding to the bits of this NaN would carry it round to zero.
  std::memset(a.data<float>() + 5, 0xff, sizeof(float));
  const Tensor ones = floats({1, 2}, {1, 1});
  for (const KernelTable* table : testable_bfloat16_kernels()) {
    const Tensor out({DType::kFloat32, {6, 2}});
    table->gemm(
        {6, 2, 1, {a.raw(), 1, 1}, {ones.raw(), 2, 1}, out.raw(), 2, nullptr, false, nullptr});
    for (int64_t i = 0; i < 5; ++i)
      EXPECT_EQ(out.at(2 * i), rounded[i]) << table->name << ", " << i;
    EXPECT_TRUE(std::isnan(out.at(10))) << table->name;
  }
}

TEST(Bfloat16, EveryLayerStaysNearFloat32AndIsTheSameOnAnyNumberOfThreads) {
  for (const auto add_cases :
       {add_matmul_cases, add_window_cases, add_sequence_cases, add_attention_cases}) {
    OpCases cases;
    add_cases(cases);
    bool is_any_rounded = false;
    for (const OpCase& op_case : cases) {
      SCOPED_TRACE(describe(op_case));
      const BuiltCase built(op_case, DType::kFloat32);
      const Feeds feeds = built.feeds(draw_inputs(op_case));
      const Tensor plain = built.session(baseline_kernels()).run({built.fetches[0]}, feeds)[0];
      const KernelTable& table = *testable_bfloat16_kernels()[0];
      const auto alone = built.session(table, 1).run(built.fetches, feeds);
      const auto shared = built.session(table, 3).run(built.fetches, feeds);
      EXPECT_TRUE(is_close(alone[0], plain, 0.1));
      is_any_rounded = is_any_rounded || !is_close(alone[0], plain, 1e-4);
      for (size_t i = 0; i < alone.size(); ++i)
        EXPECT_TRUE(alone[i].is_identical_to(shared[i])) << i;
    }
    EXPECT_TRUE(is_any_rounded) << cases[0].name;
  }
}

}  // namespace
}  // namespace tenterhook
