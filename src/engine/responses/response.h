#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "nn/metrics.h"

namespace tenterhook {

using Predictions = std::vector<std::pair<std::string, Value>>;
using NamedMetrics = std::map<std::string, Metric>;

/// The columns of a batch that a response reads, by name. Training and evaluation always have
/// "labels", and may have "weights". Prediction has neither.
using Targets = std::map<std::string, Value>;

/// Returns an empty Value if there is no target of that name.
inline Value find_target(const Targets& targets, const std::string& name) {
  return targets.count(name) > 0 ? targets.at(name) : Value();
}

/// A loss's first and second derivative with respect to a logit, summed over some examples.
struct Derivatives {
  Derivatives& operator+=(const Derivatives& other) {
    gradient += other.gradient;
    hessian += other.hessian;
    return *this;
  }
  Derivatives operator-(const Derivatives& other) const {
    return {gradient - other.gradient, hessian - other.hessian};
  }
  Derivatives operator*(double weight) const { return {gradient * weight, hessian * weight}; }

  double gradient = 0;
  double hessian = 0;
};

/// What TensorFlow Serving gets from a model for serialized examples.
struct ServingSignature {
  std::string method;
  Predictions outputs;
};

/// All that a model or an export knows of what it predicts. A model computes `outputs()` logits for
/// each example, as a float32 matrix, and the response gives them their meaning.
class Response {
 public:
  virtual ~Response() = default;

  virtual int64_t outputs() const = 0;
  /// The first prediction is the linear predictor, which hooks know as "logits".
  virtual Predictions predictions(Graph& graph, const Value& logits) const = 0;
  /// The unweighted loss of each example, or of each of its outputs.
  virtual Value losses(Graph& graph, const Value& logits, const Targets& targets) const = 0;
  /// The same losses on the scale of the logits, which is where an optimizer should meet them.
  virtual Value standardized(Graph& /*graph*/, const Value& losses) const { return losses; }
  /// The metrics besides the average loss.
  virtual NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                               const Targets& targets) const = 0;
  virtual ServingSignature signature(Builder& b, const Predictions& predictions) const = 0;

  // Trees take no gradients from the graph, so they need the rest as well.

  /// The labels as a float32 matrix of `label_width()` columns, on the scale of the logits.
  virtual Value tree_labels(Graph& graph, const Targets& targets) const = 0;
  virtual int64_t label_width() const = 0;
  /// The constant logits with the least loss. Some weight must be above 0.
  virtual std::vector<float> starting_logits(const std::vector<float>& labels,
                                             const std::vector<float>& weights) const = 0;
  /// Writes the unweighted derivatives for each output of `rows` examples. Of the Hessian, only the
  /// diagonal counts.
  virtual void differentiate(int64_t rows, const float* logits, const float* labels,
                             Derivatives* derivatives) const = 0;
  /// Refits a leaf, given the step that Newton's method would take there.
  virtual double leaf_value(double newton_step) const { return newton_step; }
};

using ResponsePtr = std::shared_ptr<const Response>;

}  // namespace tenterhook
