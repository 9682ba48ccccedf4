#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/hash.h"
#include "core/memory.h"
#include "core/random.h"
#include "trees/binned_table.h"

// A search among all the subsets of many small categories finds gain in pure noise. So such a
// feature is split along statistics instead: each category's effect on each output, and its number
// of rows. A training row gets the effect from only the rows before it in a random order, so its
// own label never leaks into it. A new example gets the effect from all the rows, and so a
// threshold on a statistic is stored as a plain set of categories.

namespace tenterhook {
namespace {

/// Categories with this many rows on average are searched by subsets.
constexpr int64_t kRowsForSubsets = 200;
constexpr int kRowOrders = 4;
constexpr size_t kStatisticBins = 128;

std::vector<int32_t> shuffled_rows(int64_t rows, const RandomStream& random) {
  std::vector<int32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 0; i < rows; ++i) {
    std::swap(order[i], order[i + random.below(i, static_cast<uint32_t>(rows - i))]);
  }
  return order;
}

/// Returns the ratio of a row's noise to the variance of the categories' true effects. With a prior
/// of so many rows, an effect means the same whether it comes from few rows or from all.
/// `within` is the sum of the gradients' squared deviations from their categories' means.
double fitting_prior(const std::vector<Derivatives>& sums, const Derivatives& total, double within,
                     double rows) {
  constexpr double kMostRows = 50;
  double between = -total.gradient * total.gradient / total.hessian;
  double categories = 0;
  for (const Derivatives& own : sums) {
    if (!(own.hessian > 0)) continue;
    between += own.gradient * own.gradient / own.hessian;
    ++categories;
  }
  const double noise = within / total.hessian * rows / std::max(rows - categories, 1.0);
  const double signal = (between - noise * (categories - 1)) / rows;
  return noise < kMostRows * signal ? noise / signal : kMostRows;
}

template <typename T>
uint64_t hash_array(const T* values, size_t count, uint64_t hash) {
  return hash_bytes({reinterpret_cast<const char*>(values), count * sizeof(T)}, hash);
}

}  // namespace

void BinnedTable::add_statistics(int32_t feature, const std::vector<Derivatives>& derivatives,
                                 double smoothing, const std::vector<std::vector<int32_t>>& orders,
                                 std::vector<Axis>& axes) {
  const int64_t outputs = forest_.outputs();
  const int64_t categories = forest_.features[feature].bins();
  const BinColumn& ids = columns_[layout_.places[feature]];
  std::vector<std::vector<BinColumn>>& statistics = statistics_[layout_.places[feature]];
  check_host_room(rows() * (outputs + 1) * static_cast<int64_t>(orders.size()));
  std::vector<float> of_rows(rows());
  TreeFeature scale;
  const auto add_column = [&] {
    if (statistics.back().empty()) scale.edges = quantile_edges(of_rows, kStatisticBins);
    BinColumn& column = statistics.back().emplace_back(rows(), scale.bins());
    for (int64_t row = 0; row < rows(); ++row) {
      column.set(row, std::max<int64_t>(scale.bin_of(of_rows[row]), 1));
    }
  };
  const auto add_axis = [&](const auto& of_category) {
    Axis& axis = axes.emplace_back(
        Axis{feature, static_cast<int32_t>(scale.bins()), static_cast<int32_t>(statistics.size())});
    for (int64_t id = 0; id < categories; ++id) {
      axis.category_bins.push_back(static_cast<uint8_t>(scale.bin_of(of_category(id))));
    }
  };

  std::vector<float> counts(categories);
  for (int64_t row = 0; row < rows(); ++row) counts[ids.at(row)] += weights[row] > 0 ? 1 : 0;
  const double counted = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (int64_t k = 0; k < outputs; ++k) {
    Derivatives total;
    std::vector<Derivatives> sums(categories);
    for (int64_t row = 0; row < rows(); ++row) {
      total += derivatives[row * outputs + k];
      sums[ids.at(row)] += derivatives[row * outputs + k];
    }
    double within = 0;
    for (int64_t row = 0; row < rows(); ++row) {
      const Derivatives& own = derivatives[row * outputs + k];
      const Derivatives& group = sums[ids.at(row)];
      if (!(own.hessian > 0)) continue;
      within += std::pow(own.gradient - own.hessian * group.gradient / group.hessian, 2);
    }
    const double prior_rows = std::max(smoothing, fitting_prior(sums, total, within, counted));
    const double prior = prior_rows * total.hessian / counted;
    const auto effect = [&](int64_t id) {
      const double expected = sums[id].hessian * total.gradient / total.hessian;
      return static_cast<float>((expected - sums[id].gradient) / (sums[id].hessian + prior));
    };
    statistics.emplace_back();
    for (const std::vector<int32_t>& order : orders) {
      sums.assign(categories, {});
      for (const int32_t row : order) {
        of_rows[row] = effect(ids.at(row));
        sums[ids.at(row)] += derivatives[row * outputs + k];
      }
      add_column();
    }
    add_axis(effect);
  }
  // Bin 0 gathers the values that are too rare to be listed.
  counts[0] = 0;
  statistics.emplace_back();
  for (int64_t row = 0; row < rows(); ++row) of_rows[row] = counts[ids.at(row)];
  add_column();
  add_axis([&](int64_t id) { return counts[id]; });
}

std::vector<Axis> BinnedTable::choose_axes(TreeLoss& loss, double smoothing, uint64_t seed) {
  if (smoothing == 0) return feature_axes(forest_);
  std::vector<Axis> axes;
  std::vector<Derivatives> derivatives;
  std::vector<std::vector<int32_t>> orders;
  uint64_t hash = hash_array(&smoothing, 1, seed);
  for (const Axis& own : feature_axes(forest_)) {
    std::vector<uint8_t> occurs(forest_.features[own.feature].categories > 0 ? own.bins : 0);
    const BinColumn* ids = occurs.empty() ? nullptr : column(own.feature, 0, 0);
    for (int64_t row = 0; ids != nullptr && row < rows(); ++row) occurs[ids->at(row)] = 1;
    const int64_t categories = std::count(occurs.begin(), occurs.end(), 1);
    if (ids == nullptr || categories <= 2 || rows() >= kRowsForSubsets * categories) {
      axes.push_back(own);
      continue;
    }
    if (orders.empty()) {
      derivatives = loss.starting_derivatives(forest_.bias, labels, weights);
      for (int i = 0; i < kRowOrders; ++i) {
        orders.push_back(shuffled_rows(rows(), RandomStream(seed, random_key("tree order"), i)));
      }
    }
    add_statistics(own.feature, derivatives, smoothing, orders, axes);
    hash = ids->visit([&](const auto* bins) { return hash_array(bins, rows(), hash); });
  }
  if (orders.empty()) return axes;
  hash = hash_array(labels.data(), labels.size(), hash_array(weights.data(), weights.size(), hash));
  fingerprint_ = static_cast<int64_t>(hash >> 8) + 1;
  return axes;
}

}  // namespace tenterhook
