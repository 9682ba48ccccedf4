#pragma once

#include <gtest/gtest.h>

#include "support/op_cases.h"

namespace tenterhook {

std::string describe(const OpCase& op_case);
Arrays draw_inputs(const OpCase& op_case);

/// A case in a graph, with its first input's batch size unknown, as in an estimator. If it can be
/// differentiated, also a random weighted sum of its result and the gradients of that.
class BuiltCase {
 public:
  BuiltCase(const OpCase& op_case, DType float_type);

  Session session(const std::shared_ptr<Device>& device) const;
  Session session(const KernelTable& kernels, int threads = 1) const;
  Feeds feeds(const Arrays& arrays) const;

  std::shared_ptr<Graph> graph = make_graph();
  Values fetches;  ///< The result, then a gradient for each of `differentiated`.
  Value objective;
  std::vector<size_t> differentiated;

 private:
  Values inputs_;
};

testing::AssertionResult is_close(const Tensor& got, const Array& want, double tolerance);
inline testing::AssertionResult is_close(const Tensor& got, const Tensor& want, double tolerance) {
  return is_close(got, Array{want.shape(), want.values()}, tolerance);
}

}  // namespace tenterhook
