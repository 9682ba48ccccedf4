#include "core/shape.h"

#include <algorithm>

#include "core/error.h"

namespace tenterhook {

Shape::Shape(std::initializer_list<int64_t> dims) {
  for (const int64_t dim : dims) push_back(dim);
}

Shape::Shape(const std::vector<int64_t>& dims) {
  for (const int64_t dim : dims) push_back(dim);
}

void Shape::push_back(int64_t dim) {
  require(rank_ < kMaxRank, "A tensor can have at most ", kMaxRank, " dimensions.");
  require(dim >= kUnknown, "A dimension can't be ", dim, ".");
  dims_[rank_++] = dim;
}

Shape Shape::slice(int first, int last) const {
  Shape result;
  for (int axis = first; axis < last; ++axis) result.push_back(dims_[axis]);
  return result;
}

Shape Shape::followed_by(const Shape& tail) const {
  Shape result = *this;
  for (const int64_t dim : tail) result.push_back(dim);
  return result;
}

bool Shape::is_known() const { return std::find(begin(), end(), kUnknown) == end(); }

int64_t Shape::elements() const {
  // Far above any memory, and low enough that sums of byte counts can't overflow.
  constexpr int64_t kMaxElements = int64_t{1} << 46;
  if (!is_known()) return kUnknown;
  int64_t count = 1;
  bool empty = false;
  for (const int64_t dim : *this) {
    empty = empty || dim == 0;
    if (__builtin_mul_overflow(count, std::max<int64_t>(dim, 1), &count) || count > kMaxElements) {
      fail(ErrorCode::kResourceExhausted, "A tensor of shape ", *this, " can't fit in memory.");
    }
  }
  return empty ? 0 : count;
}

bool Shape::is_compatible_with(const Shape& other) const {
  return std::equal(begin(), end(), other.begin(), other.end(),
                    [](int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; });
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(begin(), end(), other.begin(), other.end());
}

std::string to_string(const Shape& shape) {
  std::vector<std::string> dims;
  for (const int64_t dim : shape) dims.push_back(dim == kUnknown ? "NA" : std::to_string(dim));
  return text("(", join(dims, ", "), ")");
}

AxisSplit split_at(const Shape& shape, int first_axis, int axis_count) {
  const int end = first_axis + axis_count;
  return {shape.slice(0, first_axis).elements(), shape.slice(first_axis, end).elements(),
          shape.slice(end, shape.rank()).elements()};
}

}  // namespace tenterhook
