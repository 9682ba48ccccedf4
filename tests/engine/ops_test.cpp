#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <set>

#include "core/memory.h"
#include "cpu/cpu_device.h"
#include "graph/autodiff.h"
#include "support/allocation_counter.h"
#include "support/op_cases.h"

namespace tenterhook {
namespace {

std::string describe(const OpCase& op_case) {
  std::string description = op_case.name;
  for (const InputSpec& input : op_case.inputs) {
    description += text(" ", input.dtype ? to_string(*input.dtype) : "", input.shape);
  }
  return description;
}

Arrays draw_inputs(const OpCase& op_case) {
  Arrays arrays;
  for (const InputSpec& input : op_case.inputs) {
    Numbers values = random_numbers(input.shape.elements(), input.low, input.high, arrays.size());
    for (double& value : values) value = input.dtype ? std::floor(value) : value;
    arrays.push_back({input.shape, values});
  }
  return arrays;
}

/// A case in a graph, with its first input's batch size unknown, as in an estimator. If it can be
/// differentiated, also a random weighted sum of its result and the gradients of that.
class BuiltCase {
 public:
  BuiltCase(const OpCase& op_case, DType float_type) {
    for (const InputSpec& input : op_case.inputs) {
      Shape shape = input.shape;
      if (inputs_.empty() && shape.rank() > 0) shape[0] = kUnknown;
      inputs_.push_back(graph->placeholder({input.dtype.value_or(float_type), shape}, "x"));
    }
    fetches = {op_case.build(*graph, inputs_)};
    if (!op_case.is_smooth || !is_float(fetches[0].dtype())) return;
    const Value weights =
        graph->op("RandomUniform", {graph->random_source("test", true).state, fetches[0]},
                  {{"dtype", fetches[0].dtype()}, {"scale", 1.0}, {"offset", 0.25}, {"key", 1}});
    objective = graph->sum(graph->mul(fetches[0], weights));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (!is_float(inputs_[i].dtype())) continue;
      const Gradient gradient = gradients(*graph, objective, {inputs_[i]})[0];
      fetches.push_back(to_dense(*graph, gradient, inputs_[i]));
      differentiated.push_back(i);
    }
  }

  Session session(const KernelTable& kernels, int threads = 1) const {
    Session opened(graph, {make_cpu_device(kernels, threads), nullptr, 1});
    opened.set_random_counter(0);
    return opened;
  }

  Feeds feeds(const Arrays& arrays) const {
    Feeds result;
    for (size_t i = 0; i < arrays.size(); ++i) {
      result.push_back(
          {inputs_[i], Tensor::from_values(inputs_[i].dtype(), arrays[i].shape, arrays[i].values)});
    }
    return result;
  }

  std::shared_ptr<Graph> graph = make_graph();
  Values fetches;  ///< The result, then a gradient for each of `differentiated`.
  Value objective;
  std::vector<size_t> differentiated;

 private:
  Values inputs_;
};

testing::AssertionResult is_close(const Tensor& got, const Array& want, double tolerance) {
  if (got.shape() != want.shape) {
    return testing::AssertionFailure() << text("shape ", got.shape(), ", not ", want.shape);
  }
  for (int64_t i = 0; i < got.elements(); ++i) {
    const double error = std::abs(got.at(i) - want.values[i]);
    if (!(error <= tolerance * std::max(1.0, std::abs(want.values[i])))) {
      return testing::AssertionFailure()
             << "[" << i << "] " << got.at(i) << ", not " << want.values[i];
    }
  }
  return testing::AssertionSuccess();
}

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
      EXPECT_TRUE(
          is_close(eager->read(results[i]), {expected[i].shape(), expected[i].values()}, 1e-12))
          << i;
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
        EXPECT_TRUE(is_close(results[i], {precise[i].shape(), precise[i].values()}, 5e-5))
            << kernels->name << ", gradient " << i;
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
    Session dirty(built.graph, {std::make_shared<DirtyDevice>(kernels), nullptr, 1});
    dirty.set_random_counter(0);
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
    EXPECT_TRUE(!op->is_pure() || covered.count(op->name) > 0) << op->name << " has no case";
  }
}

TEST(Ops, EachHasAKernelOrIsLoweredAway) {
  const auto device = make_device(1);
  for (const OpDef* op : standard_ops().all()) {
    if (op->kind == OpKind::kSource || op->kind == OpKind::kGroup) continue;
    EXPECT_TRUE(device->has_kernel(*op) || op->lower) << op->name;
  }
}

}  // namespace
}  // namespace tenterhook
