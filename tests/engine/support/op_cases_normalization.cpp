#include <cmath>

#include "support/op_cases.h"

namespace tenterhook {
namespace {

constexpr double kEpsilon = 0.01;

Array normalized(const Arrays& x, bool by_batch) {
  const int64_t columns = x[0].shape.back();
  const int64_t total = x[0].shape.elements();
  const auto line_of = [&](int64_t at) { return by_batch ? at % columns : at / columns; };
  const auto count = static_cast<double>(by_batch ? total / columns : columns);
  Numbers means(total + columns);
  Numbers variances = means;
  for (int64_t at = 0; at < total; ++at) means[line_of(at)] += x[0].values[at] / count;
  for (int64_t at = 0; at < total; ++at) {
    variances[line_of(at)] += std::pow(x[0].values[at] - means[line_of(at)], 2) / count;
  }
  Array y = x[0];
  for (int64_t at = 0; at < total; ++at) {
    const double standard =
        (y.values[at] - means[line_of(at)]) / std::sqrt(variances[line_of(at)] + kEpsilon);
    y.values[at] = standard * x[1].values[at % columns] + x[2].values[at % columns];
  }
  return y;
}

void add_masked_softmax(OpCases& cases, const Shape& shape, const std::optional<Shape>& mask,
                        bool is_causal) {
  std::vector<InputSpec> inputs{{shape}};
  if (mask) inputs.push_back({*mask, 0, 2, DType::kInt32});
  cases.push_back(
      {is_causal ? "MaskedSoftmax, causal" : "MaskedSoftmax", inputs,
       [=](Graph& g, const Values& x) {
         Values operands{x[0]};
         if (mask) operands.push_back(g.cast(x[1], x[0].dtype()));
         return g.op("MaskedSoftmax", operands, {{"scale", 0.5}, {"causal", is_causal}});
       },
       [=](const Arrays& x) {
         const auto weight = [&](const Index& at) {
           const bool is_hidden =
               (mask && x[1](at) == 0) || (is_causal && at.back() > at[at.size() - 2]);
           return is_hidden ? 0 : std::exp(x[0](at) / 2);
         };
         return Array::generate(shape, [&](const Index& at) {
           double sum = 0;
           Index other = at;
           for (other.back() = 0; other.back() < shape.back(); ++other.back()) sum += weight(other);
           return sum == 0 ? 0 : weight(at) / sum;
         });
       }});
}

}  // namespace

void add_normalization_cases(OpCases& cases) {
  for (const Shape& shape : {Shape{5, 3}, Shape{2, 3, 4, 17}, Shape{1, 8}, Shape{590, 1},
                             Shape{0, 4}, Shape{1100, 33}}) {
    for (const std::string op : {"BatchNorm", "LayerNorm"}) {
      cases.push_back({op,
                       {{shape}, {{shape.back()}}, {{shape.back()}}},
                       [=](Graph& g, const Values& x) {
                         return g.op(op, x, {{"epsilon", kEpsilon}});
                       },
                       [=](const Arrays& x) { return normalized(x, op == "BatchNorm"); }});
    }
  }
  for (const bool is_causal : {false, true}) {
    add_masked_softmax(cases, {3, 4}, {}, is_causal);
    add_masked_softmax(cases, {1, 19, 17}, Shape{19, 17}, is_causal);
    add_masked_softmax(cases, {4, 2, 3, 2}, Shape{4, 1, 1, 2}, is_causal);
    add_masked_softmax(cases, {2, 2, 5, 9}, Shape{2, 1, 5, 1}, is_causal);
    add_masked_softmax(cases, {0, 3, 3}, Shape{3}, is_causal);
    add_masked_softmax(cases, {10, 2, 33, 32}, Shape{10, 1, 1, 32}, is_causal);
  }
}

}  // namespace tenterhook
