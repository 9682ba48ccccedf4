#include <algorithm>

#include "support/op_cases.h"

// Ops that work along one axis: Pad, Tile, CumSum, TopK and OrderedSums.

namespace tenterhook {
namespace {

Shape resized(Shape shape, int axis, int64_t length) {
  shape[axis] = length;
  return shape;
}

Index moved(Index at, int axis, int64_t position) {
  at[axis] = position;
  return at;
}

void add_extensions(OpCases& cases, const Shape& shape, int axis) {
  const int64_t length = shape[axis];
  cases.push_back(
      {text("Pad ", axis),
       {{shape}},
       [=](Graph& g, const Values& x) {
         return g.op("Pad", x, {{"axis", axis}, {"before", 2}, {"after", 1}, {"value", 0.5}});
       },
       [=](const Arrays& x) {
         return Array::generate(resized(shape, axis, length + 3), [&](const Index& at) {
           const int64_t from = at[axis] - 2;
           return from >= 0 && from < length ? x[0](moved(at, axis, from)) : 0.5;
         });
       }});
  for (const int times : {0, 3}) {
    cases.push_back({text("Tile ", axis),
                     {{shape}},
                     [=](Graph& g, const Values& x) {
                       return g.op("Tile", x, {{"axis", axis}, {"times", times}});
                     },
                     [=](const Arrays& x) {
                       return Array::generate(resized(shape, axis, length * times),
                                              [&](const Index& at) {
                                                return x[0](moved(at, axis, at[axis] % length));
                                              });
                     }});
  }
}

void add_running_sum(OpCases& cases, const InputSpec& input, int axis, bool reverse,
                     bool exclusive) {
  cases.push_back(
      {text("CumSum ", axis),
       {input},
       [=](Graph& g, const Values& x) {
         return g.op("CumSum", x, {{"axis", axis}, {"reverse", reverse}, {"exclusive", exclusive}});
       },
       [=](const Arrays& x) {
         return Array::generate(input.shape, [&](const Index& at) {
           double sum = exclusive ? 0 : x[0](at);
           for (int64_t i = 0; i < input.shape[axis]; ++i) {
             if (reverse ? i > at[axis] : i < at[axis]) sum += x[0](moved(at, axis, i));
           }
           return sum;
         });
       }});
}

void add_top_k(OpCases& cases, const InputSpec& input, int k, int output) {
  const int last = input.shape.rank() - 1;
  cases.push_back({text("TopK ", output),
                   {input},
                   [=](Graph& g, const Values& x) {
                     return g.op("TopK", x, {{"k", k}}).node->output(output);
                   },
                   [=](const Arrays& x) {
                     return Array::generate(resized(input.shape, last, k), [&](const Index& at) {
                       std::vector<std::pair<double, double>> ranked;
                       ranked.reserve(input.shape.back());
                       for (int64_t i = 0; i < input.shape.back(); ++i)
                         ranked.emplace_back(-x[0](moved(at, last, i)), i);
                       std::sort(ranked.begin(), ranked.end());
                       return output == 0 ? -ranked[at[last]].first : ranked[at[last]].second;
                     });
                   }});
}

void add_ordered_sums(OpCases& cases, int relation) {
  cases.push_back({text("OrderedSums ", relation),
                   {{{11}}, {{11}, 0, 4, DType::kInt32}},
                   [=](Graph& g, const Values& x) {
                     return g.op("OrderedSums", {x[0], g.cast(x[1], DType::kFloat64)},
                                 {{"relation", relation}});
                   },
                   [=](const Arrays& x) {
                     return Array::generate({11}, [&](const Index& at) {
                       double sum = 0;
                       for (int64_t j = 0; j < 11; ++j) {
                         const double gap = x[1]({j}) - x[1](at);
                         const bool counts[] = {gap >= 0, gap <= 0, gap == 0, gap == 0 && j < at[0],
                                                gap == 0 && j > at[0]};
                         if (counts[relation]) sum += x[0]({j});
                       }
                       return sum;
                     });
                   }});
}

}  // namespace

void add_axis_cases(OpCases& cases) {
  for (int relation = 0; relation < 5; ++relation) add_ordered_sums(cases, relation);
  for (const Shape& shape : {Shape{2, 3, 4}, Shape{0, 2, 1}}) {
    for (int axis = 0; axis < 3; ++axis) {
      add_extensions(cases, shape, axis);
      add_running_sum(cases, {shape}, axis, axis == 1, false);
      add_running_sum(cases, {shape}, axis, axis != 1, true);
    }
  }
  add_running_sum(cases, {{3, 5}, -9, 9, DType::kInt32}, 1, false, false);
  for (const int output : {0, 1}) {
    add_top_k(cases, {{2, 3, 7}}, 3, output);
    add_top_k(cases, {{5}}, 5, output);
    add_top_k(cases, {{0, 4}}, 2, output);
    add_top_k(cases, {{3, 4}}, 0, output);
    add_top_k(cases, {{4, 9}, 0, 3, DType::kInt64}, 4, output);
  }
}

}  // namespace tenterhook
