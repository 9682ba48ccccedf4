#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <thread>

#include "cuda/gpu.h"
#include "cuda/link_set.h"
#include "data/table_source.h"
#include "distribute/mirrors.h"
#include "estimator/estimator.h"
#include "nn/optimizer.h"
#include "nn/replication.h"
#include "simulator/simulator.h"
#include "support/built_case.h"

namespace tenterhook {
namespace {

/// Runs `work` on a thread for each member, and gives the message of what each threw.
Strings in_group(int size, const std::function<void(const std::shared_ptr<Group>&)>& work) {
  Strings messages(size);
  std::vector<std::thread> threads;
  for (const auto& transport : thread_transports(size)) {
    threads.emplace_back([&, transport] {
      const auto group = std::make_shared<Group>(transport, "rank");
      try {
        work(group);
      } catch (const Error& error) {
        messages[transport->rank()] = error.what();
      }
      group->exit();
    });
  }
  for (std::thread& thread : threads) thread.join();
  return messages;
}

void together(Group& group, const std::function<void()>& work) {
  group.open("work");
  try {
    work();
  } catch (const Error& error) {
    group.close(error);
    throw;
  }
  group.close(std::nullopt);
}

TEST(Group, TellsAllOfAFailureAtAnyPointAndCanWorkAgain) {
  for (int point = 0; point <= 3; ++point) {
    const Strings messages = in_group(3, [point](const std::shared_ptr<Group>& group) {
      const auto work = [&] {
        for (int i = 0; i <= 3; ++i) {
          require(group->rank() != 1 || i != point, "planned");
          if (i < 3) group->gather("x");
        }
      };
      EXPECT_ERROR(kInvalidArgument, group->rank() == 1 ? "planned" : "rank 1 failed.\nplanned",
                   together(*group, work));
      together(*group, [&] { EXPECT_EQ(group->broadcast(text(group->rank()), 2), "2"); });
    });
    EXPECT_EQ(messages, Strings(3));
  }
}

TEST(Group, WaitsForNoMemberThatHasEndedOrDoesSomethingElse) {
  const Strings left = in_group(2, [](const std::shared_ptr<Group>& group) {
    if (group->rank() == 1) return;
    EXPECT_FALSE(group->open("alone", true));
    group->open("together");
  });
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "rank 1 has ended", left[0]);
  for (const std::string& message :
       in_group(2, [](const auto& group) { group->open(text(group->rank())); })) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "not doing the same thing", message);
  }
}

/// A network on numbers, and on the embedding of an id. 50 rows leave a short last batch.
class Model {
 public:
  static constexpr int64_t kRows = 50;
  static constexpr int64_t kGlobalBatch = 12;

  ModelRun run(const std::shared_ptr<Device>& device, int64_t replicas) {
    const auto graph = make_graph();
    if (replicas > 1) replicate(*graph, replicas);
    const BatchValues batch = declare_batch(*graph, layout_);
    const Value table =
        graph->variable("table", graph->constant(floats({7, 3}, random_numbers(21, -1, 1, 3))),
                        VariableRole::kTrainable);
    const Value slope = graph->variable("slope", graph->constant(floats({3}, {0.1, 0.2, 0.3})),
                                        VariableRole::kTrainable);
    const Value rows = graph->gather(table, batch.columns[1]);
    const Value error =
        graph->sub(graph->mul(rows, slope), graph->reshape(batch.columns[0], {kUnknown, 1}));
    ModelSpec spec;
    spec.loss = graph->mean(graph->mul(error, error));
    const Optimizer adam{{"adam", {{"beta_1", 0.9}, {"beta_2", 0.999}, {"epsilon", 1e-7}}}, 0.05};
    spec.train_op = minimize(*graph, adam, spec.loss, {table, slope});
    return {graph, spec, source, batch.blocks, {}, {device, weights, 7}, host_};
  }

  void expect_weights(const NamedTensors& expected, double tolerance) const {
    for (const auto& [name, value] : weights->on_host()) {
      EXPECT_TRUE(is_close(value, expected.at(name), tolerance)) << name;
    }
  }

 private:
  BatchLayout layout_{{{"y", {DType::kFloat32, {}}}, {"id", {DType::kInt32, {}}}}};
  Numbers targets_ = random_numbers(kRows, -1, 1, 1);
  Numbers ids_ = [] {
    Numbers ids = random_numbers(kRows, 0, 6, 2);
    for (double& id : ids) id = std::floor(id);
    return ids;
  }();
  FakeHost host_;

 public:
  TableSource source{layout_,
                     {{DType::kFloat64, {targets_.data()}}, {DType::kFloat64, {ids_.data()}}},
                     kRows,
                     {kGlobalBatch, 1, true}};
  std::shared_ptr<VariableStore> weights = std::make_shared<VariableStore>();
};

template <typename Others>
void train_with(Others& others, ModelRun run) {
  run.session.collective = others.collective();
  train({run.graph,
         run.spec,
         others.source(),
         run.batch_blocks,
         {},
         run.session,
         run.host,
         nullptr,
         false,
         false,
         &others});
}

NamedTensors weights_of_one() {
  Model model;
  train(model.run(make_device(1), 1));
  return model.weights->on_host();
}

void expect_mirrors_match_one(const std::vector<std::shared_ptr<Device>>& devices,
                              const DeviceLinks& links) {
  Model model;
  Mirrors mirrors(devices, links, model.source);
  train_with(mirrors, model.run(devices[0], static_cast<int64_t>(devices.size())));
  EXPECT_EQ(trained_steps(*model.weights), 5);
  model.expect_weights(weights_of_one(), 1e-5);
  for (size_t i = 1; i < devices.size(); ++i) model.expect_weights(mirrors.variables_of(i), 0);
}

TEST(Mirrors, OnCpusMatchOneDeviceAndEachOther) {
  expect_mirrors_match_one({make_device(1), make_device(1), make_device(2)}, {});
}

#if defined(TENTERHOOK_SIMULATED_GPU)
class ThreeGpus : public testing::Test {
 protected:
  void SetUp() override {
    gpu::simulation() = {};
    gpu::simulation().gpus = 3;
    for (AcceleratorOptions options; options.index < 3; ++options.index) {
      devices.push_back(make_gpu_device(options, make_device(1)));
    }
  }
  void TearDown() override { gpu::simulation() = {}; }

  std::vector<std::shared_ptr<Device>> devices;
};

TEST_F(ThreeGpus, MirrorByTheirLinkOrElseTheHost) {
  AcceleratorOptions fourth;
  fourth.index = 3;
  EXPECT_ERROR(kUnavailable, "no `gpu:3`", make_gpu_device(fourth, make_device(1)));
  expect_mirrors_match_one(devices, {});
  EXPECT_EQ(gpu::simulation().linked_calls, 0);
  expect_mirrors_match_one(devices, link_gpus({0, 1, 2}));
  EXPECT_GT(gpu::simulation().linked_calls, 0);
}

TEST_F(ThreeGpus, AreNotLinkedByAnNcclThatWritesIntoPools) {
  for (const auto& [version, name] : {std::pair{22203, "2.22,"}, {2708, "2.7,"}}) {
    gpu::simulation().nccl_version = version;
    EXPECT_ERROR(kUnavailable, text("version ", name), check_has_nccl());
    EXPECT_ERROR(kUnavailable, "2.23 or later", link_gpus({1, 2}));
  }
}

TEST_F(ThreeGpus, AllHearOfAFailedExchangeAndAreLinkedAfresh) {
  // A step has a sum and two gathers, and each GPU has its turn to be the one that is told.
  std::swap(devices[0], devices[2]);
  for (int exchange = 1; exchange <= 6; ++exchange) {
    gpu::simulation().stuck_exchange = exchange;
    gpu::simulation().reporting_gpu = exchange / 2 % 3;
    Model model;
    Mirrors mirrors(devices, link_gpus({2, 1, 0}), model.source);
    EXPECT_ERROR(kUnavailable, "as planned", train_with(mirrors, model.run(devices[0], 3)));
    EXPECT_EQ(trained_steps(*model.weights), (exchange - 1) / 3);
  }
  gpu::simulation().stuck_exchange = 0;
  expect_mirrors_match_one(devices, link_gpus({2, 1, 0}));
  EXPECT_EQ(gpu::simulation().hangs, 0);
}

TEST_F(ThreeGpus, GiveUpOnAnExchangeThatNeitherEndsNorFails) {
  gpu::simulation().stuck_exchange = 1;
  const auto first = gpu::open_driver(0);
  const auto second = gpu::open_driver(1);
  const gpu::LinkSet impatient({first.get(), second.get()}, 0);
  const Tensor unread = floats({2}, {1, 2});
  for (const auto& link : impatient.links()) {
    EXPECT_ERROR(kUnavailable, "has not finished", link->sum(unread, unread));
  }
  EXPECT_TRUE(impatient.is_broken());
  first->synchronize();
  EXPECT_EQ(gpu::simulation().hangs, 0);
}

TEST_F(ThreeGpus, AreLeftByEveryRankIfOneIsOnTheCpu) {
  const auto agree = [this](int rank_on_cpu, bool insists) {
    std::array<Model, 3> models;
    std::array<FakeHost, 3> hosts;
    Strings kinds(3);
    const Strings errors = in_group(3, [&](const std::shared_ptr<Group>& group) {
      const int rank = group->rank();
      const auto cpu = make_device(1);
      together(*group, [&] {
        Ranks ranks(group, Mode::kTrain, models.at(rank).source, true);
        const auto& chosen = rank == rank_on_cpu ? cpu : devices[rank];
        kinds[rank] =
            ranks.agree_on_device(chosen, insists, cpu, hosts.at(rank)) == cpu ? "c" : "g";
      });
    });
    return text(join(kinds, ""), " ", join(hosts[0].lines, ""), errors[0]);
  };
  EXPECT_EQ(agree(-1, true), "ggg ");
  EXPECT_EQ(agree(2, false), "ccc Rank 2 has no GPU that it can use, so every rank uses its CPU.");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "Rank 1 asks for a GPU, but rank 0 is on the CPU",
                      agree(0, true));
}
#endif

TEST(Ranks, MatchOneDeviceAndEachOther) {
  std::array<Model, 3> models;
  const Strings messages = in_group(3, [&models](const std::shared_ptr<Group>& group) {
    Model& model = models.at(group->rank());
    together(*group, [&] {
      Ranks ranks(group, Mode::kTrain, model.source, true);
      train_with(ranks, model.run(make_device(1), 3));
    });
  });
  EXPECT_EQ(messages, Strings(3));
  models[0].expect_weights(weights_of_one(), 1e-5);
  models[2].expect_weights(models[0].weights->on_host(), 0);
}

}  // namespace
}  // namespace tenterhook
