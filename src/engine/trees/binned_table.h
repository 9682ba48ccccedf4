#pragma once

#include <cstdint>
#include <vector>

#include "trees/examples.h"
#include "trees/histogram_layout.h"
#include "trees/tree_loss.h"

namespace tenterhook {

/// The bin of each row along one axis, in a byte wherever that is enough.
class BinColumn {
 public:
  BinColumn() = default;
  BinColumn(int64_t rows, int64_t bins);

  void set(int64_t row, int64_t bin) {
    if (wide_.empty() && bin < lowest_) widen();
    if (wide_.empty()) {
      narrow_[row] = static_cast<uint8_t>(bin - lowest_);
    } else {
      wide_[row] = static_cast<uint16_t>(bin);
    }
  }
  int32_t at(int64_t row) const { return wide_.empty() ? narrow_[row] + lowest_ : wide_[row]; }
  /// A number's 256 bins fit into a byte only if none is missing. This is then 1, and otherwise 0.
  int32_t lowest() const { return lowest_; }
  /// Calls `use` with an array of each row's bin less lowest().
  template <typename Use>
  auto visit(const Use& use) const {
    return wide_.empty() ? use(narrow_.data()) : use(wide_.data());
  }

 private:
  void widen();

  std::vector<uint8_t> narrow_;
  std::vector<uint16_t> wide_;
  int32_t lowest_ = 0;
};

/// A whole table as a TableGrower needs it. The forest must outlive it.
class BinnedTable {
 public:
  struct SparseBin {
    int32_t feature;
    int32_t bin;
  };

  /// There must then be calls of append() for this many rows.
  BinnedTable(const Forest& forest, int64_t rows);

  void append(const Examples& batch, int threads);
  int64_t rows() const { return static_cast<int64_t>(weights.size()); }

  /// Returns the axes along which to split the table. With `smoothing`, a category whose values
  /// have few rows each gets statistics; see category_statistics.cpp.
  std::vector<Axis> choose_axes(TreeLoss& loss, double smoothing, uint64_t seed);
  /// This differs between two tables whose statistics do. It is 0 if there are none.
  int64_t statistics_fingerprint() const { return fingerprint_; }

  /// Returns the column that a tree reads for a dense feature or its statistic, or null if the
  /// feature has no statistic of that `code`.
  const BinColumn* column(int32_t feature, int32_t code, int64_t tree) const;
  const SparseBin* sparse_begin(int64_t row) const { return sparse_.data() + sparse_starts_[row]; }
  const SparseBin* sparse_end(int64_t row) const { return sparse_begin(row + 1); }

  std::vector<float> labels;
  std::vector<float> weights;

 private:
  void add_statistics(int32_t feature, const std::vector<Derivatives>& derivatives,
                      double smoothing, const std::vector<std::vector<int32_t>>& orders,
                      std::vector<Axis>& axes);

  const Forest& forest_;
  RowLayout layout_;
  /// These two have an entry for each dense feature. Each statistic has a column for each order of
  /// the rows, and the trees take those in turn.
  std::vector<BinColumn> columns_;
  std::vector<std::vector<std::vector<BinColumn>>> statistics_;
  int64_t fingerprint_ = 0;
  /// The sparse features that are not 0, row after row.
  std::vector<SparseBin> sparse_;
  std::vector<int64_t> sparse_starts_{0};
};

}  // namespace tenterhook
