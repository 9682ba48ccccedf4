#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "core/random.h"
#include "data/device_batches.h"
#include "trees/drivers.h"
#include "trees/forest_store.h"

namespace tenterhook {
namespace {

/// This many rows are enough to place the bins.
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

/// Returns the least and the greatest number of each feature that takes its bins from the sample.
/// For any other feature, the range is endless.
std::vector<std::pair<float, float>> ranges_of(const Examples& sample,
                                               const std::vector<TreeFeature>& features) {
  std::vector<std::pair<float, float>> ranges;
  for (const TreeFeature& feature : features) {
    const float start = feature.categories == 0 && feature.edges.empty() ? 1 : -1;
    ranges.emplace_back(start * kBeyondNumbers, -start * kBeyondNumbers);
  }
  for (size_t i = 0; i < sample.features.size(); ++i) {
    auto& [least, greatest] = ranges[i % ranges.size()];
    if (is_missing_number(sample.features[i])) continue;
    least = std::min(least, sample.features[i]);
    greatest = std::max(greatest, sample.features[i]);
  }
  return ranges;
}

}  // namespace

TreeTrainer::TreeTrainer(Graph& graph, TreeGraph parts, const TreeSettings& settings, TreeData data,
                         std::shared_ptr<VariableStore> store, int threads)
    : parts_(std::move(parts)),
      settings_(settings),
      data_(std::move(data)),
      store_(std::move(store)),
      threads_(threads),
      learning_rate_(graph.variable("learning_rate",
                                    graph.scalar(DType::kFloat32, settings.learning_rate),
                                    VariableRole::kLocal)) {}

void TreeTrainer::append_batch(Session& session, const Feeds& feeds, Examples& to) const {
  const Values fetches{parts_.examples, parts_.labels, parts_.weights};
  Plan& plan = *session.prepare(fetches, fetches.size(), feeds);
  session.execute(plan);
  size_t fetch = 0;
  for (std::vector<float>* part : {&to.features, &to.labels, &to.weights}) {
    const Tensor& values = plan.result(fetch++);
    part->insert(part->end(), values.data<float>(), values.data<float>() + values.elements());
  }
}

/// Reads all the rows, or a sample: spread through a table, or from the start of a stream.
Examples TreeTrainer::read_examples(RunContext& context, bool wants_all) const {
  const int64_t total = data_.row_count.value_or(kSampleRows);
  const int64_t wanted = wants_all ? total : std::min(total, kSampleRows);
  check_host_room(wanted * 8 * static_cast<int64_t>(parts_.features.size()));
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

Forest TreeTrainer::initialize_forest(const Examples& sample) {
  if (std::none_of(sample.weights.begin(), sample.weights.end(), [](float w) { return w > 0; })) {
    fail(ErrorCode::kBadData,
         "Every example has a weight of 0, so there is nothing to learn from.");
  }
  Forest forest{parts_.features, loss_->start(sample.labels, sample.weights)};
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

void TreeTrainer::start(RunContext& context) {
  const bool has_offsets = parts_.labels.shape()[1] > parts_.response->traits().label_width;
  loss_ = std::make_unique<TreeLoss>(*parts_.response, has_offsets, context.session(),
                                     parts_.parameters);
  std::optional<Forest> stored = load_forest(*store_);
  const bool takes_table = data_.table_batch_size.has_value();
  Examples examples;
  if (stored) {
    check_same_features(*stored, parts_.features);
    forest_ = std::move(*stored);
    if (forest_.growth.trees >= settings_.trees) return stop_if_grown(context);
    if (takes_table) examples = read_examples(context, true);
  } else {
    examples = read_examples(context, takes_table);
    forest_ = initialize_forest(examples);
    if (!data_.row_count && examples.rows() >= kSampleRows) {
      sample_ranges_ = ranges_of(examples, parts_.features);
    }
  }
  splitter_ =
      std::make_unique<Splitter>(forest_, *parts_.response, settings_, context.session().seed());
  if (forest_.growth.layers >= settings_.max_depth) splitter_->finish_tree();
  const TensorType* sums = store_->type_of(kForestHistograms);
  Tensor staging;
  if (takes_table || forest_.growth.batches == 0 || sums == nullptr ||
      !store_->read(kForestHistograms, staging).is_finite()) {
    forget_histograms(*store_);
  }
  save_forest(forest_, *store_);
  const GrowerContext growing{forest_, *splitter_, *loss_, threads_};
  if (takes_table) {
    table_grower_ = std::make_unique<TableGrower>(growing, std::move(examples));
  } else {
    batch_grower_ = std::make_unique<BatchGrower>(growing, *store_);
    walker_ = std::make_unique<Walker>(forest_);
  }
  stop_if_grown(context);
}

bool TreeTrainer::load(RunContext& context, const Values& /*fetches*/, const Feeds& /*feeds*/) {
  const int64_t rows = context.batch_rows();
  if (!logits_ || logits_.shape()[0] != rows) {
    logits_ = Tensor({DType::kFloat32, {rows, forest_.outputs()}});
  }
  context.session().attach(parts_.logits, logits_);
  if (table_grower_) {
    copy_table_logits(context.position(), rows);
  } else {
    for (std::vector<float>* part : {&batch_.features, &batch_.labels, &batch_.weights})
      part->clear();
    append_batch(context.session(), {}, batch_);
    warn_if_outside_sample(context.host());
    walker_->predict(batch_.features.data(), rows, logits_.data<float>(), threads_);
  }
  return true;
}

void TreeTrainer::copy_table_logits(int64_t position, int64_t rows) {
  const int64_t total = table_grower_->rows();
  const int64_t outputs = forest_.outputs();
  int64_t row = position % total * data_.table_batch_size.value_or(0) % total;
  const std::array<int64_t, 3> contents{forest_.growth.trees, row, rows};
  if (std::exchange(logits_contents_, contents) == contents) return;
  auto* logits = logits_.data<float>();
  for (int64_t left = rows; left > 0; row = 0) {
    const int64_t count = std::min(left, total - row);
    logits = std::copy_n(&table_grower_->logits()[row * outputs], count * outputs, logits);
    left -= count;
  }
}

void TreeTrainer::complete(RunContext& context) {
  if (batch_grower_) batch_grower_->add_batch(batch_, logits_.data<float>(), context.global_step());
  if (++forest_.growth.batches >= settings_.batches_per_layer) {
    const double rate = context.session().read(learning_rate_).at(0);
    table_grower_ ? table_grower_->grow_layer(rate) : batch_grower_->grow_layer(rate);
    if (walker_) walker_->add_new_trees(forest_);
    if (forest_.growth.layers == 0) {
      const LabelledLogits batch{batch_.rows(), logits_.data<float>(), batch_.labels.data(),
                                 batch_.weights.data()};
      loss_->update_parameters(table_grower_ ? table_grower_->examples() : batch, rate);
    }
  }
  save_last_tree(forest_, *store_);
  stop_if_grown(context);
}

// The forest is read from the store, because early stopping may have gone back to fewer trees.
void TreeTrainer::finish() {
  if (const std::optional<Forest> forest = load_forest(*store_)) save_forest(*forest, *store_);
}

bool TreeTrainer::only_appends_to(const std::string& variable) const {
  return is_appended_while_growing(variable);
}

// A sample this large leaves hardly any row outside its range, unless the stream has an order.
void TreeTrainer::warn_if_outside_sample(Host& host) {
  const size_t width = sample_ranges_.size();
  for (size_t feature = 0; feature < width; ++feature) {
    const auto [least, greatest] = sample_ranges_[feature];
    int64_t outside = 0;
    for (size_t i = feature; i < batch_.features.size(); i += width) {
      const float value = batch_.features[i];
      outside += !is_missing_number(value) && (value < least || value > greatest) ? 1 : 0;
    }
    if (outside < std::max<int64_t>(8, batch_.rows() / 20)) continue;
    sample_ranges_.clear();
    return host.log(
        LogLevel::kWarning,
        text(
            "Later rows of `", parts_.column_names[parts_.features[feature].column],
            "` fall outside the bins that the trees took from the stream's first rows, so no split "
            "can tell them apart.\nShuffle the data beforehand, use column_bucketized(), or use "
            "fit()."));
  }
}

void TreeTrainer::stop_if_grown(RunContext& context) const {
  if (forest_.growth.trees >= settings_.trees) context.request_stop("tree limit");
}

}  // namespace tenterhook
