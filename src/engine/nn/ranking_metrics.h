#pragma once

#include <memory>
#include <vector>

#include "nn/metrics.h"

// Metrics that depend on the order of all the examples, which no running total in a graph can hold.
// The graph only lays out each batch. An evaluation passes the batches to a Ranking, and assigns
// its results to the metrics' variable. `weights` may be empty.

namespace tenterhook {

struct AreaMetrics {
  /// The chance that a positive example scores above a negative one, with ties counted as half.
  Metric auc;
  Metric average_precision;
};

/// A label is positive if it is not 0. Both metrics are NaN if there is only one class. They are
/// exact for up to 262,144 distinct scores, and otherwise within 0.001, in bounded memory.
AreaMetrics area_metrics(Graph& graph, const Value& labels, const Value& scores,
                         const Value& weights);

struct SurvivalMetrics {
  /// Of the pairs in which one example is known to fail first, the share in which that one has the
  /// higher score, with ties counted as half. It is NaN if there is no such pair.
  Metric concordance;
  /// Cox's loss for each example, with the scores as logits.
  Metric partial_loss;
};

/// An event is 1, and a censored time 0. The evaluation keeps 32 bytes for each example.
SurvivalMetrics survival_metrics(Graph& graph, const Value& times, const Value& events,
                                 const Value& scores, const Value& weights);

/// Gathers the examples of one evaluation.
class Ranking {
 public:
  Ranking(Value examples, Value results)
      : examples_(std::move(examples)), results_(std::move(results)) {}
  virtual ~Ranking() = default;

  /// A float64 matrix, whose rows add() takes.
  const Value& examples() const { return examples_; }
  /// The variable that is to hold what compute() returns.
  const Value& results() const { return results_; }

  virtual void add(const double* values, size_t count) = 0;
  /// Removes all that was added, and returns it in a form that add() takes.
  virtual std::vector<double> take() = 0;
  virtual std::vector<double> compute() = 0;

 private:
  Value examples_;
  Value results_;
};

/// Returns an empty Ranking for each call above that was made on the graph.
std::vector<std::unique_ptr<Ranking>> rankings_of(Graph& graph);

}  // namespace tenterhook
