#pragma once

#include <vector>

#include "responses/response.h"
#include "runtime/session.h"

namespace tenterhook {

/// Some examples, as a response needs them. A row of `labels` has the response's standard labels,
/// and then any offset of each output.
struct LabelledLogits {
  int64_t rows;
  const float* logits;
  const float* labels;
  const float* weights;
};

/// A response as trees meet it: with the offsets, and with its parameters as they are now.
class TreeLoss {
 public:
  /// `parameters` is the response's variable, if it has one. All must outlive this.
  TreeLoss(const Response& response, bool has_offsets, Session& session, Value parameters);

  int64_t label_width() const {
    return response_.traits().label_width + (has_offsets_ ? response_.outputs() : 0);
  }
  /// Whether differentiate() must get all the examples at once, on the thread of the session.
  bool needs_all_rows() const { return response_.traits().needs_all_rows; }

  /// Returns the constant logits with the least loss, and sets the parameters to go with them.
  std::vector<float> start(const std::vector<float>& labels, const std::vector<float>& weights);
  /// Returns the weighted derivatives at those logits, and at the parameters' first values.
  std::vector<Derivatives> starting_derivatives(const std::vector<float>& bias,
                                                const std::vector<float>& labels,
                                                const std::vector<float>& weights);
  /// Call this on the thread of the session, before differentiate() gets any of these examples.
  void prepare(const LabelledLogits& examples);
  /// Writes the unweighted derivatives for each output of `count` examples from `first` on.
  void differentiate(const LabelledLogits& examples, int64_t first, int64_t count,
                     Derivatives* derivatives) const;
  /// Moves any parameters by this share of Newton's step.
  void update_parameters(const LabelledLogits& examples, double rate);

 private:
  void expand(const LabelledLogits& examples, int64_t first, int64_t count, bool is_diagonal,
              Expansion& expansion) const;
  std::vector<double> newton_step(const LabelledLogits& examples, int64_t first_variable) const;
  void move_parameters(const double* step, double rate);

  const Response& response_;
  bool has_offsets_;
  Session& session_;
  Value variable_;
  std::vector<double> parameters_;
  double smoothing_ = 0;
};

}  // namespace tenterhook
