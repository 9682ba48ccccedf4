#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <set>

#include "core/memory.h"
#include "cpu/cpu_device.h"
#include "graph/autodiff.h"
#include "support/allocation_counter.h"
#include "support/built_case.h"

namespace tenterhook {
namespace {

TEST(OpCases, EagerModeMatchesAGraph) {
  for (const OpCase& op_case : op_cases()) {
    SCOPED_TRACE(describe(op_case));
    const Arrays arrays = draw_inputs(op_case);
    const auto compute = [&](Graph& graph) {
      Values inputs;
      for (const Array& array : arrays) {
        const DType dtype = op_case.inputs[inputs.size()].dtype.value_or(DType::kFloat64);
        inputs.push_back(graph.variable(
            "x", graph.constant(Tensor::from_values(dtype, array.shape, array.values)),
            VariableRole::kState));
      }
      Values results{op_case.build(graph, inputs)};
      for (const Value& x : inputs) {
        if (!op_case.is_smooth || !is_float(x.dtype()) || !is_float(results[0].dtype())) continue;
        results.push_back(
            to_dense(graph, gradients(graph, graph.op("Square", {results[0]}), {x})[0], x));
      }
      return results;
    };
    const auto graph = make_graph();
    const Values fetches = compute(*graph);
    const std::vector<Tensor> expected = open_session(graph).run(fetches);
    const auto eager = make_eager_graph();
    const Values results = compute(*eager);
    for (size_t i = 0; i < results.size(); ++i) {
      EXPECT_TRUE(is_close(eager->read(results[i]), expected[i], 1e-12)) << i;
    }
  }
}

TEST(OpCases, EveryInstructionSetMatchesTheReference) {
  for (const OpCase& op_case : op_cases()) {
    SCOPED_TRACE(describe(op_case));
    const Arrays inputs = draw_inputs(op_case);
    const Array expected = op_case.reference(inputs);
    const BuiltCase wide(op_case, DType::kFloat64);
    const auto precise = wide.session(baseline_kernels()).run(wide.fetches, wide.feeds(inputs));
    EXPECT_TRUE(is_close(precise[0], expected, 1e-12)) << "float64";

    const BuiltCase narrow(op_case, DType::kFloat32);
    const Feeds feeds = narrow.feeds(inputs);
    for (const KernelTable* kernels : testable_kernels()) {
      const auto results = narrow.session(*kernels).run(narrow.fetches, feeds);
      EXPECT_TRUE(is_close(results[0], expected, 4e-6)) << kernels->name;
      for (size_t i = 1; i < results.size(); ++i) {
        EXPECT_TRUE(is_close(results[i], precise[i], 5e-5)) << kernels->name << ", gradient " << i;
      }
    }
  }
}

TEST(OpCases, GradientsMatchFiniteDifferences) {
  constexpr double kStep = 1e-6;
  constexpr int64_t kLargest = 600;
  constexpr size_t kProbes = 12;
  for (const OpCase& op_case : op_cases()) {
    const BuiltCase built(op_case, DType::kFloat64);
    Arrays inputs = draw_inputs(op_case);
    if (!built.objective || inputs[0].shape.elements() > kLargest) continue;
    Session session = built.session(baseline_kernels());
    const auto analytic = session.run(built.fetches, built.feeds(inputs));
    for (size_t k = 0; k < built.differentiated.size(); ++k) {
      Numbers& values = inputs[built.differentiated[k]].values;
      for (size_t i = 0; i < values.size(); i += 1 + values.size() / kProbes) {
        const double original = values[i];
        const auto objective_at = [&](double value) {
          values[i] = value;
          return session.run({built.objective}, built.feeds(inputs))[0].at(0);
        };
        const double slope =
            (objective_at(original + kStep) - objective_at(original - kStep)) / (2 * kStep);
        values[i] = original;
        EXPECT_NEAR(analytic[k + 1].at(static_cast<int64_t>(i)), slope,
                    1e-6 * std::max(1.0, std::abs(slope)))
            << describe(op_case) << ", input " << built.differentiated[k] << ", element " << i;
      }
    }
  }
}

/// A function of the gradients of a case's squared result, and its own gradients.
Values second_order_fetches(const BuiltCase& built, const Feeds& feeds) {
  Graph& g = *built.graph;
  Values inputs;
  for (const size_t i : built.differentiated) inputs.push_back(feeds[i].target);
  const auto gradients_of = [&](const Value& y) {
    Values dense;
    for (const Gradient& found : gradients(g, y, inputs)) {
      dense.push_back(found ? to_dense(g, found, inputs[dense.size()])
                            : g.fill_like(inputs[dense.size()], 0));
    }
    return dense;
  };
  Value penalty = g.scalar(DType::kFloat64, 0);
  for (const Value& first :
       gradients_of(g.add(built.objective, g.mean(g.op("Square", {built.fetches[0]}))))) {
    penalty = g.add(penalty, g.sum(g.op("Sqrt", {g.add(g.op("Square", {first}), 1)})));
  }
  Values fetches = gradients_of(penalty);
  fetches.push_back(penalty);
  return fetches;
}

TEST(OpCases, GradientsOfGradientsMatchFiniteDifferences) {
  constexpr double kStep = 1e-6;
  constexpr int64_t kLargest = 600;
  constexpr size_t kProbes = 6;
  for (const OpCase& op_case : op_cases()) {
    SCOPED_TRACE(describe(op_case));
    const BuiltCase built(op_case, DType::kFloat64);
    Arrays inputs = draw_inputs(op_case);
    if (!built.objective || inputs[0].shape.elements() > kLargest) continue;

    const Values fetches = second_order_fetches(built, built.feeds(inputs));
    Session session = built.session(baseline_kernels());
    const auto analytic = session.run(fetches, built.feeds(inputs));
    for (size_t k = 0; k < built.differentiated.size(); ++k) {
      Numbers& values = inputs[built.differentiated[k]].values;
      for (size_t i = 0; i < values.size(); i += 1 + values.size() / kProbes) {
        const double original = values[i];
        const auto penalty_at = [&](double value) {
          values[i] = value;
          return session.run({fetches.back()}, built.feeds(inputs))[0].at(0);
        };
        const double slope =
            (penalty_at(original + kStep) - penalty_at(original - kStep)) / (2 * kStep);
        values[i] = original;
        EXPECT_NEAR(analytic[k].at(static_cast<int64_t>(i)), slope,
                    1e-5 * std::max(1.0, std::abs(slope)))
            << "input " << built.differentiated[k] << ", element " << i;
      }
    }
  }
}

TEST(OpCases, ResultsAreTheSameOnAnyNumberOfThreads) {
  constexpr int64_t kSmallestShared = 2000;
  for (const OpCase& op_case : op_cases()) {
    if (op_case.inputs[0].shape.elements() < kSmallestShared) continue;
    const BuiltCase built(op_case, DType::kFloat32);
    const Feeds feeds = built.feeds(draw_inputs(op_case));
    for (const KernelTable* kernels : testable_kernels()) {
      const auto alone = built.session(*kernels, 1).run(built.fetches, feeds);
      const auto shared = built.session(*kernels, 3).run(built.fetches, feeds);
      for (size_t i = 0; i < alone.size(); ++i) {
        EXPECT_TRUE(alone[i].is_identical_to(shared[i])) << describe(op_case) << kernels->name;
      }
    }
  }
}

/// The CPU, with memory that starts as NaNs, and has more of them after its end.
class DirtyDevice final : public Device {
 public:
  explicit DirtyDevice(const KernelTable& kernels) : cpu_(make_cpu_device(kernels, 1)) {}

  std::shared_ptr<std::byte> allocate(int64_t bytes) override {
    auto memory = cpu_->allocate(bytes);
    std::memset(memory.get(), 0xff, bytes + kBufferSlack);
    return memory;
  }
  std::string name() const override { return cpu_->name(); }
  void check_room(int64_t bytes) const override { cpu_->check_room(bytes); }
  void upload(const Tensor& from, const Tensor& to) override { cpu_->upload(from, to); }
  const Tensor& download(const Tensor& tensor, Tensor& /*staging*/) override { return tensor; }
  bool has_kernel(const OpDef& op) const override { return cpu_->has_kernel(op); }
  Kernel bind(const KernelArgs& args) override { return cpu_->bind(args); }

 private:
  std::shared_ptr<Device> cpu_;
};

TEST(OpCases, RunAgainOnDirtyMemoryWithoutAllocating) {
  const KernelTable& kernels = *testable_kernels().back();
  for (const OpCase& op_case : op_cases()) {
    SCOPED_TRACE(describe(op_case));
    const BuiltCase built(op_case, DType::kFloat32);
    const Feeds feeds = built.feeds(draw_inputs(op_case));
    const auto expected = built.session(kernels).run(built.fetches, feeds);
    Session dirty = built.session(std::make_shared<DirtyDevice>(kernels));
    Plan& plan = *dirty.prepare(built.fetches, built.fetches.size(), feeds);
    const int64_t before = heap_allocations();
    dirty.execute(plan);
    dirty.execute(plan);
    EXPECT_EQ(heap_allocations(), before);
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(plan.result(i).is_identical_to(expected[i])) << i;
    }
  }
}

TEST(OpCases, CoverEveryDeterministicOp) {
  // Random ops are tested by their statistics, and these two through sessions and optimizers.
  std::set<std::string> covered = {"RandomNormal", "TruncatedNormal", "DropoutMask", "Snapshot",
                                   "SumRepeatedRows"};
  for (const OpCase& op_case : op_cases()) {
    const BuiltCase built(op_case, DType::kFloat32);
    for (const Node* node : dependencies(built.fetches)) covered.insert(node->op.name);
    Session session = built.session(baseline_kernels());
    const auto plan =
        session.prepare(built.fetches, built.fetches.size(), built.feeds(draw_inputs(op_case)));
    covered.insert(plan->kernel_names().begin(), plan->kernel_names().end());
  }
  for (const OpDef* op : standard_ops().all()) {
    if (op->kind == OpKind::kCollective) continue;  // These need replicas.
    EXPECT_TRUE(!op->is_pure() || covered.count(op->name) > 0) << op->name << " has no case";
  }
}

TEST(Ops, EachHasAKernelOrIsLoweredAway) {
  const auto device = make_device(1);
  for (const OpDef* op : standard_ops().all()) {
    if (op->kind == OpKind::kSource || op->kind == OpKind::kGroup) continue;
    if (op->kind == OpKind::kCollective) continue;  // A Collective binds these.
    EXPECT_TRUE(device->has_kernel(*op) || op->lower || op->runs_subgraphs) << op->name;
  }
}

}  // namespace
}  // namespace tenterhook
