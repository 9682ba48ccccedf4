#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "nn/metrics.h"
#include "responses/expansion.h"

namespace tenterhook {

using Predictions = std::vector<std::pair<std::string, Value>>;
using NamedMetrics = std::map<std::string, Metric>;

/// What a response reads besides the logits, by name. Training and evaluation always have
/// "labels", and may have "weights". Any mode may have an "offset", and has the "parameters" of a
/// response that learns some.
using Targets = std::map<std::string, Value>;

/// Returns an empty Value if there is no target of that name.
inline Value find_target(const Targets& targets, const std::string& name) {
  return targets.count(name) > 0 ? targets.at(name) : Value();
}

/// What TensorFlow Serving gets from a model for serialized examples.
struct ServingSignature {
  std::string method;
  Predictions outputs;
};

/// What the models must know of a response's form.
struct ResponseTraits {
  /// The logits of each example, and the columns of its standard labels.
  int64_t outputs = 1;
  int64_t label_width = 1;
  /// The numbers that all examples share, such as a scale. They are learned, starting from 0.
  int64_t parameters = 0;
  /// Whether the Hessian has entries off its diagonal.
  bool is_coupled = false;
  /// Whether adding a constant to all the logits changes what the parameters could not undo.
  bool has_intercept = true;
  /// Whether only the logits' differences from the first one matter.
  bool has_reference_output = false;
  /// Whether the loss has a kink, which expand() rounds off as it is told.
  bool has_kink = false;
  /// Whether expand() must get all the examples at once, on the thread of the session.
  bool needs_all_rows = false;
  /// Whether the loss compares each event with the examples at risk. See RiskSets.
  bool has_risk_sets = false;
  /// Whether the expected curvature differs from the observed.
  bool has_expected_curvature = false;
  /// Where the Hessian is tiny, Newton's step is wild. A tree's leaf takes no longer one than this.
  double longest_step = 1e300;
};

/// All that a model or an export knows of what it predicts. A model computes a matrix of logits,
/// and the response gives them their meaning.
class Response {
 public:
  explicit Response(const ResponseTraits& traits) : traits_(traits) {}
  virtual ~Response() = default;

  const ResponseTraits& traits() const { return traits_; }
  int64_t outputs() const { return traits_.outputs; }

  /// What an offset of the linear predictor adds to the logits.
  virtual Value offset_logits(Graph& /*graph*/, const Value& offset) const { return offset; }
  /// The first prediction is the linear predictor, which hooks know as "logits".
  virtual Predictions predictions(Graph& graph, const Value& logits,
                                  const Targets& targets) const = 0;
  /// The unweighted loss of each example, or of each of its outputs.
  virtual Value losses(Graph& graph, const Value& logits, const Targets& targets) const = 0;
  /// The same losses on the scale of the logits, which is where an optimizer should meet them.
  virtual Value standardized(Graph& /*graph*/, const Value& losses) const { return losses; }
  /// The metrics besides the average loss, or with an "average_loss" of their own.
  virtual NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                               const Targets& targets) const = 0;
  /// By default, the last prediction is a regression's output.
  virtual ServingSignature signature(Builder& b, const Predictions& predictions) const;
  /// The parameters as a user knows them.
  virtual std::vector<double> natural_parameters(std::vector<double> parameters) const {
    return parameters;
  }

  // Trees and the exact solver take no gradients from the graph, so they need the rest as well.

  /// The labels as a matrix of this `dtype`, on the scale of the logits.
  virtual Value standard_labels(Graph& graph, const Targets& targets, DType dtype) const;
  /// Writes each example's unweighted, standardized loss with its derivatives.
  virtual void expand(const LossPoints& points, Expansion& expansion) const = 0;

  /// Writes each example's unweighted Hessian times its `moves` of the logits, if there is a
  /// shorter way to that than expand(). Otherwise returns false.
  virtual bool curve_along(const LossPoints& /*points*/, const double* /*moves*/,
                           double* /*products*/) const {
    return false;
  }

  // A response may give trees a shorter way than expand(), for use when there is no offset.

  /// The constant logits with the least loss, or none. Some weight must be above 0.
  virtual std::vector<float> starting_logits(const std::vector<float>& /*labels*/,
                                             const std::vector<float>& /*weights*/) const {
    return {};
  }
  /// Writes the unweighted derivatives for each output of `rows` examples, or returns false.
  virtual bool differentiate(int64_t /*rows*/, const float* /*logits*/, const float* /*labels*/,
                             Derivatives* /*derivatives*/) const {
    return false;
  }

 private:
  ResponseTraits traits_;
};

using ResponsePtr = std::shared_ptr<const Response>;

/// The means of the labels and of their `estimates`, which a regressor reports.
NamedMetrics mean_metrics(Graph& graph, const Value& labels, const Value& estimates,
                          const Value& weights);

/// Column `index` of the labels, as a matrix of this `dtype`.
Value label_column(Graph& graph, const Targets& targets, int64_t index, DType dtype);

/// `x * log(x)`, which is 0 at 0.
Value x_log_x(Builder& b, const Value& x);

}  // namespace tenterhook
