#include "trees/tree_loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/cholesky.h"
#include "core/error.h"

namespace tenterhook {

TreeLoss::TreeLoss(const Response& response, bool has_offsets, Session& session, Value parameters)
    : response_(response),
      has_offsets_(has_offsets),
      session_(session),
      variable_(std::move(parameters)) {}

// A kink is rounded off over a share of the mean error, which shrinks as the trees learn.
void TreeLoss::prepare(const LabelledLogits& examples) {
  constexpr double kShareOfError = 0.25;
  if (variable_) parameters_ = session_.read(variable_).values();
  if (!response_.traits().has_kink) return;
  const int64_t outputs = response_.outputs();
  double errors = 0;
  double total = 0;
  for (int64_t row = 0; row < examples.rows; ++row) {
    const float* labels = examples.labels + row * label_width();
    const double estimate = examples.logits[row * outputs + outputs / 2];
    errors += examples.weights[row] * std::abs(estimate + (has_offsets_ ? labels[1] : 0) - *labels);
    total += examples.weights[row];
  }
  smoothing_ = std::max(total > 0 ? kShareOfError * errors / total : 0, 1e-30);
}

void TreeLoss::expand(const LabelledLogits& examples, int64_t first, int64_t count,
                      bool is_diagonal, Expansion& expansion) const {
  const ResponseTraits& traits = response_.traits();
  const int64_t outputs = traits.outputs;
  std::vector<double> logits(examples.logits + first * outputs,
                             examples.logits + (first + count) * outputs);
  const std::vector<double> weights(examples.weights + first, examples.weights + first + count);
  std::vector<double> labels(count * traits.label_width);
  for (int64_t row = 0; row < count; ++row) {
    const float* own = examples.labels + (first + row) * label_width();
    std::copy_n(own, traits.label_width, &labels[row * traits.label_width]);
    for (int64_t k = 0; has_offsets_ && k < outputs; ++k) {
      logits[row * outputs + k] += own[traits.label_width + k];
    }
  }
  expansion.reset(count, outputs + traits.parameters, is_diagonal);
  response_.expand({count, logits.data(), labels.data(), weights.data(), parameters_.data(),
                    Curvature::kCautious, &session_, smoothing_},
                   expansion);
}

void TreeLoss::differentiate(const LabelledLogits& examples, int64_t first, int64_t count,
                             Derivatives* derivatives) const {
  // A histogram takes a bin with no curvature for an empty one.
  constexpr double kLeastCurvature = 1e-20;
  const int64_t outputs = response_.outputs();
  if (!has_offsets_ &&
      response_.differentiate(count, examples.logits + first * outputs,
                              examples.labels + first * label_width(), derivatives)) {
    return;
  }
  Expansion expansion;
  expand(examples, first, count, true, expansion);
  for (int64_t row = 0; row < count; ++row) {
    for (int64_t k = 0; k < outputs; ++k) {
      *derivatives++ = {expansion.gradient(row, k),
                        std::max(expansion.hessian(row, k, k), kLeastCurvature)};
    }
  }
}

std::vector<Derivatives> TreeLoss::starting_derivatives(const std::vector<float>& bias,
                                                        const std::vector<float>& labels,
                                                        const std::vector<float>& weights) {
  std::vector<float> logits(weights.size() * bias.size());
  for (size_t i = 0; i < logits.size(); ++i) logits[i] = bias[i % bias.size()];
  const LabelledLogits examples{static_cast<int64_t>(weights.size()), logits.data(), labels.data(),
                                weights.data()};
  prepare(examples);
  // A resumed run must get the same result, and by then the parameters have moved.
  std::fill(parameters_.begin(), parameters_.end(), 0);
  std::vector<Derivatives> derivatives(logits.size());
  differentiate(examples, 0, examples.rows, derivatives.data());
  for (size_t i = 0; i < derivatives.size(); ++i) {
    const float weight = weights[i / bias.size()];
    derivatives[i] = weight > 0 ? derivatives[i] * weight : Derivatives();
  }
  return derivatives;
}

/// The step for the variables from `first_variable` on, if each is the same for all examples.
std::vector<double> TreeLoss::newton_step(const LabelledLogits& examples,
                                          int64_t first_variable) const {
  const ResponseTraits& traits = response_.traits();
  const int64_t size = traits.outputs + traits.parameters;
  const int64_t block = needs_all_rows() ? examples.rows : 256;
  std::vector<double> step(size - first_variable);
  std::vector<double> hessian(size * size);
  Expansion expansion;
  for (int64_t first = 0; first < examples.rows; first += block) {
    const int64_t count = std::min(block, examples.rows - first);
    expand(examples, first, count, traits.parameters == 0, expansion);
    for (int64_t row = 0; row < count; ++row) {
      expansion.weigh(row, examples.weights[first + row]);
      for (int64_t i = first_variable; i < size; ++i) {
        step[i - first_variable] -= expansion.gradient(row, i);
        for (int64_t j = expansion.is_diagonal() ? i : 0; j <= i; ++j) {
          hessian[i * size + j] += expansion.hessian(row, i, j);
        }
      }
    }
  }
  std::vector<int64_t> chosen(step.size());
  std::iota(chosen.begin(), chosen.end(), first_variable);
  damped_cholesky(hessian.data(), size, chosen).solve(step.data());
  for (int64_t i = first_variable; i < size; ++i) {
    double& own = step[i - first_variable];
    if (!std::isfinite(own)) fail(ErrorCode::kNanLoss, "The trees' gradients are not finite.");
    const double longest = i < traits.outputs ? traits.longest_step : 1;
    own = std::clamp(own, -longest, longest);
  }
  return step;
}

void TreeLoss::move_parameters(const double* step, double rate) {
  if (!variable_) return;
  for (double& parameter : parameters_) parameter += rate * *step++;
  session_.assign(variable_,
                  Tensor::from_values(variable_.dtype(), variable_.shape(), parameters_));
}

void TreeLoss::update_parameters(const LabelledLogits& examples, double rate) {
  if (!variable_) return;
  prepare(examples);
  move_parameters(newton_step(examples, response_.outputs()).data(), std::min(rate, 1.0));
}

std::vector<float> TreeLoss::start(const std::vector<float>& labels,
                                   const std::vector<float>& weights) {
  constexpr int kMostSteps = 60;
  std::vector<float> bias;
  if (!has_offsets_) bias = response_.starting_logits(labels, weights);
  if (!bias.empty()) return bias;
  const int64_t outputs = response_.outputs();
  const int64_t first = response_.traits().has_intercept ? 0 : outputs;
  bias.resize(outputs);
  std::vector<float> logits(weights.size() * outputs);
  const LabelledLogits examples{static_cast<int64_t>(weights.size()), logits.data(), labels.data(),
                                weights.data()};
  for (int round = 0; round < kMostSteps && (first == 0 || variable_); ++round) {
    prepare(examples);
    const std::vector<double> step = newton_step(examples, first);
    move_parameters(step.data() + outputs - first, 1);
    for (int64_t k = first; k < outputs; ++k) bias[k] += static_cast<float>(step[k]);
    for (size_t i = 0; i < logits.size(); ++i) logits[i] = bias[i % outputs];
    if (std::all_of(step.begin(), step.end(), [](double x) { return std::abs(x) < 1e-4; })) break;
  }
  return bias;
}

}  // namespace tenterhook
