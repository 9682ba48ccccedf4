#pragma once

#include <memory>
#include <vector>

#include "estimator/estimator.h"

// The training of an ensemble. Each member has a loop of its own, and one outer loop, which has the
// user's hooks, moves several members on by a step at a time.

namespace tenterhook {

/// A canned model that trains on most of a table, and is scored on the rest. Its runs must never
/// call the embedding program, because any thread may take its steps.
class Member {
 public:
  /// The training's hooks hear of a score every `interval` steps, and should restore the best
  /// weights. Where the optimizer keeps averages of the weights, those are scored and restored.
  Member(ModelRun training, ModelRun scoring, int64_t interval);

  bool has_ended() const { return has_ended_; }
  /// Takes a step, and ends if that was the last.
  void step();
  void end();

  /// That of the last step.
  double loss() const { return loss_; }
  /// Those of the last score or, once it has ended, of the best.
  const Metrics& metrics() const { return metrics_; }
  /// Those of the held-out rows at the best score. There are none if no score was finite.
  const std::vector<double>& best_logits() const { return best_logits_; }

 private:
  void score();
  void exchange_averages();

  ModelRun training_;
  int64_t interval_;
  std::unique_ptr<MonitoredSession> loop_;
  std::vector<double> logits_;
  Evaluation scoring_;

  bool has_started_ = false;
  bool has_ended_ = false;
  int64_t scored_step_ = 0;
  double loss_ = 0;
  Metrics metrics_;
  Metrics best_metrics_;
  std::vector<double> best_logits_;
};

/// The outer loop. Its loss is the mean of the members' losses, and its evaluations are the means
/// of their scores.
class EnsembleLoop {
 public:
  /// The spec's loss must be a float64 placeholder.
  EnsembleLoop(ModelRun run, int threads);

  /// Steps until the members have ended, the `seconds` are over or a hook asks to stop. It takes at
  /// least one step. Every member's `interval` must be this one.
  void train(const std::vector<Member*>& members, int64_t interval, double seconds);
  /// Ends those members that have not ended.
  void end(const std::vector<Member*>& members);

  MonitoredSession& loop() { return *loop_; }

 private:
  void report_scores(const std::vector<Member*>& members);

  ModelRun run_;
  int threads_;
  Tensor loss_ = Tensor::scalar(DType::kFloat64, 0);
  std::unique_ptr<MonitoredSession> loop_;
  int64_t reported_step_ = 0;
};

}  // namespace tenterhook
