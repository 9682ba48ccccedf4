#include "trees/cut_search.h"

#include <limits>
#include <utility>

namespace tenterhook {

OpenNode::OpenNode(const Penalties& penalties, std::vector<Derivatives> total,
                   const StepBounds* bounds)
    : penalties_(penalties),
      total_(std::move(total)),
      is_bounded_(bounds != nullptr),
      bounds_(is_bounded_ ? *bounds : StepBounds{}) {
  // A smaller share of the score or of the Hessian is only rounding.
  constexpr double kLeastShare = 1e-10;
  constexpr double kLeastHessianShare = 1e-15;
  double hessian = 0;
  for (const Derivatives& sums : total_) {
    parent_score_ += is_bounded_ ? bounded_score(sums) : penalties.score(sums);
    hessian += sums.hessian;
  }
  least_gain_ = penalties.min_gain + kLeastShare * std::abs(parent_score_);
  least_hessian_ = std::max(
      {penalties.min_hessian, kLeastHessianShare * hessian, std::numeric_limits<double>::min()});
}

double OpenNode::bounded_score(const Derivatives& sums) const {
  const double step = std::max(bounds_.least, std::min(penalties_.value(sums), bounds_.greatest));
  return -step * (2 * sums.gradient + (sums.hessian + penalties_.l2) * step) -
         2 * penalties_.l1 * std::abs(step);
}

double OpenNode::gain(const Derivatives* left, int direction) const {
  double gain = -parent_score_;
  double left_hessian = 0;
  double right_hessian = 0;
  for (size_t k = 0; k < total_.size(); ++k) {
    const Derivatives right = total_[k] - left[k];
    left_hessian += left[k].hessian;
    right_hessian += right.hessian;
    if (!is_bounded_) {
      gain += penalties_.score(left[k]) + penalties_.score(right);
      continue;
    }
    if (direction * (penalties_.value(right) - penalties_.value(left[k])) < 0) return 0;
    gain += bounded_score(left[k]) + bounded_score(right);
  }
  return gain > least_gain_ && std::min(left_hessian, right_hessian) >= least_hessian_ ? gain : 0;
}

void OpenNode::add_gains(const Derivatives* sums, const int32_t* order, size_t cuts, int direction,
                         Derivatives* left, double* gains) const {
  const auto outputs = static_cast<int64_t>(total_.size());
  if (outputs == 1 && !is_bounded_ && penalties_.l1 == 0) {
    // Small tables spend most of their time here, so this is gain() again with no branches.
    const Derivatives total = total_[0];
    const double l2 = penalties_.l2;
    const double parent = parent_score_;
    const double least_gain = least_gain_;
    const double least_hessian = least_hessian_;
    Derivatives a;
    for (size_t i = 0; i < cuts; ++i) {
      const Derivatives b = total - (a += sums[order[i]]);
      const double gain = -parent + (a.gradient / (a.hessian + l2) * a.gradient +
                                     b.gradient / (b.hessian + l2) * b.gradient);
      const double enough = std::min(a.hessian, b.hessian) >= least_hessian ? gain : 0;
      gains[i] += enough > least_gain ? enough : 0;
    }
    return;
  }
  std::fill_n(left, outputs, Derivatives());
  double latest = 0;
  for (size_t i = 0; i < cuts; ++i) {
    const Derivatives* own = sums + order[i] * outputs;
    if (own->hessian > 0) {
      for (int64_t k = 0; k < outputs; ++k) left[k] += own[k];
    }
    // A cut that only sets the missing values apart has no direction.
    const bool has_direction = order[i] != 0 && order[i + 1] != 0;
    if (own->hessian > 0 || direction != 0) latest = gain(left, has_direction ? direction : 0);
    gains[i] += latest;
  }
}

void CutSearch::start(const Segment& segment) {
  start_ = segment.start;
  best_.gain = 0;
  order_.clear();
  for (int32_t bin = 0; bin < segment.bins; ++bin) {
    const int64_t place = start_ + bin * outputs();
    size_t node = 0;
    while (node < node_count_ && !(nodes_[node].histogram[place].hessian > 0)) ++node;
    if (node < node_count_) order_.push_back(bin);
  }
}

void CutSearch::scan(int direction) {
  const size_t cuts = order_.size() - 1;
  gains_.assign(cuts, 0);
  for (size_t i = 0; i < node_count_; ++i) {
    nodes_[i].add_gains(nodes_[i].histogram + start_, order_.data(), cuts, direction, left_.data(),
                        gains_.data());
  }
  const size_t best = std::max_element(gains_.begin(), gains_.end()) - gains_.begin();
  if (!(gains_[best] > best_.gain)) return;
  best_.gain = gains_[best];
  best_.count = best + 1;
  best_.order = order_;
  best_.direction = order_[best] != 0 && order_[best + 1] != 0 ? direction : 0;
}

const Cut& CutSearch::along_numbers(const Segment& segment, int direction) {
  start(segment);
  if (order_.size() < 2) return best_;
  if (order_[0] == 0) {
    std::rotate(order_.begin(), order_.begin() + 1, order_.end());
    scan(direction);
    std::rotate(order_.begin(), order_.end() - 1, order_.end());
  }
  scan(direction);
  return best_;
}

// For one node and one output, the best subset is a run of this order. Of several nodes, each
// counts by how a category differs from the node as a whole.
void CutSearch::sort_categories(int64_t output, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    Derivatives sums;
    for (size_t node = 0; node < node_count_; ++node) {
      const Derivatives& own = nodes_[node].histogram[start_ + order_[i] * outputs() + output];
      const Derivatives& total = nodes_[node].total()[output];
      sums += own;
      if (node_count_ > 1 && total.hessian > 0) {
        sums.gradient -= own.hessian * total.gradient / total.hessian;
      }
    }
    keys_[order_[i]] = sums.hessian > 0 ? sums.gradient / sums.hessian : 0;
  }
  std::sort(order_.begin(), order_.begin() + static_cast<std::ptrdiff_t>(count),
            [&](int32_t a, int32_t b) { return std::pair(keys_[a], a) < std::pair(keys_[b], b); });
}

const Cut& CutSearch::among_categories(const Segment& segment, double least_hessian) {
  start(segment);
  const auto is_rare = [&](int32_t bin) {
    double hessian = 0;
    for (size_t node = 0; node < node_count_; ++node) {
      const Derivatives* sums = nodes_[node].histogram + start_ + bin * outputs();
      for (int64_t k = 0; k < outputs(); ++k) hessian += sums[k].hessian;
    }
    return hessian < least_hessian;
  };
  const size_t present = order_.size();
  if (least_hessian > 0) {
    order_.erase(std::remove_if(order_.begin(), order_.end(), is_rare), order_.end());
  }
  const size_t common = order_.size();
  if (common < present) order_.push_back(Cut::kRareBins);
  if (order_.size() < 2) return best_;
  keys_.resize(segment.bins);
  for (int64_t k = 0; k < outputs(); ++k) {
    sort_categories(k, common);
    scan(0);
    if (common == present) continue;
    // The rare categories always go right, so they must be tried beside each end of the order.
    std::reverse(order_.begin(), order_.end() - 1);
    scan(0);
  }
  return best_;
}

}  // namespace tenterhook
