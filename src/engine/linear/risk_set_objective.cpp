#include <algorithm>
#include <cmath>
#include <utility>

#include "linear/objective.h"
#include "nn/risk_sets.h"

namespace tenterhook {
namespace {

std::vector<double> event_times_of(Design& design) {
  std::vector<double> times;
  size_t distinct = 0;
  design.for_each_block(false, [&](const DesignBlock& block, int64_t /*lane*/) {
    for (int64_t row = 0; row < block.rows; ++row) {
      if (block.labels[2 * row + 1] != 0) times.push_back(block.labels[2 * row]);
    }
    if (times.size() < 2 * distinct) return;
    std::sort(times.begin(), times.end());
    times.erase(std::unique(times.begin(), times.end()), times.end());
    distinct = times.size();
  });
  return times;
}

/// One pass fills the risk sets, and later ones take the derivatives. No pass needs any order.
class RiskSetObjective final : public Objective {
 public:
  RiskSetObjective(Design& design, const Response& response)
      : Objective(design, response), sets_(event_times_of(design)) {}

  PassSums sum_up(const Point& point, const PassRequest& request) override {
    PassSums sums = fill_sets(point, request);
    if (request.detail == Detail::kLoss) return sums;
    sums.gradient.resize(size());
    sums.diagonal.resize(size());
    if (request.detail == Detail::kHessian) sums.hessian.resize(size() * size());
    each_block(point, request, [&](const DesignBlock& block, const Subjects& subjects) {
      std::vector<double> expected(block.rows);
      for (int64_t row = 0; row < block.rows; ++row) {
        const Subject& own = subjects[row];
        expected[row] = own.risk * sets_.exposure(own.slot, own.is_event);
        block.add_row(row, expected[row] - (own.is_event ? own.weight : 0), sums.gradient.data());
      }
      block.add_squares(expected.data(), 1, sums.diagonal.data());
      if (!sums.hessian.empty()) block.add_gram(expected.data(), 1, sums.hessian.data(), size());
    });
    if (!sums.hessian.empty()) subtract_means(point, request, sums.hessian);
    return sums;
  }

  Point curve_along(const Point& point, const Point& direction,
                    const PassRequest& request) override {
    fill_sets(point, request);
    const std::vector<RiskSets::Slot>& slots = sets_.slots();
    std::vector<double> at_risk(slots.size());
    std::vector<double> of_events(slots.size());
    each_block(point, request, [&](const DesignBlock& block, const Subjects& subjects) {
      const std::vector<double> moves = logits_of(block, direction, false);
      for (int64_t row = 0; row < block.rows; ++row) {
        const Subject& own = subjects[row];
        if (own.slot >= 0) at_risk[own.slot] += own.risk * moves[row];
        if (own.is_event) of_events[own.slot] += own.risk * moves[row];
      }
    });
    for (size_t i = slots.size(); i > 1; --i) at_risk[i - 2] += at_risk[i - 1];
    // The two vectors become what the means take from a row at risk, and besides from an event.
    double taken = 0;
    for (size_t i = 0; i < slots.size(); ++i) {
      const double* squares = slots[i].squares;
      taken += squares[0] * at_risk[i] - squares[1] * of_events[i];
      of_events[i] = squares[2] * of_events[i] - squares[1] * std::exchange(at_risk[i], taken);
    }
    Point product(size());
    each_block(point, request, [&](const DesignBlock& block, const Subjects& subjects) {
      const std::vector<double> moves = logits_of(block, direction, false);
      for (int64_t row = 0; row < block.rows; ++row) {
        const auto& [slot, is_event, weight, logit, risk] = subjects[row];
        if (slot < 0) continue;
        const double mean = at_risk[slot] + (is_event ? of_events[slot] : 0);
        block.add_row(row, risk * (sets_.exposure(slot, is_event) * moves[row] - mean),
                      product.data());
      }
    });
    return product;
  }

 private:
  struct Subject {
    int64_t slot;
    bool is_event;
    double weight;
    double logit;
    double risk;
  };
  using Subjects = std::vector<Subject>;

  void each_block(const Point& point, const PassRequest& request,
                  const std::function<void(const DesignBlock&, const Subjects&)>& visit) {
    design().for_each_block(false, [&](const DesignBlock& block, int64_t /*lane*/) {
      const std::vector<double> logits = logits_of(block, point, true);
      Subjects subjects(block.rows, Subject{-1, false, 0, 0, 0});
      for (int64_t row = 0; row < block.rows; ++row) {
        const double weight = block.weights[row];
        if (weight == 0 || !request.rows.takes(block.first_row + row)) continue;
        subjects[row] = {sets_.slot_of(block.labels[2 * row]), block.labels[2 * row + 1] != 0,
                         weight, logits[row], weight * std::exp(logits[row])};
      }
      visit(block, subjects);
    });
  }

  PassSums fill_sets(const Point& point, const PassRequest& request) {
    PassSums sums;
    sets_.clear();
    each_block(point, request, [&](const DesignBlock& /*block*/, const Subjects& subjects) {
      for (const auto& [slot, is_event, weight, logit, risk] : subjects) {
        sets_.add(slot, is_event, weight, risk);
        if (is_event) sums.loss -= weight * logit;
        sums.rows += weight > 0 ? 1 : 0;
      }
    });
    sums.loss += sets_.finish();
    return sums;
  }

  // Each time needs two sums of rows. The times are taken in stretches, to bound that memory.
  void subtract_means(const Point& point, const PassRequest& request,
                      std::vector<double>& hessian) {
    constexpr int64_t kMostSums = 4'000'000;
    const int64_t width = size();
    const int64_t stretch = std::max<int64_t>(kMostSums / width, 1);
    Point at_risk(width);
    for (auto end = static_cast<int64_t>(sets_.slots().size()); end > 0; end -= stretch) {
      const int64_t first = std::max<int64_t>(end - stretch, 0);
      std::vector<double> sums((end - first) * 2 * width);
      each_block(point, request, [&](const DesignBlock& block, const Subjects& subjects) {
        for (int64_t row = 0; row < block.rows; ++row) {
          const Subject& own = subjects[row];
          if (own.slot < first || own.slot >= end) continue;
          block.add_row(row, own.risk,
                        &sums[((own.slot - first) * 2 + (own.is_event ? 1 : 0)) * width]);
        }
      });
      for (int64_t slot = end - 1; slot >= first; --slot) {
        const double* censored = &sums[(slot - first) * 2 * width];
        const double* events = censored + width;
        const double* squares = sets_.slots()[slot].squares;
        for (int64_t i = 0; i < width; ++i) {
          at_risk[i] += censored[i] + events[i];
          const double by_risk = squares[0] * at_risk[i] - squares[1] * events[i];
          const double by_events = squares[2] * events[i] - squares[1] * at_risk[i];
          for (int64_t j = 0; j <= i; ++j) {
            hessian[i * width + j] -= by_risk * at_risk[j] + by_events * events[j];
          }
        }
      }
    }
  }

  RiskSets sets_;
};

}  // namespace

std::unique_ptr<Objective> risk_set_objective(Design& design, const Response& response) {
  return std::make_unique<RiskSetObjective>(design, response);
}

}  // namespace tenterhook
