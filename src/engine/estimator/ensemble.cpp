#include "estimator/ensemble.h"

#include <cmath>
#include <utility>

#include "core/platform.h"
#include "core/thread_pool.h"
#include "estimator/head.h"

namespace tenterhook {
namespace {

class LogitGatherer final : public Hook {
 public:
  explicit LogitGatherer(std::vector<double>& logits) : gathered_(logits) {}

  void begin(RunSetup& setup) override { logits_ = setup.graph.find(kHeadInput); }
  void before_run(RunContext& /*context*/, RunRequest& request) override {
    request.fetches.push_back(logits_);
  }
  void after_run(RunContext& /*context*/, const RunValues& values) override {
    const std::vector<double> batch = values[0].values();
    gathered_.insert(gathered_.end(), batch.begin(), batch.end());
  }

 private:
  std::vector<double>& gathered_;
  Value logits_;
};

ModelRun gathering_into(std::vector<double>& logits, ModelRun run) {
  run.hooks.push_back(std::make_shared<LogitGatherer>(logits));
  return run;
}

}  // namespace

Member::Member(ModelRun training, ModelRun scoring, int64_t interval)
    : training_(std::move(training)),
      interval_(interval),
      loop_(open_training(training_)),
      scoring_(gathering_into(logits_, std::move(scoring))) {}

void Member::exchange_averages() {
  Session& session = loop_->session();
  for (const Value& variable : training_.graph->collection(collections::kTrainableVariables)) {
    const std::optional<Value> average = training_.graph->lookup(variable.name() + "/average");
    if (!average) continue;
    const Tensor present = session.read(variable).clone();
    session.assign(variable, session.read(*average));
    session.assign(*average, present);
  }
}

void Member::score() {
  scored_step_ = loop_->steps_run();
  exchange_averages();
  logits_.clear();
  metrics_ = scalar_metrics(scoring_.compute());
  const double loss = metrics_.at("average_loss");
  if (std::isfinite(loss) && (best_logits_.empty() || loss < best_metrics_.at("average_loss"))) {
    best_metrics_ = metrics_;
    best_logits_ = logits_;
  }
  loop_->report_evaluation(metrics_);
  exchange_averages();
}

void Member::step() {
  // The pool's workers always do this, and a result must not depend on the thread.
  const FlushDenormals flush;
  if (!std::exchange(has_started_, true)) loop_->start();
  if (loop_->stop_reason().empty()) {
    loop_->step_with(loop_->step_fetches(), {}, [this](const RunValues& values, int64_t /*rows*/) {
      if (std::isfinite(values[1].at(0))) loss_ = values[1].at(0);
    });
  }
  if (loop_->steps_run() >= scored_step_ + interval_) score();
  if (!loop_->stop_reason().empty()) end();
}

void Member::end() {
  const FlushDenormals flush;
  if (std::exchange(has_ended_, true) || !has_started_) return;
  if (loop_->steps_run() > scored_step_) score();
  loop_->finish();
  metrics_ = best_metrics_;
}

EnsembleLoop::EnsembleLoop(ModelRun run, int threads)
    : run_(std::move(run)), threads_(threads), loop_(open_training(run_)) {
  loop_->session().attach(run_.spec.loss, loss_);
}

void EnsembleLoop::train(const std::vector<Member*>& members, int64_t interval, double seconds) {
  const double deadline = run_.host.now() + seconds;
  std::vector<Member*> going = members;
  for (int64_t step = 1; !going.empty() && loop_->stop_reason().empty(); ++step) {
    parallel_for(threads_, static_cast<int64_t>(going.size()),
                 [&going](int64_t i) { going[i]->step(); });
    double& loss = *loss_.data<double>() = 0;
    for (const Member* member : going) loss += member->loss() / static_cast<double>(going.size());
    going.clear();
    for (Member* member : members) {
      if (!member->has_ended()) going.push_back(member);
    }
    loop_->step_with(loop_->step_fetches(), {}, nullptr);
    if (step % interval == 0) report_scores(members);
    if (run_.host.now() >= deadline) break;
  }
}

void EnsembleLoop::end(const std::vector<Member*>& members) {
  parallel_for(threads_, static_cast<int64_t>(members.size()),
               [&members](int64_t i) { members[i]->end(); });
  report_scores(members);
}

void EnsembleLoop::report_scores(const std::vector<Member*>& members) {
  if (std::exchange(reported_step_, loop_->steps_run()) == loop_->steps_run()) return;
  Metrics means;
  for (const Member* member : members) {
    if (member->metrics().empty()) return;
    for (const auto& [name, value] : member->metrics()) {
      means[name] += value / static_cast<double>(members.size());
    }
  }
  loop_->report_evaluation(means);
}

}  // namespace tenterhook
