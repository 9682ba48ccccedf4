#include <algorithm>
#include <cmath>

#include "support/op_cases.h"

namespace tenterhook {
namespace {

struct Recurrence {
  std::string cell;
  int64_t batch, time, units;
  bool is_reversed;
  /// Whether there is an initial state, and lengths.
  bool has_options;

  int64_t width() const { return units * (cell == "gru" ? 3 : 4); }
  int64_t state_width() const { return units * (cell == "gru" ? 1 : 2); }

  Numbers step(const double* x, const Arrays& inputs, const Numbers& state) const {
    Numbers h = inputs[2].values;
    for (int64_t i = 0; i < units; ++i) {
      for (int64_t j = 0; j < width(); ++j) h[j] += state[i] * inputs[1].values[i * width() + j];
    }
    Numbers next = state;
    for (int64_t u = 0; u < units; ++u) {
      const auto sum = [&](int64_t gate) { return x[gate * units + u] + h[gate * units + u]; };
      if (cell == "gru") {
        const double candidate = std::tanh(x[2 * units + u] + logistic(sum(1)) * h[2 * units + u]);
        next[u] = logistic(sum(0)) * state[u] + (1 - logistic(sum(0))) * candidate;
      } else {
        next[units + u] =
            logistic(sum(1)) * state[units + u] + logistic(sum(0)) * std::tanh(sum(2));
        next[u] = logistic(sum(3)) * std::tanh(next[units + u]);
      }
    }
    return next;
  }

  /// Each row is the sequence of outputs, then the last state.
  Array run(const Arrays& x) const {
    Array result{{batch, time * units + state_width()}, {}};
    for (int64_t row = 0; row < batch; ++row) {
      Numbers state(state_width());
      if (has_options) std::copy_n(&x[3].values[row * state_width()], state_width(), state.begin());
      const int64_t length = has_options ? static_cast<int64_t>(x[4].values[row]) : time;
      Numbers outputs(time * units);
      for (int64_t i = 0; i < length; ++i) {
        const int64_t t = is_reversed ? length - 1 - i : i;
        state = step(&x[0].values[(row * time + t) * width()], x, state);
        std::copy_n(state.begin(), units, &outputs[t * units]);
      }
      for (const Numbers& part : {outputs, state})
        result.values.insert(result.values.end(), part.begin(), part.end());
    }
    return result;
  }
};

void add_recurrence(OpCases& cases, const Recurrence& r) {
  std::vector<InputSpec> inputs{
      {{r.batch, r.time, r.width()}}, {{r.units, r.width()}, -0.3, 0.3}, {{r.width()}, -1, 1}};
  if (r.has_options) {
    inputs.push_back({{r.batch, r.state_width()}, -1, 1});
    inputs.push_back({{r.batch}, 0, static_cast<double>(r.time + 1), DType::kInt32});
  }
  cases.push_back({text("Recurrent ", r.cell, r.is_reversed ? " reversed" : ""), inputs,
                   [=](Graph& g, const Values& x) {
                     const Value y = g.op("Recurrent", x,
                                          {{"cell", r.cell},
                                           {"reverse", r.is_reversed},
                                           {"has_state", r.has_options},
                                           {"has_lengths", r.has_options}});
                     return g.concat({g.reshape_rest(y, 1, {kUnknown}), y.node->output(1)}, 1);
                   },
                   [=](const Arrays& x) { return r.run(x); }});
}

Numbers collapsed(const Numbers& path, double blank) {
  Numbers label;
  for (size_t t = 0; t < path.size(); ++t) {
    if (path[t] != blank && (t == 0 || path[t] != path[t - 1])) label.push_back(path[t]);
  }
  return label;
}

// Tries every path.
double ctc_loss(const Arrays& x, int64_t row, double blank) {
  const int64_t classes = x[0].shape[2];
  const auto frames = static_cast<int64_t>(x[1]({row}));
  Numbers label;
  while (static_cast<double>(label.size()) < x[3]({row}))
    label.push_back(x[2]({row, static_cast<int64_t>(label.size())}));
  double total = 0;
  Array::generate(Shape(Index(frames, classes)), [&](const Index& path) {
    double score = 0;
    for (int64_t t = 0; t < frames; ++t) score += x[0]({row, t, path[t]});
    if (collapsed({path.begin(), path.end()}, blank) == label) total += std::exp(score);
    return 0;
  });
  return -std::log(total);
}

void add_ctc(OpCases& cases, int64_t batch, int blank) {
  const InputSpec scores{{batch, 6, 3}, -3, 0};
  const double first_class = blank == 0 ? 1 : 0;
  cases.push_back({"CtcLoss",
                   {scores,
                    {{batch}, 5, 7, DType::kInt32},
                    {{batch, 3}, first_class, first_class + 2, DType::kInt32},
                    {{batch}, 0, 4, DType::kInt32}},
                   [=](Graph& g, const Values& x) {
                     return g.op("CtcLoss", x, {{"blank", blank}});
                   },
                   [=](const Arrays& x) {
                     return Array::generate(
                         {batch}, [&](const Index& at) { return ctc_loss(x, at[0], blank); });
                   }});
  cases.push_back(
      {"CtcGreedyDecode",
       {scores, {{batch}, 0, 7, DType::kInt32}},
       [=](Graph& g, const Values& x) {
         return g.op("CtcGreedyDecode", x, {{"blank", blank}, {"merges_repeats", true}});
       },
       [=](const Arrays& x) {
         return Array::generate({batch, 6}, [&](const Index& at) {
           Numbers path(static_cast<size_t>(x[1]({at[0]})));
           for (size_t t = 0; t < path.size(); ++t) {
             const double* frame = &x[0].values[(at[0] * 6 + t) * 3];
             path[t] = static_cast<double>(std::max_element(frame, frame + 3) - frame);
           }
           Numbers label = collapsed(path, blank);
           label.resize(6, -1);
           return label[at[1]];
         });
       }});
}

}  // namespace

void add_sequence_cases(OpCases& cases) {
  for (const char* cell : {"gru", "lstm"}) {
    for (const bool is_reversed : {false, true}) {
      add_recurrence(cases, {cell, 2, 3, 4, is_reversed, false});
      add_recurrence(cases, {cell, 7, 4, 3, is_reversed, true});
      add_recurrence(cases, {cell, 2, 4, 17, is_reversed, true});
    }
    add_recurrence(cases, {cell, 3, 2, 1, false, true});
    add_recurrence(cases, {cell, 0, 3, 2, false, true});
    add_recurrence(cases, {cell, 2, 0, 2, false, true});
    add_recurrence(cases, {cell, 29, 8, 40, false, true});
  }
  add_ctc(cases, 9, 0);
  add_ctc(cases, 4, 2);
  add_ctc(cases, 0, 0);
}

}  // namespace tenterhook
