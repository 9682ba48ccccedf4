#pragma once

#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "data/source.h"
#include "hooks/step_driver.h"
#include "trees/grower.h"
#include "trees/walker.h"

// While trees grow they are not in the graph. These step drivers compute each batch's logits from
// them, and the graph goes on from there. Their sessions must be on the CPU.

namespace tenterhook {

/// The values through which a graph and a driver of trees meet.
struct TreeGraph {
  ResponsePtr response;
  /// A number with no edges is to get them from the data.
  std::vector<TreeFeature> features = {};
  /// The name of each feature column.
  Strings column_names = {};
  /// Each of these is a float32 matrix with a row for each example. The driver fills `logits`.
  Value examples = {};
  Value logits = {};
  /// Only training has these two. The labels are those of LabelledLogits.
  Value labels = {};
  Value weights = {};
  /// The loss of each example stays the same through a tree's layers. So the driver computes
  /// `losses` only when they change, and gives them to the rest of the graph as `kept_losses`.
  Value losses = {};
  Value kept_losses = {};
  /// The response's variable, if it has one.
  Value parameters = {};
};

/// The trees that a run began with, and the global step at which it finished each further one.
struct TreeRecord {
  int64_t first = 0;
  std::vector<double> ends;
};

struct TreeData {
  /// One pass over the run's input, in order.
  std::shared_ptr<Source> rows;
  Values batch_blocks;
  /// A stream's count is unknown.
  std::optional<int64_t> row_count;
  /// This is set if each layer is to be grown on all the rows. The run's batches, of this size,
  /// must then go through the rows in order.
  std::optional<int64_t> table_batch_size;
  /// The passes that those batches make, unless they have no end.
  std::optional<int64_t> table_epochs;
  /// Ranks that `share_input` each have all of it, and take a part of each batch.
  TreeRanks ranks;
  bool shares_input;
  std::shared_ptr<TreeRecord> record;
};

/// Trains a forest, which it keeps in the session's `store`. A layer takes one step, or several.
class TreeTrainer final : public StepDriver {
 public:
  /// Gives `graph` the variable "learning_rate", which hooks may change.
  TreeTrainer(Graph& graph, TreeGraph parts, TreeSettings settings, TreeData data,
              std::shared_ptr<VariableStore> store, int threads);

  void start(RunContext& context) override;
  bool load(RunContext& context, const Values& fetches, const Feeds& feeds) override;
  void complete(RunContext& context) override;
  void finish() override;
  bool only_appends_to(const std::string& variable) const override;

 private:
  template <typename Visit>
  void read_input(RunContext& context, const Visit& visit);
  Examples read_sample(RunContext& context);
  void initialize_forest(RunContext& context);
  void start_on_table(RunContext& context);
  void start_splitter(RunContext& context, std::vector<Axis> axes);
  void read_batch(Session& session, const Feeds& feeds);
  bool copy_table_logits(int64_t position, int64_t rows);
  void compute_losses(Session& session);
  void learn_from_batch(RunContext& context, bool ends_layer, double rate);
  void warn_if_outside_sample(Host& host);
  void stop_if_grown(RunContext& context) const;

  TreeGraph parts_;
  TreeSettings settings_;
  TreeData data_;
  std::shared_ptr<VariableStore> store_;
  int threads_;
  Value learning_rate_;

  RowLayout row_layout_;
  Forest forest_;
  std::unique_ptr<TreeLoss> loss_;
  std::unique_ptr<BinnedTable> table_;
  std::unique_ptr<Splitter> splitter_;
  std::unique_ptr<TableGrower> table_grower_;
  std::unique_ptr<BatchGrower> batch_grower_;
  std::unique_ptr<Walker> walker_;
  /// While the bins come from only the start of a stream, these are each feature's range there.
  std::vector<std::pair<float, float>> sample_ranges_;
  Examples batch_;
  Tensor logits_;
  Tensor losses_;
  /// The number of trees, the first row and the number of rows that `logits_` are for.
  std::array<int64_t, 3> logits_contents_{};
};

/// Evaluates a forest again and again while it grows. It remembers each batch's logits, so a batch
/// that comes again goes only through the trees that are new.
class TreeScorer final : public StepDriver {
 public:
  TreeScorer(TreeGraph parts, int threads) : parts_(std::move(parts)), threads_(threads) {}

  void start(RunContext& context) override;
  bool load(RunContext& context, const Values& fetches, const Feeds& feeds) override;

 private:
  struct ScoredBatch {
    uint64_t fingerprint = 0;
    int64_t trees = 0;
    std::vector<float> logits;
  };

  TreeGraph parts_;
  int threads_;
  Forest forest_;
  std::unique_ptr<Walker> walker_;
  std::vector<ScoredBatch> batches_;
  Tensor logits_;
};

}  // namespace tenterhook
