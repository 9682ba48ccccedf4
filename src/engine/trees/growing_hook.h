#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "data/source.h"
#include "hooks/hook.h"
#include "trees/grower.h"
#include "trees/walker.h"

namespace tenterhook {

/// What a training graph gives the hook that grows its trees.
struct TreeTraining {
  /// A number with no edges is to get them from the data.
  std::vector<TreeFeature> features;
  Objective objective;
  TreeSettings settings;
  /// Float32, with a row for each example. The logits are a placeholder, which the hook fills.
  Value examples;
  Value labels;
  Value weights;
  Value logits;
  Value learning_rate;
};

struct TreeData {
  /// One pass over the run's input, in order.
  std::shared_ptr<Source> rows;
  Values batch_blocks;
  /// Unknown for a stream.
  std::optional<int64_t> row_count;
  /// Set if each layer is to be grown on all the rows. The run's batches, of this size, must then
  /// go through them in order.
  std::optional<int64_t> table_batch_size;
};

/// Trains a forest, which it keeps in the session's `store`. It must be the first hook to do
/// anything, so that the others see each step's logits and trees. The session must be on the CPU.
class GrowingHook final : public Hook {
 public:
  static constexpr const char* kStopReason = "tree limit";

  GrowingHook(TreeTraining training, TreeData data, std::shared_ptr<VariableStore> store,
              int threads);

  void after_create_session(RunContext& context) override;
  void before_run(RunContext& context, RunRequest& request) override;
  void after_run(RunContext& context, const RunValues& values) override;
  void after_end(RunContext& context) override;

 private:
  Examples read_examples(RunContext& context, bool wants_all) const;
  Forest plant(const Examples& sample) const;
  void append_batch(Session& session, const Feeds& feeds, Examples& to) const;
  void stop_if_grown(RunContext& context) const;

  TreeTraining training_;
  TreeData data_;
  std::shared_ptr<VariableStore> store_;
  int threads_;

  Forest forest_;
  std::unique_ptr<Splitter> splitter_;
  std::unique_ptr<TableGrower> table_grower_;
  std::unique_ptr<BatchGrower> batch_grower_;
  std::unique_ptr<Walker> walker_;
  Examples batch_;
  std::vector<uint32_t> keys_;
  Tensor logits_;
  /// The trees, the first row and the rows of a table that those are for.
  std::array<int64_t, 3> logits_contents_{};
};

}  // namespace tenterhook
