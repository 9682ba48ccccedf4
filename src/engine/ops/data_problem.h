#pragma once

#include <cstdint>
#include <string>

namespace tenterhook {

/// What a kernel can find wrong with its data. It is plain numbers, because a GPU can't throw.
struct DataProblem {
  enum class Kind : int64_t {
    kNone,
    kId,
    kClass,
    kSequenceLength,
    kLabelLength,
    kCtcClass,
    kCtcLabelTooLong,
    kDivisionByZero,
  };

  constexpr explicit operator bool() const { return kind != Kind::kNone; }

  Kind kind = Kind::kNone;
  int64_t value = 0;
  /// The largest value that would do.
  int64_t limit = 0;
  int64_t row = 0;
  int64_t position = 0;
  int64_t blank = 0;
};

/// A problem of that kind, unless `value` is from 0 to `limit`.
constexpr DataProblem range_problem(DataProblem::Kind kind, int64_t value, int64_t limit,
                                    int64_t row = 0) {
  return value >= 0 && value <= limit ? DataProblem{} : DataProblem{kind, value, limit, row};
}

/// Throws a bad-data error. `table` is the name of what an id indexes, or empty.
[[noreturn]] void fail_with(const DataProblem& problem, const std::string& table = {});

/// Throws unless each of `rows` values is from 0 to `limit`.
inline void check_range(DataProblem::Kind kind, const int32_t* values, int64_t rows,
                        int64_t limit) {
  for (int64_t row = 0; row < rows; ++row) {
    if (values[row] < 0 || values[row] > limit) fail_with({kind, values[row], limit, row});
  }
}

}  // namespace tenterhook
