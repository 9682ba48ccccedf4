#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "bridge/values/entry-points.h"
#include "bridge/values/r-values.h"

using namespace tenterhook;

namespace {

/// Returns the `count` finite values that come first in the order `before`, of which there must be
/// so many. The last of them is at the front.
template <typename Before>
std::vector<double> first_in_order(const double* values, int64_t size, size_t count,
                                   Before before) {
  std::vector<double> heap;
  for (int64_t i = 0; i < size; ++i) {
    const bool is_full = heap.size() == count;
    if ((is_full && !before(values[i], heap[0])) || !std::isfinite(values[i])) continue;
    if (is_full) {
      std::pop_heap(heap.begin(), heap.end(), before);
      heap.pop_back();
    }
    heap.push_back(values[i]);
    std::push_heap(heap.begin(), heap.end(), before);
  }
  return heap;
}

/// The count, the mean and the root of the mean squared deviation of the finite values, without the
/// `lowest` and the `highest`. They are scaled to within 1, so that no size overflows.
std::vector<double> moments_between(const double* values, int64_t size, int64_t finite,
                                    const std::vector<double>& lowest,
                                    const std::vector<double>& highest) {
  const double low = lowest[0];
  const double high = highest[0];
  const double middle = low / 2 + high / 2;
  const double unit = high / 2 - low / 2;
  const auto count = static_cast<double>(finite) - 2 * static_cast<double>(lowest.size());
  if (!(unit > 1e-305)) return {count, middle, unit};
  // The extremes are clamped to the two ends, and then taken out again.
  const auto sum_of = [&](double center, auto&& term) {
    double sum = -static_cast<double>(lowest.size()) * (term(-1 - center) + term(1 - center));
    for (int64_t i = 0; i < size; ++i) {
      const double x = (std::clamp(values[i], low, high) - middle) * (1 / unit);
      sum += std::isfinite(values[i]) ? term(x - center) : 0;
    }
    return sum / count;
  };
  const double mean = sum_of(0, [](double x) { return x; });
  const double squares = sum_of(mean, [](double x) { return x * x; });
  return {count, middle + mean * unit, std::sqrt(std::max(squares, 0.0)) * unit};
}

}  // namespace

// Of the finite `numbers`, returns up to `kept` at each end as the `extremes`, and the moments of
// the `rest`.
SEXP cpp_split_extremes(SEXP numbers, SEXP kept) {
  const double* values = REAL_RO(numbers);
  const int64_t size = XLENGTH(numbers);
  const auto is_finite = [](double x) { return std::isfinite(x); };
  const int64_t finite = std::count_if(values, values + size, is_finite);
  const int64_t count = as_integer(kept);
  std::vector<double> extremes;
  std::vector<double> rest(3);
  if (finite <= 2 * count) {
    std::copy_if(values, values + size, std::back_inserter(extremes), is_finite);
  } else {
    extremes = first_in_order(values, size, count, std::less<>());
    const std::vector<double> highest = first_in_order(values, size, count, std::greater<>());
    rest = moments_between(values, size, finite, extremes, highest);
    extremes.insert(extremes.end(), highest.begin(), highest.end());
  }
  return RList().add("extremes", r_numbers(extremes)).add("rest", r_numbers(rest)).finish();
}

const EntryPoints kProfileEntries{ENTRY(cpp_split_extremes)};
