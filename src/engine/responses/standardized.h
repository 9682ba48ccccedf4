#pragma once

#include <vector>

#include "responses/response.h"

namespace tenterhook {

/// A response whose loss depends on the errors alone. With a `center` and a `scale` in its
/// settings, one for each column of the labels, the logits stand for the standardised labels. If
/// the response `needs_float64`, its predictions have that type.
class StandardizedResponse : public Response {
 public:
  /// The loss grows with this `power` of the scale.
  StandardizedResponse(const ResponseTraits& traits, const Attrs& settings, int power);

  Value offset_logits(Graph& graph, const Value& offset) const override;
  Predictions predictions(Graph& graph, const Value& logits, const Targets& targets) const override;
  Value standardized(Graph& graph, const Value& losses) const override;
  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override;
  Value standard_labels(Graph& graph, const Targets& targets, DType wanted) const override;

 protected:
  bool needs_float64() const { return needs_float64_; }
  double scale(int64_t column) const { return scale_.empty() ? 1 : scale_[column]; }
  /// The logits in the units of the labels.
  Value estimates(Graph& graph, const Value& logits) const;
  /// Brings standardized losses to the units of the labels.
  Value natural_losses(Graph& graph, const Value& losses) const;

 private:
  DType dtype() const { return needs_float64_ ? DType::kFloat64 : DType::kFloat32; }
  Value for_each_column(Graph& graph, const std::vector<double>& values) const;
  Value loss_units(Graph& graph) const;

  bool needs_float64_;
  int power_;
  /// Both are empty unless the response is standardised.
  std::vector<double> center_;
  std::vector<double> scale_;
};

}  // namespace tenterhook
