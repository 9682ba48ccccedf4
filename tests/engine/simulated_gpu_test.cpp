#include <gtest/gtest.h>

#include <cmath>

#include "cuda/gpu.h"
#include "cuda/gpu_device.h"
#include "hooks/history_saver.h"
#include "hooks/nan_tensor.h"
#include "placement/probe.h"
#include "simulator/simulator.h"
#include "support/classifier.h"

// What only a simulation can count, or be made to do wrong.

namespace tenterhook {
namespace {

using gpu::simulation;

std::shared_ptr<Device> fresh_gpu(const AcceleratorOptions& options = {},
                                  const std::shared_ptr<Device>& cpu = make_device(1)) {
  return gpu::make_device_on(std::make_shared<gpu::Context>(gpu::open_driver(options.index)),
                             options, cpu);
}

class SimulatedGpu : public testing::Test {
 protected:
  void SetUp() override { simulation() = {}; }
  void TearDown() override { simulation() = {}; }

  bool chooses_gpu(DeviceChoice choice, const Workload& work, int index = 0) {
    AcceleratorOptions options;
    options.index = index;
    return chooser.choose(choice, options, work, make_device(1), host)->accelerator() != nullptr;
  }

  DeviceChooser chooser{standard_ops(), fresh_gpu, find_gpus};
  FakeHost host;
};

const Workload kLarge{1e9};

TEST_F(SimulatedGpu, IsSeldomWaitedForAndGetsItsTableOnce) {
  constexpr int64_t kSteps = 2000;
  constexpr int64_t kInputs = 20;
  Classifier model(fresh_gpu(), kInputs, {4});
  const auto history = std::make_shared<History>();
  train(model.run(Mode::kTrain, {8, 25, true},
                  {std::make_shared<HistorySaverHook>(1, history),
                   std::make_shared<NanTensorHook>("loss", OnNan::kFail)}));
  EXPECT_EQ(history->records.size(), kSteps);
  EXPECT_LT(simulation().waits, kSteps / 20);
  EXPECT_GT(simulation().graph_launches, kSteps - 5);
  EXPECT_LT(simulation().uploaded_bytes, kSteps * 8 * kInputs);
}

TEST_F(SimulatedGpu, TrainsTheSameIfNoGraphCanBeRecorded) {
  Classifier replayed(fresh_gpu(), 6, {4});
  Classifier launched(fresh_gpu(), 6, {4});
  train(replayed.run(Mode::kTrain, {64}));
  simulation().can_capture = false;
  train(launched.run(Mode::kTrain, {64}));
  EXPECT_TRUE(launched.has_same_weights_as(replayed));
}

TEST_F(SimulatedGpu, KeepsNanThatALibrarysReluWouldDrop) {
  simulation().relu_drops_nan = true;
  const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const Value product = graph->matmul(graph->input(floats({1, 1}, {NAN})), graph->reals({1, 4}));
  const Value y = graph->op("Relu", {graph->add(product, graph->reals({4}))});
  EXPECT_FALSE(Session(graph, {fresh_gpu(), nullptr}).run({y}, graph->feeds())[0].is_finite());
}

TEST_F(SimulatedGpu, UsesTf32OnlyIfAllowed) {
  const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const Value x = graph->input(floats({1, 1}, {1 + 0x1p-12}));
  const Value image = graph->reshape(x, {1, 1, 1});
  const Values products = {
      graph->matmul(x, x),
      graph->op("Conv", {image, image},
                {{"strides", Integers{1}}, {"dilations", Integers{1}}, {"padding", "valid"}})};
  AcceleratorOptions options;
  for (const bool is_allowed : {false, true}) {
    options.allow_tf32 = is_allowed;
    for (const Tensor& y :
         Session(graph, {fresh_gpu(options), nullptr}).run(products, graph->feeds())) {
      EXPECT_EQ(y.at(0) == 1, is_allowed);
    }
  }
}

TEST_F(SimulatedGpu, UsesBfloat16OnlyIfAllowedAndAble) {
  const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const Value x = graph->input(floats({1, 1}, {1 + 0x1p-9}));
  const Value product = graph->matmul(x, x);
  for (const int choice : {0, 1, 2, 3}) {
    AcceleratorOptions options;
    options.allow_bfloat16 = choice % 2 == 1;
    simulation().has_bfloat16 = choice >= 2;
    const auto device = fresh_gpu(options);
    EXPECT_EQ(device->uses_bfloat16(), choice == 3);
    EXPECT_EQ(Session(graph, {device, nullptr}).run({product}, graph->feeds())[0].at(0) == 1,
              choice == 3);
  }
}

TEST_F(SimulatedGpu, ReservesMemoryUnlessItMayGrow) {
  AcceleratorOptions options;
  options.memory_limit = 5'000'000;
  fresh_gpu(options);
  EXPECT_EQ(simulation().reserved_bytes, 0);
  options.allow_growth = false;
  fresh_gpu(options);
  EXPECT_EQ(simulation().reserved_bytes, 5'000'000);
  simulation().capacity = 1'000'000;
  EXPECT_ERROR(kResourceExhausted, "Can't allocate 5 MB", fresh_gpu(options));
  options.memory_limit.reset();
  fresh_gpu(options);
  EXPECT_NEAR(simulation().reserved_bytes, 900'000, 1000);
}

TEST_F(SimulatedGpu, KeepsOnlyTheLatestConvolutionPlans) {
  gpu::Context context(gpu::open_driver());
  const auto plan = [&context](int64_t stride) {
    gpu::Convolution call{};
    call.strides = {stride};
    context.plan(call);
    return simulation().convolution_plans;
  };
  constexpr auto kMost = static_cast<int64_t>(gpu::PlanCache::kMostPlans);
  for (int64_t i = 0; i <= kMost; ++i) plan(i);
  EXPECT_EQ(plan(1), kMost + 1);
  EXPECT_EQ(plan(0), kMost + 2);
}

TEST_F(SimulatedGpu, IsChosenOnlyForEnoughWork) {
  EXPECT_FALSE(chooses_gpu(DeviceChoice::kAuto, {1e6}));
  EXPECT_FALSE(chooses_gpu(DeviceChoice::kAuto, {1e9, 3}));
  EXPECT_FALSE(chooses_gpu(DeviceChoice::kCpu, kLarge));
  EXPECT_EQ(simulation().waits, 0);
  EXPECT_TRUE(chooses_gpu(DeviceChoice::kAuto, kLarge));
  const int64_t waits_of_the_test = simulation().waits;
  EXPECT_TRUE(chooses_gpu(DeviceChoice::kGpu, {}));
  EXPECT_EQ(simulation().waits, waits_of_the_test);
  EXPECT_TRUE(host.lines.empty());
}

TEST_F(SimulatedGpu, IsNotChosenIfItIsAbsentOrFull) {
  simulation().is_present = false;
  EXPECT_FALSE(chooses_gpu(DeviceChoice::kAuto, kLarge));
  EXPECT_ERROR(kUnavailable, "absent", chooses_gpu(DeviceChoice::kGpu, {}));
  EXPECT_TRUE(host.lines.empty());
  simulation() = {1000};
  EXPECT_FALSE(chooses_gpu(DeviceChoice::kAuto, kLarge));
  EXPECT_EQ(host.lines.size(), 1);
}

TEST_F(SimulatedGpu, IsNotChosenIfItLosesPrecision) {
  simulation().always_using_tf32 = {0};
  EXPECT_FALSE(chooses_gpu(DeviceChoice::kAuto, kLarge));
  EXPECT_TRUE(chooses_gpu(DeviceChoice::kGpu, kLarge));
  ASSERT_EQ(host.lines.size(), 2);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "at `MatMul`", host.lines[0]);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "may be wrong", host.lines[1]);
}

TEST_F(SimulatedGpu, IsChosenWhileAnotherProcessHoldsTheFirst) {
  simulation().gpus = 2;
  simulation().occupied = {0};
  EXPECT_TRUE(chooses_gpu(DeviceChoice::kAuto, kLarge, 1));
  EXPECT_TRUE(chooses_gpu(DeviceChoice::kGpu, {}, 1));
  EXPECT_TRUE(host.lines.empty());
  EXPECT_ERROR(kUnavailable, "exclusive", chooses_gpu(DeviceChoice::kGpu, {}, 0));
  EXPECT_FALSE(chooses_gpu(DeviceChoice::kAuto, kLarge, 0));
  ASSERT_EQ(host.lines.size(), 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "in place of `gpu:0`. Another process", host.lines[0]);
}

TEST_F(SimulatedGpu, HasASelfTestOfItsOwn) {
  simulation().gpus = 2;
  simulation().always_using_tf32 = {1};
  EXPECT_TRUE(chooses_gpu(DeviceChoice::kAuto, kLarge, 0));
  EXPECT_FALSE(chooses_gpu(DeviceChoice::kAuto, kLarge, 1));
  EXPECT_TRUE(chooses_gpu(DeviceChoice::kAuto, kLarge, 0));
  ASSERT_EQ(host.lines.size(), 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "device = \"gpu:1\"", host.lines[0]);
}

TEST(Workload, CountsProductsAndConvolutions) {
  const auto graph = make_graph();
  const Value x = graph->placeholder({DType::kFloat32, {kUnknown, 9, 2}}, "x");
  const Value y =
      graph->op("Conv", {x, graph->fill({DType::kFloat32, {3, 2, 4}}, 1)},
                {{"strides", Integers{1}}, {"dilations", Integers{1}}, {"padding", "valid"}});
  graph->matmul(graph->reshape_rest(y, 1, {28}), graph->fill({DType::kFloat32, {28, 5}}, 1));
  EXPECT_EQ(count_multiply_adds(*graph, 10), 10 * (7 * 4 * 3 * 2 + 28 * 5));
}

}  // namespace
}  // namespace tenterhook
