#include "graph/autodiff.h"
#include "graph/subgraph.h"
#include "support/op_cases.h"

namespace tenterhook {
namespace {

TensorType row_type(const Value& x) { return x.type().with_shape(x.shape().slice(1, x.rank())); }

// The two carried values change places in each round, which tests that neither overwrites the
// other.
OpCase scan_case(bool is_reversed) {
  const auto build = [is_reversed](Graph& g, const Values& x) {
    const SubgraphPtr body = make_subgraph(
        g.registry(), {x[1].type(), x[2].type(), row_type(x[0]), x[3].type()},
        [](Builder& b, const Values& p) {
          return Values{p[1], p[0], b.op("Tanh", {b.add(b.mul(p[0], p[2]), b.mul(p[1], p[3]))})};
        });
    const Value last =
        g.op("Scan", {x[1], x[2], x[0], x[3]},
             {{"body", body}, {"carries", 2}, {"sequences", 1}, {"reverse", is_reversed}});
    return g.add(last.node->output(2), last);
  };
  const auto reference = [is_reversed](const Arrays& x) {
    return Array::generate(x[0].shape, [&](const Index& i) {
      const int64_t round = is_reversed ? 4 - i[0] : i[0];
      return std::tanh(x[1 + round % 2](i) * x[0](i) + x[2 - round % 2](i) * x[3](i)) + x[2](i);
    });
  };
  return {"Scan", {{{5, 3}}, {{3}}, {{3}}, {{3}}}, build, reference};
}

OpCase recurrence_case() {
  const auto build = [](Graph& g, const Values& x) {
    const SubgraphPtr body = make_subgraph(
        g.registry(), {x[1].type(), row_type(x[0])},
        [](Builder& b, const Values& p) { return Values{b.op("Sin", {b.mul(p[0], p[1])})}; });
    return g.op("Scan", {x[1], x[0]}, {{"body", body}, {"carries", 1}, {"sequences", 1}});
  };
  const auto reference = [](const Arrays& x) {
    return Array::generate(x[1].shape, [&](const Index& i) {
      double state = x[1](i);
      for (int64_t row = 0; row < 4; ++row) state = std::sin(state * x[0]({row, i[0]}));
      return state;
    });
  };
  return {"Scan of a recurrence", {{{4, 3}}, {{3}}}, build, reference};
}

OpCase cond_case(double threshold) {
  const auto build = [threshold](Graph& g, const Values& x) {
    const auto branch = [&](const SubgraphBody& body) {
      return make_subgraph(g.registry(), types_of(x), body);
    };
    return g.op(
        "Cond", {g.less(g.mean(x[0]), threshold), x[0], x[1]},
        {{"yes", branch([](Builder& b, const Values& p) { return Values{b.mul(p[0], p[1])}; })},
         {"no", branch([](Builder& /*b*/, const Values& p) { return Values{p[0]}; })}});
  };
  return {"Cond", {{{2, 3}}, {{3}}}, build, [threshold](const Arrays& x) {
            return Array::generate(x[0].shape, [&](const Index& i) {
              return x[0](i) * (threshold > 0 ? x[1](i) : 1);
            });
          }};
}

OpCase while_case(int rounds) {
  const auto build = [rounds](Graph& g, const Values& x) {
    const Values inputs{x[0], g.scalar(DType::kInt32, 0), x[1]};
    const auto function = [&](const SubgraphBody& body) {
      return make_subgraph(g.registry(), types_of(inputs), body);
    };
    return g.op("While", inputs,
                {{"carries", 2},
                 {"condition", function([rounds](Builder& b, const Values& p) {
                    return Values{b.less(p[1], rounds)};
                  })},
                 {"body", function([](Builder& b, const Values& p) {
                    return Values{b.add(p[0], p[2]), b.add(p[1], 1)};
                  })}});
  };
  const auto reference = [rounds](const Arrays& x) {
    return Array::generate(x[0].shape, [&](const Index& i) { return x[0](i) + rounds * x[1](i); });
  };
  return {"While", {{{2, 3}}, {{3}}}, build, reference, false};
}

OpCase custom_gradient_case() {
  const auto build = [](Graph& g, const Values& x) {
    const SubgraphPtr rule = make_subgraph(
        g.registry(), {x[0].type(), x[0].type()},
        [](Builder& b, const Values& p) { return Values{b.mul(p[0], b.op("Cos", {p[1]}))}; });
    return g.op("CustomGradient", {g.op("Sin", x), x[0], x[0]}, {{"rule", rule}});
  };
  return {"CustomGradient", {{{2, 3}}}, build, [](const Arrays& x) {
            return Array::generate(x[0].shape, [&](const Index& i) { return std::sin(x[0](i)); });
          }};
}

OpCase run_time_shape_case() {
  const auto build = [](Graph& g, const Values& x) {
    const Value rows = g.expand_dims(g.op("Size", x, {{"axes", 0}, {"dtype", DType::kInt32}}), 0);
    const Value shape =
        g.concat({g.mul(rows, 2), g.constant(Tensor::from_values(DType::kInt32, {1}, {2}))}, 0);
    return g.op("ReshapeLike", {x[0], g.op("ZerosOfShape", {shape}, {{"dtype", DType::kBool}})});
  };
  return {"ZerosOfShape", {{{3, 4}}}, build, [](const Arrays& x) {
            return Array{{6, 2}, x[0].values};
          }};
}

OpCase pool_maxima_case() {
  const auto build = [](Graph& g, const Values& x) {
    const Attrs window{{"sizes", 3}, {"strides", 2}, {"padding", "same"}};
    return g.op("AtPoolMaxima", {g.op("Sin", x), x[0], g.op("MaxPool", x, window)}, window);
  };
  const auto reference = [](const Arrays& x) {
    return Array::generate({2, 3, 2}, [&](const Index& i) {
      double largest = -10;
      for (int64_t at = std::max<int64_t>(2 * i[1] - 1, 0); at < std::min<int64_t>(2 * i[1] + 2, 5);
           ++at) {
        largest = std::max(largest, x[0]({i[0], at, i[2]}));
      }
      return std::sin(largest);
    });
  };
  return {"AtPoolMaxima", {{{2, 5, 2}}}, build, reference};
}

}  // namespace

void add_control_flow_cases(OpCases& cases) {
  cases.insert(cases.end(), {scan_case(false), scan_case(true), recurrence_case(), cond_case(10),
                             cond_case(-10), while_case(0), while_case(3), custom_gradient_case(),
                             run_time_shape_case(), pool_maxima_case()});
}

}  // namespace tenterhook
