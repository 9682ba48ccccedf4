#include "gpu/gpu_fixture.h"
#include "graph/subgraph.h"
#include "nn/optimizer.h"

namespace tenterhook {
namespace {

using GpuControlFlow = OnGpu;

// The loop would never end if it went on reading the condition from before the fault.
TEST_F(GpuControlFlow, EndsALoopThatMeetsBadData) {
  const auto graph = make_graph();
  const Value start = graph->placeholder({DType::kInt32, {}}, "start");
  const auto function = [&](const SubgraphBody& body) {
    return make_subgraph(graph->registry(), {start.type()}, body);
  };
  const Value last =
      graph->op("While", {start},
                {{"carries", 1},
                 {"condition",
                  function([](Builder& b, const Values& x) { return Values{b.less(-1, x[0])}; })},
                 {"body", function([](Builder& b, const Values& x) {
                    return Values{b.gather(
                        b.constant(Tensor::from_values(DType::kInt32, {3}, {1, 7, -1})), x[0])};
                  })}});
  Session session(graph, {gpu(), nullptr});
  EXPECT_THROW(session.run({last}, {{start, Tensor::scalar(DType::kInt32, 0)}}), Error);
  EXPECT_EQ(session.run({last}, {{start, Tensor::scalar(DType::kInt32, 2)}})[0].at(0), -1);
}

TEST_F(GpuControlFlow, AccumulatesConstrainsAndAverages) {
  for (const auto& device : {gpu(), make_device(1)}) {
    const auto graph = make_graph();
    const Value w =
        graph->variable("w", graph->constant(floats({2}, {1, 8})), VariableRole::kTrainable);
    graph->set_constraint(
        w, make_subgraph(graph->registry(), {w.type()}, [](Builder& b, const Values& x) {
          return Values{b.binary("Maximum", x[0], 0)};
        }));
    const Optimizer optimizer{
        {"sgd", {{"momentum", 0.0}, {"gradient_accumulation_steps", 2.0}, {"ema_momentum", 0.5}}},
        2};
    const Value step = minimize(*graph, optimizer, graph->sum(w), {w});
    Session session(graph, {device, nullptr});
    for (int i = 0; i < 7; ++i) session.run({step});
    EXPECT_EQ(session.read(w).values(), Numbers({0, 2}));
    EXPECT_EQ(session.read(graph->find("w/average")).values(), Numbers({0, 3.5}));
  }
}

TEST_F(GpuControlFlow, RefusesAMatrixWithNoFactor) {
  const auto graph = make_graph();
  const Value a = graph->placeholder({DType::kFloat32, {2, 2}}, "a");
  const Value factor = graph->op("Cholesky", {a});
  Session session(graph, {gpu(), nullptr});
  EXPECT_THROW(session.run({factor}, {{a, floats({2, 2}, {1, 2, 2, 1})}}), Error);
  EXPECT_EQ(session.run({factor}, {{a, floats({2, 2}, {4, 2, 2, 10})}})[0].values(),
            Numbers({2, 0, 1, 3}));
}

}  // namespace
}  // namespace tenterhook
