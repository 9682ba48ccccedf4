#include "trees/table_sums.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "core/error.h"
#include "core/thread_pool.h"

namespace tenterhook {
namespace {

constexpr int64_t kRowsToDifferentiate = 16384;
constexpr int64_t kRowsAhead = TableSums::kRowsAhead;

/// A gradient and a Hessian as one register, so that each step on them takes one instruction.
using DerivativePair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = double;
using NarrowPair [[gnu::vector_size(8), gnu::aligned(4), gnu::may_alias]] = float;

DerivativePair& pair_at(Derivatives* sums) { return *reinterpret_cast<DerivativePair*>(sums); }
DerivativePair widened(const void* row) {
  return __builtin_convertvector(*static_cast<const NarrowPair*>(row), DerivativePair);
}
void store_narrowed(DerivativePair pair, void* row) {
  *static_cast<NarrowPair*>(row) = __builtin_convertvector(pair, NarrowPair);
}

/// Returns the power of 2 of a grid so coarse that any sum of `count` numbers on it is exact.
int grid_exponent(double largest, int64_t count) {
  int exponent = 0;
  std::frexp(largest * static_cast<double>(std::max<int64_t>(count, 4)), &exponent);
  return exponent - 51;
}

/// Some rows with one output, and a few segments to add them to.
template <typename Bin>
struct Addition {
  const int32_t* rows;
  int64_t count;
  /// Row 0's bin in the first segment, and its derivatives.
  const Bin* bins;
  int64_t width;
  const float* derivatives;
  const int64_t* starts;
  Derivatives* histogram;
};

/// The segments are so few that their addresses stay in registers, and a row's bins fit into one.
/// Four rows are read before any is added, since a read would wait to learn where a write goes.
template <int kSegments, typename Bin>
void add_to_segments(const Addition<Bin>& addition) {
  constexpr int kBits = 8 * sizeof(Bin);
  const auto [rows, count, bins, width, derivatives, starts, histogram] = addition;
  std::array<Derivatives*, kSegments> sums{};
  for (int i = 0; i < kSegments; ++i) sums[i] = histogram + starts[i];
  for (int64_t first = 0; first < count; first += 4) {
    std::array<uint64_t, 4> words{};
    std::array<Derivatives, 4> own{};
#pragma GCC unroll 4
    for (int64_t j = 0; j < 4; ++j) {
      const int64_t row = rows[std::min(first + j, count - 1)];
      std::memcpy(&words[j], bins + row * width, sizeof(uint64_t));
      pair_at(&own[j]) = widened(derivatives + 2 * row);
    }
    for (int64_t j = 0; width > 16 && j < 4; ++j) {
      const int64_t later = rows[first + j + kRowsAhead - 4];
      __builtin_prefetch(bins + later * width + kSegments - 1);
      __builtin_prefetch(derivatives + 2 * later);
    }
#pragma GCC unroll 4
    for (int64_t j = 0; j < 4; ++j) {
      if (first + j == count) return;
#pragma GCC unroll 8
      for (int i = 0; i < kSegments; ++i) {
        pair_at(sums[i] + static_cast<Bin>(words[j] >> kBits * i)) += pair_at(&own[j]);
      }
    }
  }
}

/// Returns those functions for 1 segment, for 2, and so on.
template <typename Bin, int... kIndices>
constexpr auto segment_adders(std::integer_sequence<int, kIndices...> /*indices*/) {
  return std::array{add_to_segments<kIndices + 1, Bin>...};
}

/// Adds rows with several outputs, whose derivatives are in the `tile`, to one segment. With a
/// `kOutputs` of 0 it takes any number.
template <int kOutputs, typename Bin>
void add_vectors(const int32_t* rows, int64_t count, const Bin* bins, int64_t width,
                 Derivatives* tile, int64_t any_outputs, Derivatives* segment) {
  const int64_t outputs = kOutputs > 0 ? kOutputs : any_outputs;
  int64_t next = bins[rows[0] * width] * outputs;
  for (int64_t i = 0; i < count; ++i, tile += outputs) {
    Derivatives* sums = segment + std::exchange(next, bins[rows[i + 1] * width] * outputs);
#pragma GCC unroll 8
    for (int64_t k = 0; k < outputs; ++k) pair_at(sums + k) += pair_at(tile + k);
  }
}

}  // namespace

TableSums::TableSums(const BinnedTable& table, const Splitter& splitter, RowSpan own,
                     const TreeRanks& ranks, int64_t outputs, int threads)
    : table_(table),
      splitter_(splitter),
      own_(own),
      ranks_(ranks),
      outputs_(outputs),
      threads_(threads),
      is_unweighted_(std::count(table.weights.begin(), table.weights.end(), 1) == table.rows()),
      derivatives_(own.count * outputs) {}

void TableSums::start_tree(int64_t tree, TreeLoss& loss, const LabelledLogits& examples) {
  compute_derivatives(tree, loss, examples);
  if (starts_.empty() || splitter_.layout().varies() || table_.statistics_fingerprint() != 0) {
    arrange_bins(tree);
  }
}

void TableSums::compute_derivatives(int64_t tree, TreeLoss& loss, const LabelledLogits& examples) {
  constexpr int64_t kRowsAtOnce = 256;
  const int64_t outputs = outputs_;
  loss.prepare(examples);
  std::vector<Derivatives> all(loss.needs_all_rows() ? examples.rows * outputs : 0);
  if (!all.empty()) loss.differentiate(examples, 0, examples.rows, all.data());
  const auto is_sampled = splitter_.row_sampler(tree);
  const bool has_weights = !is_unweighted_ || splitter_.settings().row_sample < 1;
  std::vector<Derivatives> largest(own_.count / kRowsToDifferentiate + 1);
  parallel_chunks(threads_, own_.count, kRowsToDifferentiate, [&](int64_t first, int64_t count) {
    DerivativePair most{};
    DerivativePair any_nan{};
    std::vector<Derivatives> block(std::min(count, kRowsAtOnce) * outputs);
    RowDerivatives* kept = derivatives_.data() + first * outputs;
    const float* weights = examples.weights;
    for (int64_t row = own_.first + first, end = row + count; row < end;) {
      const int64_t some = std::min(kRowsAtOnce, end - row);
      if (all.empty()) loss.differentiate(examples, row, some, block.data());
      Derivatives* own = all.empty() ? block.data() : &all[row * outputs];
      for (int64_t i = 0; has_weights && i < some; ++i) {
        const double weight = weights[row + i] * static_cast<float>(is_sampled(row + i));
        for (int64_t k = 0; weight != 1 && k < outputs; ++k)
          pair_at(own + i * outputs + k) *= weight;
      }
      for (int64_t i = 0; i < some * outputs; ++i, ++kept) {
        const DerivativePair pair = pair_at(own + i);
        store_narrowed(pair, kept);
        const DerivativePair size = pair > -pair ? pair : -pair;
        most = size > most ? size : most;
        any_nan += pair * 0;
      }
      row += some;
    }
    if (std::isnan(any_nan[0] + any_nan[1]) || std::max(most[0], most[1]) > kBeyondNumbers) {
      fail(ErrorCode::kNanLoss, "The trees' gradients are not finite.");
    }
    largest[first / kRowsToDifferentiate] = {static_cast<float>(most[0]),
                                             static_cast<float>(most[1])};
  });
  round_derivatives(largest);
}

void TableSums::round_derivatives(const std::vector<Derivatives>& largest) {
  const auto greatest_of = [](const std::vector<Derivatives>& all) {
    Derivatives most;
    for (const Derivatives& each : all) {
      most = {std::max(most.gradient, each.gradient), std::max(most.hessian, each.hessian)};
    }
    return most;
  };
  std::vector<Derivatives> of_ranks(ranks_.size());
  of_ranks[ranks_.rank()] = greatest_of(largest);
  ranks_.add_up(&of_ranks[0].gradient, 2 * ranks_.size());
  const Derivatives most = greatest_of(of_ranks);
  const int hessian_exponent = grid_exponent(most.hessian, table_.rows());
  // Adding this and taking it away again rounds to the grid.
  const DerivativePair shift{std::ldexp(1.5, grid_exponent(most.gradient, table_.rows()) + 52),
                             std::ldexp(1.5, hessian_exponent + 52)};
  const DerivativePair least{-std::numeric_limits<double>::infinity(),
                             std::ldexp(1, hessian_exponent)};
  RowDerivatives* all = derivatives_.data();
  parallel_chunks(threads_, own_.count * outputs_, kRowsToDifferentiate,
                  [=](int64_t first, int64_t count) {
                    for (RowDerivatives* own = all + first; own != all + first + count; ++own) {
                      const DerivativePair pair = widened(own);
                      const DerivativePair rounded = (pair + shift) - shift;
                      // A Hessian of 0 marks an empty bin, so no other may be rounded to that.
                      const DerivativePair floor = pair > 0 ? least : rounded;
                      store_narrowed(rounded > floor ? rounded : floor, own);
                    }
                  });
}

void TableSums::arrange_bins(int64_t tree) {
  constexpr int64_t kRowsInCache = 512;
  const HistogramLayout& layout = splitter_.layout();
  const std::vector<Segment>& segments = layout.segments();
  std::vector<const BinColumn*> columns;
  starts_.clear();
  bool is_narrow = true;
  for (const Segment& segment : segments) {
    const Axis& axis = layout.axes()[segment.axis];
    const int32_t lowest =
        columns.emplace_back(table_.column(axis.feature, axis.code, tree))->lowest();
    starts_.push_back(segment.start + (segment.joined.empty() ? lowest * outputs_ : 0));
    is_narrow &= segment.bins - (segment.joined.empty() ? lowest : 0) <= 256;
  }
  // The totals are a segment in which every row has bin 0.
  if (layout.sparse_size() > 0) starts_.push_back(layout.totals_start());
  const auto width = static_cast<int64_t>(starts_.size());
  // Bins are read eight bytes at a time, which may reach past the last row.
  const int64_t size = own_.count * width + 8;
  narrow_bins_.assign(is_narrow ? size : 0, 0);
  wide_bins_.assign(is_narrow ? 0 : size, 0);
  const int threads = own_.count < kRowsToDifferentiate ? 1 : threads_;
  parallel_chunks(threads, own_.count, kRowsInCache, [&](int64_t first, int64_t count) {
    for (size_t i = 0; i < segments.size(); ++i) {
      const std::vector<int32_t>& joined = segments[i].joined;
      const int32_t* map = joined.empty() ? nullptr : joined.data() + columns[i]->lowest();
      const auto copy = [=](const auto* from, auto* to) {
        for (int64_t row = 0; map == nullptr && row < count; ++row) to[row * width] = from[row];
        for (int64_t row = 0; map != nullptr && row < count; ++row)
          to[row * width] = map[from[row]];
      };
      columns[i]->visit([&](const auto* bins) {
        is_narrow ? copy(bins + own_.first + first, &narrow_bins_[first * width + i])
                  : copy(bins + own_.first + first, &wide_bins_[first * width + i]);
      });
    }
  });
}

// A tile of rows goes through a few segments at a time, whose sums then stay in the nearest cache.
template <typename Bin>
void TableSums::add_rows(const Bin* bins, const int32_t* rows, int64_t count,
                         Derivatives* histogram) const {
  constexpr int64_t kTileRows = 2048;
  constexpr int kAtOnce = sizeof(uint64_t) / sizeof(Bin);
  constexpr auto kAdders = segment_adders<Bin>(std::make_integer_sequence<int, kAtOnce>());
  constexpr std::array kOutputAdders{add_vectors<0, Bin>, add_vectors<0, Bin>, add_vectors<2, Bin>,
                                     add_vectors<3, Bin>, add_vectors<4, Bin>, add_vectors<5, Bin>,
                                     add_vectors<6, Bin>, add_vectors<7, Bin>, add_vectors<8, Bin>};
  const auto width = static_cast<int64_t>(starts_.size());
  const int64_t outputs = outputs_;
  const int64_t tile_rows = std::max<int64_t>(kTileRows / (outputs == 1 ? 1 : 2 * outputs), 1);
  const bool leaves_rows_out = splitter_.settings().row_sample < 1;
  std::array<int32_t, kTileRows + kRowsAhead> sampled;  // NOLINT: each is set before it is read.
  thread_local std::vector<Derivatives> tile;
  tile.resize(outputs > 1 ? tile_rows * outputs : 0);
  for (int64_t done = 0; done < count; done += tile_rows) {
    const int32_t* listed = rows + done;
    int64_t size = std::min(tile_rows, count - done);
    if (leaves_rows_out) {
      const int32_t* end = listed + std::exchange(size, 0);
      for (; listed != end; ++listed) {
        const RowDerivatives& own = derivatives_[*listed * outputs];
        sampled[size] = *listed;
        size += static_cast<int>(own.hessian + std::abs(own.gradient) > 0);
      }
      std::fill_n(&sampled[size], kRowsAhead, 0);
      listed = sampled.data();
    }
    for (int64_t first = 0, groups = (width + kAtOnce - 1) / kAtOnce; outputs == 1 && groups > 0;
         --groups) {
      const int64_t some = (width - first) / groups;
      kAdders[some - 1]({listed, size, bins + first, width, &derivatives_[0].gradient,
                         &starts_[first], histogram});
      first += some;
    }
    if (outputs == 1) continue;
    for (int64_t i = 0; i < size; ++i) {
      for (int64_t k = 0; k < outputs; ++k) {
        pair_at(&tile[i * outputs + k]) = widened(&derivatives_[listed[i] * outputs + k]);
      }
    }
    for (int64_t i = 0; i < width; ++i) {
      kOutputAdders[outputs <= 8 ? outputs : 0](listed, size, bins + i, width, tile.data(), outputs,
                                                histogram + starts_[i]);
    }
  }
}

void TableSums::add_dense(const int32_t* rows, int64_t count, Derivatives* histogram) const {
  wide_bins_.empty() ? add_rows(narrow_bins_.data(), rows, count, histogram)
                     : add_rows(wide_bins_.data(), rows, count, histogram);
}

void TableSums::add_sparse(const int32_t* rows, int64_t count, SparseScratch& scratch) const {
  const HistogramLayout& layout = splitter_.layout();
  scratch.sums.resize(layout.sparse_size());
  scratch.is_listed.resize(layout.axes().size());
  for (int64_t i = 0; i < count; ++i) {
    const RowDerivatives* own = &derivatives_[rows[i] * outputs_];
    if (own->hessian == 0) continue;
    const BinnedTable::SparseBin* end = table_.sparse_end(own_.first + rows[i]);
    for (const auto* entry = table_.sparse_begin(own_.first + rows[i]); entry != end; ++entry) {
      if (std::exchange(scratch.is_listed[entry->feature], 1) == 0) {
        scratch.features.push_back(entry->feature);
      }
      Derivatives* sums =
          &scratch.sums[layout.sparse_start(entry->feature) + entry->bin * outputs_];
      for (int64_t k = 0; k < outputs_; ++k) sums[k] += {own[k].gradient, own[k].hessian};
    }
  }
}

void TableSums::clear(SparseScratch& scratch) const {
  const HistogramLayout& layout = splitter_.layout();
  for (const int32_t feature : scratch.features) {
    scratch.is_listed[feature] = 0;
    std::fill_n(&scratch.sums[layout.sparse_start(feature)],
                layout.axes()[layout.sparse_axis(feature)].bins * outputs_, Derivatives());
  }
  scratch.features.clear();
}

}  // namespace tenterhook
