#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace tenterhook {

using Integers = std::vector<int64_t>;

/// A dimension that is not known until a plan is compiled, usually the batch.
constexpr int64_t kUnknown = -1;

/// The dimensions of a tensor. The rank is always known. Copying never allocates.
class Shape {
 public:
  static constexpr int kMaxRank = 8;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims);
  explicit Shape(const std::vector<int64_t>& dims);

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return dims_[axis]; }
  int64_t& operator[](int axis) { return dims_[axis]; }
  int64_t back() const { return dims_[rank_ - 1]; }
  const int64_t* begin() const { return dims_.data(); }
  const int64_t* end() const { return dims_.data() + rank_; }
  std::vector<int64_t> to_vector() const { return {begin(), end()}; }

  void push_back(int64_t dim);
  /// The dimensions from `first` up to, but not including, `last`.
  Shape slice(int first, int last) const;
  /// These dimensions followed by those of `tail`.
  Shape followed_by(const Shape& tail) const;

  bool is_known() const;
  /// The product of the dimensions, or kUnknown. Throws if no machine could hold that many.
  int64_t elements() const;
  /// Whether some concrete shape fits both.
  bool is_compatible_with(const Shape& other) const;

  bool operator==(const Shape& other) const;
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  std::array<int64_t, kMaxRank> dims_{};
  int rank_ = 0;
};

/// Formats a shape as R users write it: `(NA, 4)`.
std::string to_string(const Shape& shape);

/// A tensor seen as three dimensions: those before a run of axes, the run, and those after it.
struct AxisSplit {
  int64_t outer;
  int64_t length;
  int64_t inner;
};
AxisSplit split_at(const Shape& shape, int first_axis, int axis_count = 1);

}  // namespace tenterhook
