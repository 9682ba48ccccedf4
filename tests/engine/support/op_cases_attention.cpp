#include <algorithm>
#include <cmath>

#include "support/op_cases.h"

namespace tenterhook {
namespace {

constexpr double kAttentionScale = 0.75;

struct AttentionShapes {
  Shape query;
  Shape key;
  int64_t value_size;
  std::vector<Shape> masks = {};
};

/// The weight of each key for one query, where `at` is (example, query, head).
Numbers attention_weights(const Arrays& x, const Index& at, bool is_causal) {
  Numbers weights(x[1].shape[1]);
  double sum = 0;
  for (int64_t key = 0; key < x[1].shape[1] && (!is_causal || key <= at[1]); ++key) {
    const auto hides = [&](const Array& mask) { return mask({at[0], at[2], at[1], key}) == 0; };
    if (std::any_of(x.begin() + 3, x.end(), hides)) continue;
    double product = 0;
    for (int64_t i = 0; i < x[0].shape[3]; ++i) {
      product += x[0]({at[0], at[1], at[2], i}) * x[1]({at[0], key, at[2], i});
    }
    sum += weights[key] = std::exp(kAttentionScale * product);
  }
  for (double& weight : weights) weight = sum == 0 ? 0 : weight / sum;
  return weights;
}

void add_attention(OpCases& cases, const AttentionShapes& shapes, bool is_causal) {
  const Shape& key = shapes.key;
  std::vector<InputSpec> inputs{
      {shapes.query, -1, 1}, {key}, {{key[0], key[1], key[2], shapes.value_size}}};
  for (const Shape& mask : shapes.masks) inputs.push_back({mask, 0, 3, DType::kInt32});
  cases.push_back({is_causal ? "Attention, causal" : "Attention", inputs,
                   [=](Graph& g, Values x) {
                     for (Value& input : x) input = g.cast(input, x[0].dtype());
                     const auto masks = static_cast<int64_t>(shapes.masks.size());
                     return g.op(
                         "Attention", x,
                         {{"scale", kAttentionScale}, {"causal", is_causal}, {"masks", masks}});
                   },
                   [=](const Arrays& x) {
                     Numbers weights;
                     return Array::generate({key[0], shapes.query[1], key[2], shapes.value_size},
                                            [&](const Index& at) {
                                              if (at[3] == 0)
                                                weights = attention_weights(x, at, is_causal);
                                              double sum = 0;
                                              for (int64_t i = 0; i < key[1]; ++i)
                                                sum += weights[i] * x[2]({at[0], i, at[2], at[3]});
                                              return sum;
                                            });
                   }});
}

}  // namespace

void add_attention_cases(OpCases& cases) {
  const std::vector<AttentionShapes> all{
      {{2, 3, 2, 4}, {2, 5, 2, 4}, 3},
      {{1, 1, 1, 1}, {1, 1, 1, 1}, 1},
      {{1, 9, 1, 1}, {1, 7, 1, 1}, 1, {{9, 7}}},
      // A query that all examples share, and a mask of each kind.
      {{1, 4, 2, 17}, {3, 3, 2, 17}, 2, {{3, 1, 1, 3}, {3, 1, 4, 1}, {3, 2, 4, 3}}},
      {{0, 3, 1, 2}, {0, 3, 1, 2}, 2},
      {{2, 0, 1, 2}, {2, 3, 1, 2}, 2},
      {{2, 3, 1, 2}, {2, 0, 1, 2}, 2},
      // Several tiles each way, and enough heads for the threads.
      {{1, 195, 1, 2}, {1, 201, 1, 2}, 2, {{1, 1, 1, 201}}},
      {{5, 20, 3, 16}, {5, 21, 3, 16}, 70}};
  for (const AttentionShapes& shapes : all) {
    for (const bool is_causal : {false, true}) add_attention(cases, shapes, is_causal);
  }
}

}  // namespace tenterhook
