#include "support/built_case.h"

#include <cmath>

#include "cpu/cpu_device.h"
#include "graph/autodiff.h"

namespace tenterhook {

std::string describe(const OpCase& op_case) {
  std::string description = op_case.name;
  for (const InputSpec& input : op_case.inputs) {
    description += text(" ", input.dtype ? to_string(*input.dtype) : "", input.shape);
  }
  return description;
}

Arrays draw_inputs(const OpCase& op_case) {
  Arrays arrays;
  for (const InputSpec& input : op_case.inputs) {
    Numbers values = random_numbers(input.shape.elements(), input.low, input.high, arrays.size());
    for (double& value : values) value = input.dtype ? std::floor(value) : value;
    arrays.push_back({input.shape, values});
  }
  return arrays;
}

BuiltCase::BuiltCase(const OpCase& op_case, DType float_type) {
  for (const InputSpec& input : op_case.inputs) {
    Shape shape = input.shape;
    if (inputs_.empty() && shape.rank() > 0) shape[0] = kUnknown;
    inputs_.push_back(graph->placeholder({input.dtype.value_or(float_type), shape}, "x"));
  }
  fetches = {op_case.build(*graph, inputs_)};
  if (!op_case.is_smooth || !is_float(fetches[0].dtype())) return;
  const Value weights =
      graph->op("RandomUniform", {graph->random_source("test", true).state, fetches[0]},
                {{"dtype", fetches[0].dtype()}, {"scale", 1.0}, {"offset", 0.25}, {"key", 1}});
  objective = graph->sum(graph->mul(fetches[0], weights));
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!is_float(inputs_[i].dtype())) continue;
    const Gradient gradient = gradients(*graph, objective, {inputs_[i]})[0];
    fetches.push_back(to_dense(*graph, gradient, inputs_[i]));
    differentiated.push_back(i);
  }
}

Session BuiltCase::session(const std::shared_ptr<Device>& device) const {
  Session opened(graph, {device, nullptr, 1});
  opened.set_random_counter(0);
  return opened;
}

Session BuiltCase::session(const KernelTable& kernels, int threads) const {
  return session(make_cpu_device(kernels, threads));
}

Feeds BuiltCase::feeds(const Arrays& arrays) const {
  Feeds result;
  for (size_t i = 0; i < arrays.size(); ++i) {
    result.push_back(
        {inputs_[i], Tensor::from_values(inputs_[i].dtype(), arrays[i].shape, arrays[i].values)});
  }
  return result;
}

testing::AssertionResult is_close(const Tensor& got, const Array& want, double tolerance) {
  if (got.shape() != want.shape) {
    return testing::AssertionFailure() << text("shape ", got.shape(), ", not ", want.shape);
  }
  for (int64_t i = 0; i < got.elements(); ++i) {
    const double error = std::abs(got.at(i) - want.values[i]);
    if (!(error <= tolerance * std::max(1.0, std::abs(want.values[i])))) {
      return testing::AssertionFailure()
             << "[" << i << "] " << got.at(i) << ", not " << want.values[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace tenterhook
