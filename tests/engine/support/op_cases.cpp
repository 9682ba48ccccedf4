#include "support/op_cases.h"

namespace tenterhook {

double Array::operator()(const Index& index) const {
  int64_t position = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t along = index[index.size() - shape.rank() + axis];
    position = position * shape[axis] + (shape[axis] == 1 ? 0 : along);
  }
  return values.at(position);
}

Array Array::generate(const Shape& shape, const std::function<double(const Index&)>& element) {
  Array result{shape, {}};
  Index index(shape.rank());
  for (int64_t position = 0; position < shape.elements(); ++position) {
    int64_t rest = position;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      index[axis] = rest % shape[axis];
      rest /= shape[axis];
    }
    result.values.push_back(element(index));
  }
  return result;
}

const OpCases& op_cases() {
  static const OpCases all = [] {
    OpCases cases;
    add_elementwise_cases(cases);
    add_matmul_cases(cases);
    add_reduction_cases(cases);
    add_movement_cases(cases);
    add_categorical_cases(cases);
    add_axis_cases(cases);
    add_normalization_cases(cases);
    add_sequence_cases(cases);
    add_attention_cases(cases);
    add_window_cases(cases);
    add_control_flow_cases(cases);
    add_linear_algebra_cases(cases);
    return cases;
  }();
  return all;
}

}  // namespace tenterhook
