#include "hooks/history_saver.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "nn/replication.h"

namespace tenterhook {

namespace {

// A series that is full loses every second point, so its early part grows ever coarser.
void add_point(History::Series& series, const std::string& name, int64_t step, double value) {
  auto& points = series[name];
  if (points.size() == HistorySaverHook::kMaxRecords) {
    for (size_t i = 0; i < points.size() / 2; ++i) points[i] = points[2 * i];
    points.resize(points.size() / 2);
  }
  points.emplace_back(step, value);
}

// A rate that needs a feed, or a user's op that only bears the name, can't be fetched freely.
bool is_plain_rate(const Value& rate) {
  if (rate.is_operation() || rate.rank() != 0 || !is_float(rate.dtype())) return false;
  const std::vector<const Node*> nodes = dependencies({rate});
  return std::all_of(nodes.begin(), nodes.end(), [](const Node* node) {
    return (node->op.is_pure() && node->op.kind != OpKind::kCollective) ||
           node->op.name == "Variable" || node->op.name == "Constant";
  });
}

}  // namespace

void HistorySaverHook::on_scalar(RunContext& context, const std::string& name, double value) {
  add_point(history_->scalars, name, context.global_step(), value);
}

void HistorySaverHook::after_evaluate(RunContext& context, const Metrics& metrics) {
  for (const auto& [name, value] : metrics)
    add_point(history_->evaluations, name, context.global_step(), value);
}

void HistorySaverHook::begin(RunSetup& setup) {
  require(bool(setup.loss), "A history needs a loss, and prediction has none.");
  require(first_interval_ > 0, "A history needs a positive interval.");
  interval_ = first_interval_;
  *history_ = {};
  history_->records.reserve(kMaxRecords);

  const Values losses = setup.graph.collection(collections::kLosses);
  const bool has_examples = !losses.empty() && losses[0].rank() > 0 && is_float(losses[0].dtype());
  total_loss_ = setup.watch(setup.loss);
  mean_loss_ = has_examples ? setup.watch(over_replicas(setup.graph, setup.graph.mean(losses[0])))
                            : total_loss_;
  const std::optional<Value> rate = setup.graph.lookup("learning_rate");
  learning_rate_.reset();
  if (setup.mode == Mode::kTrain && rate && is_plain_rate(*rate))
    learning_rate_ = setup.watch(*rate);
}

Due HistorySaverHook::next_due(RunContext& context) {
  const int64_t done = context.steps_run();
  return done == 0 ? Due::always() : Due::after_steps((done / interval_ + 1) * interval_ - 1);
}

void HistorySaverHook::record(RunContext& context) {
  std::vector<History::Record>& records = history_->records;
  const int64_t done = context.steps_run();
  if (std::isnan(context.watched(total_loss_)) && !context.has_loss()) return;
  if (done == (records.empty() ? 0 : records.back().run_step)) return;
  if (records.size() == kMaxRecords) {
    interval_ *= 2;
    const auto is_off_beat = [this](const History::Record& r) {
      return r.run_step % interval_ != 0;
    };
    records.erase(std::remove_if(records.begin() + 1, records.end(), is_off_beat), records.end());
  }
  records.push_back({done, context.mode() == Mode::kTrain ? context.global_step() : done,
                     context.watched(mean_loss_), context.watched(total_loss_),
                     learning_rate_ ? context.watched(*learning_rate_) : NAN});
}

void HistorySaverHook::finish(RunContext& context) {
  record(context);
  history_->steps_run = context.steps_run();
  history_->stop_reason = context.stop_reason();
}

}  // namespace tenterhook
