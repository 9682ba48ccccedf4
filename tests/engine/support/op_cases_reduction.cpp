#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "support/op_cases.h"

namespace tenterhook {
namespace {

using Summary = double (*)(const Numbers&);

struct Reduction {
  Shape shape;
  Integers axes;
};

const std::vector<Reduction> kReductions = {
    {{}, {}},         {{1}, {0}},          {{19}, {0}},
    {{5, 3}, {0}},    {{5, 17}, {-1}},     {{6, 35}, {0}},
    {{3, 4}, {1, 0}}, {{2, 3, 4}, {1}},    {{2, 3, 4}, {0, 2}},
    {{4, 1}, {1}},    {{2, 3, 4}, {1, 2}}, {{0, 3}, {1}}};
const std::vector<Reduction> kLongReductions = {{{9001}, {0}}, {{2050, 3}, {0}}};

Array reduce(const Array& x, const Integers& axes, bool keep_dims, Summary summary) {
  Shape kept = x.shape;
  Shape dropped;
  for (int axis = 0; axis < kept.rank(); ++axis) {
    const auto is_this = [&](int64_t given) { return (given + kept.rank()) % kept.rank() == axis; };
    if (std::any_of(axes.begin(), axes.end(), is_this)) {
      kept[axis] = 1;
    } else {
      dropped.push_back(kept[axis]);
    }
  }
  Array positions{kept, Numbers(kept.elements())};
  std::iota(positions.values.begin(), positions.values.end(), 0);
  std::vector<Numbers> groups(kept.elements());
  Array::generate(x.shape, [&](const Index& i) {
    groups[static_cast<size_t>(positions(i))].push_back(x(i));
    return 0;
  });
  Array result{keep_dims ? kept : dropped, {}};
  for (const Numbers& group : groups) result.values.push_back(summary(group));
  return result;
}

void add_reduction(OpCases& cases, const std::string& op, Summary summary, InputSpec input,
                   const std::vector<Reduction>& reductions = kReductions) {
  for (const Reduction& r : reductions) {
    input.shape = r.shape;
    for (const bool keep : {false, true}) {
      cases.push_back({op,
                       {input},
                       [=](Graph& g, const Values& x) { return g.reduce(op, x[0], r.axes, keep); },
                       [=](const Arrays& x) { return reduce(x[0], r.axes, keep, summary); }});
    }
  }
}

double sum(const Numbers& x) { return std::accumulate(x.begin(), x.end(), 0.0); }
double mean(const Numbers& x) { return sum(x) / static_cast<double>(x.size()); }
double product(const Numbers& x) {
  return std::accumulate(x.begin(), x.end(), 1.0, std::multiplies<>());
}
double largest(const Numbers& x) { return *std::max_element(x.begin(), x.end()); }
double smallest(const Numbers& x) { return *std::min_element(x.begin(), x.end()); }

double log_sum_exp(const Numbers& x) {
  return std::log(std::accumulate(
      x.begin(), x.end(), 0.0, [](double total, double next) { return total + std::exp(next); }));
}

void add_arg_extremum(OpCases& cases, const std::string& op, Summary summary) {
  for (const int axis : {0, 1, -1}) {
    // Whole numbers, so that there are ties.
    for (const InputSpec& input :
         {InputSpec{{4, 5, 6}}, InputSpec{{4, 5, 6}, 0, 3, DType::kInt32}}) {
      cases.push_back({op,
                       {input},
                       [=](Graph& g, const Values& x) {
                         return g.op(op, x, {{"axis", axis}});
                       },
                       [=](const Arrays& x) { return reduce(x[0], {axis}, false, summary); }});
    }
  }
}

Array log_softmax(const Array& x) {
  const Array normalizer = reduce(x, {-1}, true, log_sum_exp);
  return Array::generate(x.shape, [&](const Index& i) { return x(i) - normalizer(i); });
}

void add_softmax_cases(OpCases& cases, const Shape& shape) {
  const auto applying = [](const char* op) {
    return [op](Graph& g, const Values& x) { return g.op(op, x); };
  };
  const InputSpec logits{shape, -5, 5};
  const Shape rows = shape.slice(0, shape.rank() - 1);
  cases.push_back({"LogSoftmax", {logits}, applying("LogSoftmax"), [](const Arrays& x) {
                     return log_softmax(x[0]);
                   }});
  cases.push_back({"Softmax", {logits}, applying("Softmax"), [](const Arrays& x) {
                     Array y = log_softmax(x[0]);
                     for (double& value : y.values) value = std::exp(value);
                     return y;
                   }});
  cases.push_back({"SoftmaxCrossEntropy",
                   {{shape, 0, 0.5}, logits},
                   applying("SoftmaxCrossEntropy"),
                   [shape](const Arrays& x) {
                     const Array y = log_softmax(x[1]);
                     const auto term = [&](const Index& i) { return -x[0](i) * y(i); };
                     return reduce(Array::generate(shape, term), {-1}, false, sum);
                   }});
  cases.push_back({"SparseSoftmaxCrossEntropy",
                   {{rows, 0, static_cast<double>(shape.back()), DType::kInt32}, logits},
                   applying("SparseSoftmaxCrossEntropy"),
                   [rows](const Arrays& x) {
                     const Array y = log_softmax(x[1]);
                     return Array::generate(rows, [&](Index i) {
                       i.push_back(static_cast<int64_t>(x[0](i)));
                       return -y(i);
                     });
                   }});
}

}  // namespace

void add_reduction_cases(OpCases& cases) {
  const InputSpec whole{{}, -1, 3, DType::kInt32};
  for (const InputSpec& input : {InputSpec{{}, -1.2, 1.2}, whole}) {
    add_reduction(cases, "Sum", sum, input);
    add_reduction(cases, "Prod", product, input);
    add_reduction(cases, "Max", largest, input);
    add_reduction(cases, "Min", smallest, input);
  }
  add_reduction(cases, "Mean", mean, {});
  add_reduction(cases, "Sum", sum, {{}, 0, 1}, kLongReductions);
  add_reduction(cases, "Mean", mean, {{}, 0, 1}, kLongReductions);
  add_reduction(cases, "Sum", sum, {}, {{{0, 3}, {0}}, {{0}, {0}}});
  add_reduction(cases, "Any", largest, {{}, 0, 1.3, DType::kBool});
  add_reduction(cases, "All", smallest, {{}, 0.7, 2, DType::kBool});
  add_arg_extremum(cases, "ArgMax", [](const Numbers& x) {
    return static_cast<double>(std::max_element(x.begin(), x.end()) - x.begin());
  });
  add_arg_extremum(cases, "ArgMin", [](const Numbers& x) {
    return static_cast<double>(std::min_element(x.begin(), x.end()) - x.begin());
  });
  for (const Shape& shape :
       std::vector<Shape>{{1}, {4, 1}, {5, 3}, {3, 16}, {2, 2, 37}, {0, 4}, {1700, 10}}) {
    add_softmax_cases(cases, shape);
  }
}

}  // namespace tenterhook
