#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/thread_pool.h"
#include "data/device_batches.h"
#include "trees/drivers.h"
#include "trees/forest_store.h"

namespace tenterhook {
namespace {

/// This many rows are enough to place the bins.
constexpr int64_t kSampleRows = 200'000;

/// Returns whether the bins of a feature are to come from the data.
bool lacks_bins(const TreeFeature& feature) {
  return feature.categories == 0 && feature.edges.empty();
}

/// Adds the numbers of a `share` of the examples to those of each feature that lacks bins. The
/// examples are numbered from `first`.
void sample_numbers(const Examples& examples, int64_t first, double share,
                    const std::vector<TreeFeature>& features, const RowLayout& layout,
                    std::vector<std::vector<float>>& numbers) {
  const RandomStream random(0, random_key("tree bins"), 0);
  FeatureReader reader(layout, examples.width());
  for (int64_t row = 0; row < examples.rows(); ++row) {
    if (!(examples.weights[row] > 0 && random.uniform(first + row) < share)) continue;
    const float* values = examples.row(row);
    reader.read(values);
    for (const int32_t feature : layout.dense) {
      if (lacks_bins(features[feature])) numbers[feature].push_back(*values);
      ++values;
    }
    for (const auto [feature, value] : reader.entries()) {
      if (lacks_bins(features[feature])) numbers[feature].push_back(value);
    }
  }
}

void append_numbers(std::vector<float>& to, const float* numbers, size_t count) {
  to.insert(to.end(), numbers, numbers + count);
}

/// Returns the least and the greatest number of each dense feature that takes its bins from the
/// sample. For any other, the range is endless.
std::vector<std::pair<float, float>> ranges_of(const Examples& sample,
                                               const std::vector<TreeFeature>& features,
                                               const RowLayout& layout) {
  std::vector<std::pair<float, float>> ranges;
  for (const int32_t feature : layout.dense) {
    const float start = lacks_bins(features[feature]) ? kBeyondNumbers : -kBeyondNumbers;
    auto& [least, greatest] = ranges.emplace_back(start, -start);
    for (int64_t row = 0; row < sample.rows(); ++row) {
      const float value = sample.row(row)[layout.places[feature]];
      if (is_missing_number(value)) continue;
      least = std::min(least, value);
      greatest = std::max(greatest, value);
    }
  }
  return ranges;
}

}  // namespace

TreeTrainer::TreeTrainer(Graph& graph, TreeGraph parts, TreeSettings settings, TreeData data,
                         std::shared_ptr<VariableStore> store, int threads)
    : parts_(std::move(parts)),
      settings_(std::move(settings)),
      data_(std::move(data)),
      store_(std::move(store)),
      threads_(threads),
      learning_rate_(graph.variable("learning_rate",
                                    graph.scalar(DType::kFloat32, settings_.learning_rate),
                                    VariableRole::kLocal)),
      row_layout_(parts_.features) {
  require(!settings_.is_symmetric || !row_layout_.has_sparse(),
          "Trees can't be `symmetric` on a sparse matrix, or on an indicator of many categories.");
}

void TreeTrainer::read_batch(Session& session, const Feeds& feeds) {
  const Values fetches{parts_.examples, parts_.labels, parts_.weights};
  Plan& plan = *session.prepare(fetches, fetches.size(), feeds);
  session.execute(plan);
  size_t fetch = 0;
  for (std::vector<float>* part : {&batch_.features, &batch_.labels, &batch_.weights}) {
    const Tensor& values = plan.result(fetch++);
    part->assign(values.data<float>(), values.data<float>() + values.elements());
  }
}

/// Puts batch after batch into `batch_`, and calls `visit` with the number of its first row. It
/// reads all of a table, or the start of a stream.
template <typename Visit>
void TreeTrainer::read_input(RunContext& context, const Visit& visit) {
  const int64_t total = data_.row_count.value_or(kSampleRows);
  Source& source = *data_.rows;
  source.start(context.host(), 0, 0);
  for (int64_t seen = 0, rows = 0; seen < total && (rows = source.next()) > 0; seen += rows) {
    Feeds feeds;
    for (const Tensor& block : source.blocks()) {
      feeds.push_back({data_.batch_blocks.at(feeds.size()), first_rows(block, rows)});
    }
    read_batch(context.session(), feeds);
    visit(seen);
    context.host().check_interrupt();
  }
}

/// The sample is spread through a table, or from the start of a stream.
Examples TreeTrainer::read_sample(RunContext& context) {
  const int64_t total = data_.row_count.value_or(kSampleRows);
  const double share = static_cast<double>(kSampleRows) / static_cast<double>(total);
  check_host_room(std::min(total, kSampleRows) * 8 * parts_.examples.shape()[1]);
  const int64_t label_width = loss_->label_width();
  Examples sample;
  read_input(context, [&](int64_t first) {
    const RandomStream random(0, random_key("tree sample"), first);
    for (int64_t row = 0, kept = sample.rows(); row < batch_.rows(); ++row) {
      if (!(random.uniform(kept + row) < share)) continue;
      append_numbers(sample.features, batch_.row(row), batch_.width());
      append_numbers(sample.labels, &batch_.labels[row * label_width], label_width);
      sample.weights.push_back(batch_.weights[row]);
    }
  });
  const bool is_cut_short = !data_.row_count && sample.rows() >= kSampleRows;
  if (!data_.shares_input) sample = data_.ranks.join(sample, row_layout_);
  if (is_cut_short) sample_ranges_ = ranges_of(sample, parts_.features, row_layout_);
  return sample;
}

void TreeTrainer::initialize_forest(RunContext& context) {
  const auto share_of = [](int64_t rows) { return kSampleRows / static_cast<double>(rows); };
  std::vector<std::vector<float>> numbers(parts_.features.size());
  Examples sample;
  if (data_.table_batch_size) {
    const double share = share_of(data_.row_count.value_or(1));
    read_input(context, [&](int64_t first) {
      sample_numbers(batch_, first, share, parts_.features, row_layout_, numbers);
      append_numbers(sample.labels, batch_.labels.data(), batch_.labels.size());
      append_numbers(sample.weights, batch_.weights.data(), batch_.weights.size());
    });
  } else if (sample = read_sample(context); sample.rows() > 0) {
    sample_numbers(sample, 0, share_of(sample.rows()), parts_.features, row_layout_, numbers);
  }
  if (std::none_of(sample.weights.begin(), sample.weights.end(), [](float w) { return w > 0; })) {
    fail(ErrorCode::kBadData,
         "Every example has a weight of 0, so there is nothing to learn from.");
  }
  forest_ = {parts_.features, loss_->start(sample.labels, sample.weights)};
  parallel_for(
      sample.rows() < 8192 ? 1 : threads_, static_cast<int64_t>(numbers.size()), [&](int64_t i) {
        TreeFeature& feature = forest_.features[i];
        if (!lacks_bins(feature)) return;
        feature.edges =
            feature.is_sparse ? sparse_edges(numbers[i]) : quantile_edges(std::move(numbers[i]));
      });
}

void TreeTrainer::start_splitter(RunContext& context, std::vector<Axis> axes) {
  // Sums of batches are rounded, and the way of adding decides between equal splits. With only the
  // settings of release 1.0.0, they are added in its way, though that visits every sparse feature.
  const bool is_plain = !table_ && settings_.max_leaves == 0 && settings_.max_bins == 0 &&
                        settings_.split_noise == 0 && settings_.category_smoothing == 0;
  splitter_ = std::make_unique<Splitter>(forest_, *parts_.response, settings_,
                                         context.session().seed(), std::move(axes), is_plain);
  if (forest_.growth.layers >= settings_.max_depth) splitter_->finish_tree();
}

void TreeTrainer::start_on_table(RunContext& context) {
  const int64_t rows = data_.row_count.value_or(0);
  table_ = std::make_unique<BinnedTable>(forest_, rows);
  read_input(context, [this](int64_t /*first*/) { table_->append(batch_, threads_); });
  start_splitter(
      context, table_->choose_axes(*loss_, settings_.category_smoothing, context.session().seed()));
  StatisticsOrigin& origin = forest_.statistics;
  const int64_t fingerprint = table_->statistics_fingerprint();
  if (fingerprint != origin.fingerprint) origin = {fingerprint, forest_.growth.trees};
  Forest earlier = forest_;
  if (fingerprint != 0) earlier.keep_trees(origin.first_tree);
  const int64_t outputs = forest_.outputs();
  std::vector<float> logits(rows * outputs);
  for (size_t i = 0; i < logits.size(); ++i) logits[i] = forest_.bias[i % outputs];
  if (earlier.growth.trees > 0) {
    const Walker walker(earlier);
    read_input(context, [&](int64_t first) {
      walker.predict(batch_.features.data(), batch_.rows(), batch_.width(),
                     &logits[first * outputs], threads_);
    });
  }
  table_grower_ =
      std::make_unique<TableGrower>(GrowerContext{forest_, *splitter_, *loss_, threads_}, *table_,
                                    std::move(logits), earlier.growth.trees, data_.ranks);
}

void TreeTrainer::start(RunContext& context) {
  const bool has_offsets = parts_.labels.shape()[1] > parts_.response->traits().label_width;
  loss_ = std::make_unique<TreeLoss>(*parts_.response, has_offsets, context.session(),
                                     parts_.parameters);
  if (std::optional<Forest> stored = load_forest(*store_)) {
    forest_ = std::move(*stored);
    adopt_features(forest_, parts_.features);
    data_.record->first = forest_.growth.trees;
    if (forest_.growth.trees >= settings_.trees) return stop_if_grown(context);
  } else {
    initialize_forest(context);
  }
  if (data_.table_batch_size) {
    start_on_table(context);
  } else {
    start_splitter(context, feature_axes(forest_));
    batch_grower_ = std::make_unique<BatchGrower>(
        GrowerContext{forest_, *splitter_, *loss_, threads_}, *store_);
    walker_ = std::make_unique<Walker>(forest_);
  }
  const TensorType* sums = store_->type_of(kForestHistograms);
  Tensor staging;
  if (table_ || forest_.growth.batches == 0 || sums == nullptr ||
      !store_->read(kForestHistograms, staging).is_finite()) {
    forget_histograms(*store_);
  }
  save_forest(forest_, *store_);
  stop_if_grown(context);
}

bool TreeTrainer::load(RunContext& context, const Values& /*fetches*/, const Feeds& /*feeds*/) {
  const int64_t rows = context.batch_rows();
  if (!logits_ || logits_.shape()[0] != rows) {
    logits_ = Tensor({DType::kFloat32, {rows, forest_.outputs()}});
  }
  context.session().attach(parts_.logits, logits_);
  if (table_grower_) {
    if (!copy_table_logits(context.position(), rows)) return true;
  } else {
    read_batch(context.session(), {});
    warn_if_outside_sample(context.host());
    walker_->predict(batch_.features.data(), rows, batch_.width(), logits_.data<float>(), threads_);
  }
  compute_losses(context.session());
  return true;
}

void TreeTrainer::compute_losses(Session& session) {
  Plan& plan = *session.prepare({parts_.losses}, 1, {});
  session.execute(plan);
  const Tensor& losses = plan.result(0);
  if (!losses_ || !(losses_.type() == losses.type())) losses_ = Tensor(losses.type());
  std::copy_n(losses.raw(), losses.bytes(), losses_.raw());
  session.attach(parts_.kept_losses, losses_);
}

/// Returns false if `logits_` had the right values already.
bool TreeTrainer::copy_table_logits(int64_t position, int64_t rows) {
  const int64_t total = table_grower_->rows();
  const int64_t outputs = forest_.outputs();
  int64_t whole = data_.table_batch_size.value_or(0);
  int64_t row = position % total * whole % total;
  // The ranks take consecutive parts of a batch, and one that gets none repeats its first row.
  if (data_.table_epochs && *data_.table_epochs < int64_t{1} << 31) {
    whole = std::min(whole, *data_.table_epochs * total - position * whole);
  }
  const int64_t rank = data_.ranks.rank();
  const int64_t size = data_.ranks.size();
  if (rank < whole) row = (row + rank * (whole / size) + std::min(rank, whole % size)) % total;
  const std::array<int64_t, 3> contents{forest_.growth.trees, row, rows};
  if (std::exchange(logits_contents_, contents) == contents) return false;
  auto* logits = logits_.data<float>();
  for (int64_t left = rows; left > 0; row = 0) {
    const int64_t count = std::min(left, total - row);
    logits = std::copy_n(&table_grower_->logits()[row * outputs], count * outputs, logits);
    left -= count;
  }
  return true;
}

// Every rank adds up the whole batch, in the order that one process would, and so gets its sums.
void TreeTrainer::learn_from_batch(RunContext& context, bool ends_layer, double rate) {
  const float* logits = logits_.data<float>();
  std::vector<float> all_logits;
  if (data_.ranks.size() > 1) {
    Session& session = context.session();
    const std::optional<Replication>& replication = session.graph()->replication();
    if (replication && session.run({replication->has_rows})[0].at(0) == 0) batch_ = {};
    all_logits = data_.ranks.join(logits, batch_.rows() * forest_.outputs());
    logits = all_logits.data();
    batch_ = data_.ranks.join(batch_, row_layout_);
  }
  batch_grower_->add_batch(batch_, logits, context.global_step());
  if (!ends_layer) return;
  batch_grower_->grow_layer(rate);
  walker_->add_new_trees(forest_);
  if (forest_.growth.layers > 0) return;
  loss_->update_parameters({batch_.rows(), logits, batch_.labels.data(), batch_.weights.data()},
                           rate);
}

void TreeTrainer::complete(RunContext& context) {
  const bool ends_layer = ++forest_.growth.batches >= settings_.batches_per_layer;
  const double rate = context.session().read(learning_rate_).at(0);
  if (batch_grower_) {
    learn_from_batch(context, ends_layer, rate);
  } else if (ends_layer) {
    table_grower_->grow_layer(rate);
    if (forest_.growth.layers == 0) loss_->update_parameters(table_grower_->examples(), rate);
  }
  save_last_tree(forest_, *store_);
  if (ends_layer && forest_.growth.layers == 0) {
    data_.record->ends.push_back(static_cast<double>(context.global_step()));
  }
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
  const size_t width = batch_.width();
  for (size_t place = 0; place < sample_ranges_.size(); ++place) {
    const auto [least, greatest] = sample_ranges_[place];
    const int32_t feature = row_layout_.dense[place];
    int64_t outside = 0;
    for (size_t i = place; i < batch_.features.size(); i += width) {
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
