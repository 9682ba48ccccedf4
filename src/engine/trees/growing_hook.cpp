#include "trees/growing_hook.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "core/random.h"
#include "data/device_batches.h"
#include "hooks/monitored_session.h"
#include "trees/forest_store.h"

namespace tenterhook {
namespace {

/// Enough to place the bins.
constexpr int64_t kSampleRows = 200'000;

/// Keeps the rows from `first` on, each with the same chance.
void thin_out(Examples& examples, int64_t first, double share, const RandomStream& random) {
  const int64_t rows = examples.rows();
  for (std::vector<float>* part : {&examples.features, &examples.labels, &examples.weights}) {
    const int64_t width = static_cast<int64_t>(part->size()) / rows;
    auto end = part->begin() + first * width;
    for (int64_t row = first; row < rows; ++row) {
      const auto own = part->begin() + row * width;
      if (random.uniform(row) < share)
        end = own == end ? end + width : std::copy_n(own, width, end);
    }
    part->erase(end, part->end());
  }
}

}  // namespace

GrowingHook::GrowingHook(TreeTraining training, TreeData data, std::shared_ptr<VariableStore> store,
                         int threads)
    : training_(std::move(training)),
      data_(std::move(data)),
      store_(std::move(store)),
      threads_(threads) {}

void GrowingHook::append_batch(Session& session, const Feeds& feeds, Examples& to) const {
  const Values fetches{training_.examples, training_.labels, training_.weights};
  Plan& plan = *session.prepare(fetches, fetches.size(), feeds);
  session.execute(plan);
  size_t fetch = 0;
  for (std::vector<float>* part : {&to.features, &to.labels, &to.weights}) {
    const Tensor& values = plan.result(fetch++);
    part->insert(part->end(), values.data<float>(), values.data<float>() + values.elements());
  }
}

/// All the rows, or a sample: spread through a table, or from the start of a stream.
Examples GrowingHook::read_examples(RunContext& context, bool wants_all) const {
  const int64_t total = data_.row_count.value_or(kSampleRows);
  const int64_t wanted = wants_all ? total : std::min(total, kSampleRows);
  check_host_room(wanted * 8 * static_cast<int64_t>(training_.features.size()));
  Examples examples;
  Source& source = *data_.rows;
  source.start(context.host(), 0, 0);
  for (int64_t seen = 0, rows = 0; seen < total && (rows = source.next()) > 0; seen += rows) {
    Feeds feeds;
    for (const Tensor& block : source.blocks()) {
      feeds.push_back({data_.batch_blocks.at(feeds.size()), first_rows(block, rows)});
    }
    const int64_t first = examples.rows();
    append_batch(context.session(), feeds, examples);
    if (wanted < total) {
      thin_out(examples, first, static_cast<double>(wanted) / static_cast<double>(total),
               RandomStream(0, random_key("tree sample"), seen));
    }
    context.host().check_interrupt();
  }
  return examples;
}

Forest GrowingHook::plant(const Examples& sample) const {
  Forest forest{training_.features, training_.objective.best_bias(sample.labels, sample.weights)};
  const auto width = static_cast<int64_t>(forest.features.size());
  const double share = static_cast<double>(kSampleRows) / static_cast<double>(sample.rows());
  const RandomStream random(0, random_key("tree bins"), 0);
  for (int64_t i = 0; i < width; ++i) {
    TreeFeature& feature = forest.features[i];
    if (feature.categories > 0 || !feature.edges.empty()) continue;
    std::vector<float> numbers;
    for (int64_t row = 0; row < sample.rows(); ++row) {
      if (sample.weights[row] > 0 && random.uniform(row) < share) {
        numbers.push_back(sample.features[row * width + i]);
      }
    }
    feature.edges = quantile_edges(std::move(numbers));
  }
  return forest;
}

void GrowingHook::after_create_session(RunContext& context) {
  std::optional<Forest> stored = load_forest(*store_);
  const bool takes_table = data_.table_batch_size.has_value();
  Examples examples;
  if (stored) {
    check_same_features(*stored, training_.features);
    forest_ = std::move(*stored);
    if (forest_.growth.trees >= training_.settings.trees) return stop_if_grown(context);
    if (takes_table) examples = read_examples(context, true);
  } else {
    examples = read_examples(context, takes_table);
    forest_ = plant(examples);
  }
  splitter_ = std::make_unique<Splitter>(forest_, training_.objective, training_.settings,
                                         context.session().seed());
  if (forest_.growth.layers >= training_.settings.max_depth) splitter_->finish_tree();
  const TensorType* sums = store_->type_of(kForestHistograms);
  Tensor staging;
  if (takes_table || forest_.growth.batches == 0 || sums == nullptr ||
      !store_->read(kForestHistograms, staging).is_finite()) {
    forget_histograms(*store_);
  }
  save_forest(forest_, *store_);
  const Garden garden{forest_, *splitter_, training_.objective, threads_};
  if (takes_table) {
    table_grower_ = std::make_unique<TableGrower>(garden, std::move(examples));
  } else {
    batch_grower_ = std::make_unique<BatchGrower>(garden, *store_);
    walker_ = std::make_unique<Walker>(forest_);
  }
  stop_if_grown(context);
}

void GrowingHook::before_run(RunContext& context, RunRequest& /*request*/) {
  const int64_t rows = context.batch_rows();
  const int64_t outputs = forest_.outputs();
  if (!logits_ || logits_.shape()[0] != rows) logits_ = Tensor({DType::kFloat32, {rows, outputs}});
  context.session().attach(training_.logits, logits_);
  auto* logits = logits_.data<float>();
  if (table_grower_) {
    const int64_t total = table_grower_->rows();
    int64_t row = context.position() % total * data_.table_batch_size.value_or(0) % total;
    const std::array<int64_t, 3> contents{forest_.growth.trees, row, rows};
    if (std::exchange(logits_contents_, contents) == contents) return;
    for (int64_t left = rows; left > 0; row = 0) {
      const int64_t count = std::min(left, total - row);
      logits = std::copy_n(&table_grower_->logits()[row * outputs], count * outputs, logits);
      left -= count;
    }
    return;
  }
  for (std::vector<float>* part : {&batch_.features, &batch_.labels, &batch_.weights})
    part->clear();
  append_batch(context.session(), {}, batch_);
  keys_.resize(batch_.features.size());
  walker_->predict(batch_.features.data(), rows, keys_.data(), logits, threads_);
}

void GrowingHook::after_run(RunContext& context, const RunValues& /*values*/) {
  if (context.stop_reason() == stop_reasons::kNanLoss) return;
  if (batch_grower_) batch_grower_->add_batch(batch_, logits_.data<float>(), context.global_step());
  if (++forest_.growth.batches >= training_.settings.batches_per_layer) {
    const double rate = context.session().read(training_.learning_rate).at(0);
    const int64_t trees = forest_.growth.trees;
    table_grower_ ? table_grower_->grow_layer(rate) : batch_grower_->grow_layer(rate);
    if (walker_ && forest_.growth.trees > trees) walker_->catch_up(forest_);
  }
  save_last_tree(forest_, *store_);
  stop_if_grown(context);
}

// From the store, to which early stopping may have brought back earlier trees.
void GrowingHook::after_end(RunContext& /*context*/) {
  if (const std::optional<Forest> forest = load_forest(*store_)) save_forest(*forest, *store_);
}

void GrowingHook::stop_if_grown(RunContext& context) const {
  if (forest_.growth.trees >= training_.settings.trees) context.request_stop(kStopReason);
}

}  // namespace tenterhook
