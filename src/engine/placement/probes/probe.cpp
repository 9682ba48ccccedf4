#include "placement/probe.h"

#include "core/random.h"
#include "graph/autodiff.h"

namespace tenterhook {

Value ProbeGraph::input(const Tensor& value) {
  feeds_.push_back({placeholder(value.type(), "input"), value});
  return feeds_.back().target;
}

Value ProbeGraph::drawn(const TensorType& type, double low, double high, double step) {
  const RandomStream stream(0, random_key("probe"), feeds_.size());
  const auto choices = static_cast<uint32_t>((high - low) / step);
  std::vector<double> values(type.shape.elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = low + step * stream.below(i, choices);
  return input(Tensor::from_values(type.dtype, type.shape, values));
}

Value ProbeGraph::reals(const Shape& shape, double low, double high) {
  return drawn({float_type_, shape}, low, high, 1.0 / 16);
}

Value ProbeGraph::integers(const Shape& shape, int low, int high, DType dtype) {
  return drawn({dtype, shape}, low, high, 1);
}

Values ProbeGraph::with_gradients(const Value& y) {
  Values inputs;
  for (const Feed& feed : feeds_) {
    if (is_float(feed.target.dtype())) inputs.push_back(feed.target);
  }
  const std::vector<Gradient> found = gradients(*this, mul(y, reals(y.shape())), inputs);
  Values results{y};
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (found[i]) results.push_back(to_dense(*this, found[i], inputs[i]));
  }
  return results;
}

Probes all_probes() {
  Probes probes;
  add_elementwise_probes(probes);
  add_array_probes(probes);
  add_network_probes(probes);
  add_update_probes(probes);
  return probes;
}

}  // namespace tenterhook
