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
    kNotPositiveDefinite,
    kSingular,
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

/// The problem, if any, with an id into a table of `rows`.
constexpr DataProblem id_problem(int64_t id, int64_t rows, bool allows_negative) {
  return allows_negative && id < 0 ? DataProblem{}
                                   : range_problem(DataProblem::Kind::kId, id, rows - 1);
}

/// Throws a bad-data error. `table` is the name of what an id indexes, or empty.
[[noreturn]] void fail_with(const DataProblem& problem, const std::string& table = {});

/// Throws unless each of `rows` values is from 0 to `limit`.
inline void check_range(DataProblem::Kind kind, const int32_t* values, int64_t rows,
                        int64_t limit) {
  for (int64_t row = 0; row < rows; ++row) {
    if (const DataProblem problem = range_problem(kind, values[row], limit, row))
      fail_with(problem);
  }
}

}  // namespace tenterhook
