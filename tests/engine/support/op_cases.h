#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "support/support.h"

namespace tenterhook {

using Index = std::vector<int64_t>;

/// A plain row-major array of doubles, on which the reference results are computed.
struct Array {
  Shape shape;
  Numbers values;

  /// Broadcasts: the index is matched from its end, and a dimension of 1 takes any position.
  double operator()(const Index& index) const;
  static Array generate(const Shape& shape, const std::function<double(const Index&)>& element);
};

using Arrays = std::vector<Array>;

struct InputSpec {
  Shape shape;
  double low = -2;
  double high = 2;
  /// If set, whole numbers of this dtype. Otherwise the float type under test.
  std::optional<DType> dtype = std::nullopt;
};

/// One use of an op, with an independent statement of what it should give.
struct OpCase {
  std::string name;
  std::vector<InputSpec> inputs;
  std::function<Value(Graph& graph, const Values& x)> build;
  std::function<Array(const Arrays& x)> reference;
  /// False if the result is flat or jumps, so that finite differences say nothing.
  bool is_smooth = true;
};

using OpCases = std::vector<OpCase>;

inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }

/// The one table behind the comparison with the reference and the finite differences.
const OpCases& op_cases();

void add_elementwise_cases(OpCases& cases);
void add_matmul_cases(OpCases& cases);
void add_reduction_cases(OpCases& cases);
void add_movement_cases(OpCases& cases);
void add_categorical_cases(OpCases& cases);
void add_axis_cases(OpCases& cases);
void add_normalization_cases(OpCases& cases);
void add_sequence_cases(OpCases& cases);
void add_attention_cases(OpCases& cases);
void add_control_flow_cases(OpCases& cases);
void add_linear_algebra_cases(OpCases& cases);
void add_window_cases(OpCases& cases);

}  // namespace tenterhook
