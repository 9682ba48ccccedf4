#include <set>

#include "gpu/gpu_fixture.h"
#include "nn/attention.h"
#include "placement/probe.h"
#include "support/built_case.h"

namespace tenterhook {
namespace {

using GpuKernels = OnGpu;

void check_case(const OpCase& op_case, const std::shared_ptr<Device>& device) {
  SCOPED_TRACE(describe(op_case));
  const Arrays inputs = draw_inputs(op_case);
  const Array expected = op_case.reference(inputs);
  const BuiltCase wide(op_case, DType::kFloat64);
  const auto precise = wide.session(make_device(1)).run(wide.fetches, wide.feeds(inputs));
  for (const DType dtype : {DType::kFloat64, DType::kFloat32}) {
    const double tolerance = dtype == DType::kFloat64 ? 1e-11 : 1e-4;
    const BuiltCase built(op_case, dtype);
    Session session = built.session(device);
    const auto results = session.run(built.fetches, built.feeds(inputs));
    EXPECT_TRUE(is_close(results[0], expected, tolerance)) << to_string(dtype);
    for (size_t i = 1; i < results.size(); ++i) {
      EXPECT_TRUE(is_close(results[i], precise[i], tolerance))
          << to_string(dtype) << ", gradient " << i;
    }
    if (dtype == DType::kFloat64) continue;
    session.run(built.fetches, built.feeds(inputs));
    const auto replayed = session.run(built.fetches, built.feeds(inputs));
    for (size_t i = 0; i < results.size(); ++i) {
      EXPECT_TRUE(replayed[i].is_identical_to(results[i])) << "replay of " << i;
    }
  }
}

TEST_F(GpuKernels, MatchTheReferenceInEveryCase) {
  for (const OpCase& op_case : op_cases()) check_case(op_case, gpu());
}

TEST_F(GpuKernels, StandInForTheLibraries) {
  AcceleratorOptions options;
  options.use_libraries = false;
  OpCases cases;
  add_matmul_cases(cases);
  add_sequence_cases(cases);
  add_window_cases(cases);
  for (const OpCase& op_case : cases) check_case(op_case, gpu(options));
}

TEST_F(GpuKernels, LeaveOrdinaryProductsAndConvolutionsToTheLibraries) {
  const auto g = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  Value x = g->reals({16, 28, 28, 1});
  // With a stride of 2 the padding is uneven.
  for (const int64_t stride : {1, 2}) {
    x = g->op(
        "Conv", {x, g->reals({3, 3, x.shape().back(), 32})},
        {{"strides", Integers(2, stride)}, {"dilations", Integers{1, 1}}, {"padding", "same"}});
  }
  // Causal padding is all on one side.
  x = g->op("Conv", {g->reshape(x, {16, kUnknown, 32}), g->reals({3, 32, 32})},
            {{"strides", Integers{1}}, {"dilations", Integers{2}}, {"padding", "causal"}});
  const Values fetches =
      g->with_gradients(g->matmul(g->reshape(x, {kUnknown, 32}), g->reals({32, 10})));
  std::multiset<std::string> places;
  SessionOptions options{gpu(), nullptr};
  options.log_placements = [&places](const Strings& lines) {
    for (const std::string& line : lines) places.insert(line.substr(line.rfind(' ') + 1));
  };
  Session(g, options).prepare(fetches, fetches.size(), g->feeds());
  EXPECT_EQ(places.count("cuDNN"), 9);
  EXPECT_EQ(places.count("cuBLASLt"), 3);
}

TEST_F(GpuKernels, MultiplyMoreMatricesThanOneCallTakes) {
  const auto g = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const Value y = g->batch_matmul(g->reals({70'000, 2, 3}), g->reals({70'000, 3, 1}));
  const Tensor got = Session(g, {gpu(), nullptr}).run({y}, g->feeds())[0];
  EXPECT_TRUE(is_close(got, open_session(g).run({y}, g->feeds())[0], 0));
}

TEST_F(GpuKernels, OrCompositesExistForEveryOpThatTheCpuHas) {
  const auto cpu = make_device(1);
  const auto device = gpu();
  for (const OpDef* op : standard_ops().all()) {
    EXPECT_EQ(device->has_kernel(*op) || op->compose != nullptr, cpu->has_kernel(*op)) << op->name;
  }
}

TEST_F(GpuKernels, DropTheSameScoresOfAttentionAsTheCpu) {
  const auto g = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const Value x = g->reals({3, 7, 4});
  AttentionOptions options{2, 3, 5};
  options.dropout = 0.4;
  const Values fetches =
      g->with_gradients(multi_head_attention(*g, {x, x, x}, "attention", options)[0]);
  const auto expected = open_session(g).run(fetches, g->feeds());
  const auto found = Session(g, {gpu(), nullptr, 1}).run(fetches, g->feeds());
  for (size_t i = 0; i < found.size(); ++i) EXPECT_TRUE(is_close(found[i], expected[i], 1e-4)) << i;
}

TEST_F(GpuKernels, DrawTheSameUniformNumbersAsTheCpu) {
  for (const char* op : {"RandomUniform", "DropoutMask"}) {
    const auto graph = make_graph();
    const Value draws = graph->op(op, {graph->random_source(op, false).state},
                                  {{"dtype", DType::kFloat32},
                                   {"shape", Shape{1001}},
                                   {"key", 5},
                                   {"scale", 0.3},
                                   {"offset", -0.1},
                                   {"rate", 0.3}});
    const Tensor got = Session(graph, {gpu(), nullptr, 1}).run({draws})[0];
    EXPECT_TRUE(got.is_identical_to(open_session(graph).run({draws})[0])) << op;
  }
}

TEST_F(GpuKernels, RefuseBadDataAsTheCpuDoesAndThenWorkAgain) {
  using Build = std::function<Value(ProbeGraph&)>;
  const auto ctc = [](int lowest_class, int longest_input) -> Build {
    return [=](ProbeGraph& g) {
      return g.op("CtcLoss",
                  {g.reals({9, 4, 3}), g.integers({9}, 1, longest_input + 1),
                   g.integers({9, 3}, lowest_class, 3), g.integers({9}, 1, 4)},
                  {{"blank", 0}});
    };
  };
  const std::vector<Build> refused = {
      [](ProbeGraph& g) {
        return g.gather(g.reals({4, 2}), g.integers({700}, -1, 4));
      },
      [](ProbeGraph& g) {
        return g.op("FloorDiv", {g.integers({9}, 0, 5), g.integers({9}, 0, 2)});
      },
      [](ProbeGraph& g) {
        return g.op("SparseSoftmaxCrossEntropy", {g.integers({90}, 0, 5), g.reals({90, 3})});
      },
      [](ProbeGraph& g) {
        return g.op("Recurrent",
                    {g.reals({9, 2, 3}), g.reals({1, 3}), g.reals({3}), g.integers({9}, 0, 6)},
                    {{"cell", "gru"}, {"has_lengths", true}});
      },
      ctc(0, 4),
      ctc(1, 2),
      ctc(1, 90)};
  for (const Build& build : refused) {
    const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
    const Value bad = build(*graph);
    const Value good = graph->add(graph->input(floats({1}, {2})), 1.0);
    const std::string expected =
        error_message(ErrorCode::kBadData, [&] { open_session(graph).run({bad}, graph->feeds()); });
    Session session(graph, {gpu(), nullptr, 1});
    EXPECT_THROW(open_session(graph).run({bad}, graph->feeds()), Error);
    EXPECT_ERROR(kBadData, expected, session.run({bad}, graph->feeds()));
    EXPECT_EQ(session.run({good}, graph->feeds())[0].at(0), 3);
  }
}

TEST_F(GpuKernels, PassTheFullSelfTest) {
  FakeHost host;
  for (const CheckResult& check : test_gpu(0, TestDepth::kFull, host)) {
    EXPECT_TRUE(check.passed()) << check.name << " in " << to_string(check.dtype) << " differs by "
                                << check.difference << ". " << check.error;
  }
}

TEST_F(GpuKernels, AreAllInTheSelfTest) {
  const auto device = gpu();
  std::set<std::string> covered;
  for (const Probe& probe : all_probes()) {
    const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
    const Values fetches = probe.build(*graph);
    for (const Node* node : dependencies(fetches)) covered.insert(node->op.name);
    Session session(graph, {device, nullptr, 1});
    const auto plan = session.prepare(fetches, fetches.size(), graph->feeds());
    covered.insert(plan->kernel_names().begin(), plan->kernel_names().end());
  }
  for (const OpDef* op : standard_ops().all()) {
    EXPECT_TRUE(!device->has_kernel(*op) || covered.count(op->name) > 0) << op->name;
  }
}

}  // namespace
}  // namespace tenterhook
