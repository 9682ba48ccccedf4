#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/text.h"
#include "runtime/session.h"

namespace tenterhook {

/// A graph that makes up its own inputs. They are fed, so that no pass can fold them away.
class ProbeGraph final : public Graph {
 public:
  ProbeGraph(const OpRegistry& ops, DType float_type) : Graph(ops), float_type_(float_type) {}

  DType float_type() const { return float_type_; }
  const Feeds& feeds() const { return feeds_; }

  Value input(const Tensor& value);
  /// Sixteenths, whose sums and products are exact, so that every device takes the same side of a
  /// kink or a tie.
  Value reals(const Shape& shape, double low = -2, double high = 2);
  /// From `low` up to, but not including, `high`.
  Value integers(const Shape& shape, int low, int high, DType dtype = DType::kInt32);

  /// `y`, and the gradient of a random weighting of it for each real input that it depends on.
  Values with_gradients(const Value& y);

 private:
  Value drawn(const TensorType& type, double low, double high, double step);

  DType float_type_;
  Feeds feeds_;
};

/// A small computation, which a device must do as the CPU does.
struct Probe {
  std::string name;
  std::function<Values(ProbeGraph& graph)> build;
  /// Whether the CPU refuses its data, as the device then must, in the same words.
  bool has_bad_data = false;
};
using Probes = std::vector<Probe>;

/// Together they use every kernel.
Probes all_probes();

void add_elementwise_probes(Probes& probes);
void add_array_probes(Probes& probes);
void add_network_probes(Probes& probes);
void add_update_probes(Probes& probes);

}  // namespace tenterhook
