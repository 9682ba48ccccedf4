#include "nn/random.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "runtime/eager.h"

namespace tenterhook {
namespace {

struct Distribution {
  const char* op;
  double scale;
  double offset;
};

// The last two dimensions are inputs and outputs; any before them are a kernel's extent.
double fan(const Shape& shape, const std::string& mode) {
  const int rank = shape.rank();
  const auto extent = static_cast<double>(shape.slice(0, std::max(rank - 2, 0)).elements());
  const double inputs = rank == 0 ? 1 : extent * static_cast<double>(shape[std::max(rank - 2, 0)]);
  const double outputs = rank == 0 ? 1 : extent * static_cast<double>(shape.back());
  if (mode == "fan_in") return inputs;
  return mode == "fan_out" ? outputs : (inputs + outputs) / 2;
}

Distribution variance_scaling(const Attrs& settings, const Shape& shape) {
  constexpr double kTruncatedDeviation = 0.87962566103423978;  // Of a normal cut at +-2.
  const double deviation =
      std::sqrt(settings.number("scale") / std::max(1.0, fan(shape, settings.string("mode"))));
  const std::string& name = settings.string("distribution");
  if (name == "truncated_normal") return {"TruncatedNormal", deviation / kTruncatedDeviation, 0};
  if (name == "untruncated_normal") return {"RandomNormal", deviation, 0};
  const double limit = std::sqrt(3.0) * deviation;
  return {"RandomUniform", 2 * limit, -limit};
}

Distribution distribution_of(const Recipe& initializer, const Shape& shape) {
  const auto& [kind, settings] = initializer;
  if (kind == "variance_scaling") return variance_scaling(settings, shape);
  if (kind == "orthogonal") return {"RandomNormal", 1, 0};
  if (kind == "uniform") {
    const double low = settings.number("minval");
    return {"RandomUniform", settings.number("maxval") - low, low};
  }
  require(kind == "normal" || kind == "truncated_normal", "There is no initializer `", kind, "`.");
  return {kind == "normal" ? "RandomNormal" : "TruncatedNormal", settings.number("stddev"),
          settings.number("mean")};
}

// A plan polls for interrupts between its kernels, but nothing does between eager ops.
void poll_if_eager(Graph& graph) {
  Host* host = graph.is_eager() ? static_cast<EagerGraph&>(graph).context().host : nullptr;
  if (host != nullptr) host->check_interrupt();
}

// A kernel can't be interrupted, so a product that would take seconds is made in strips of columns.
Value product_in_strips(Graph& graph, const Value& a, const Value& b, bool transpose_a,
                        bool transpose_b) {
  constexpr int64_t kMultiplicationsPerStrip = 20'000'000'000;
  constexpr int64_t kGranule = 256;
  const int axis = transpose_b ? 0 : 1;
  const int64_t columns = b.shape()[axis];
  const int64_t affordable = kMultiplicationsPerStrip / std::max<int64_t>(a.shape().elements(), 1);
  const int64_t width = std::max(affordable / kGranule, int64_t{1}) * kGranule;
  poll_if_eager(graph);
  if (columns <= width) return graph.matmul(a, b, transpose_a, transpose_b);
  Values strips;
  for (int64_t first = 0; first < columns; first += width) {
    const Value part = graph.slice(b, axis, first, std::min(width, columns - first));
    strips.push_back(graph.matmul(a, part, transpose_a, transpose_b));
    poll_if_eager(graph);
  }
  return graph.concat(strips, 1);
}

// The orthogonal factor of a matrix of normal draws is uniform over all such matrices. The
// Newton-Schulz iteration finds it with products alone, so it runs on any device: each round takes
// a singular value s in (0, 1] to 1.5 s - 0.5 s^3.
Value orthogonal_factor(Graph& b, const Value& draws) {
  constexpr double kMargin = 6;  // A singular value strays this far once in 10^8 matrices.
  constexpr int kRoundsToConverge = 7;
  const Shape& shape = draws.shape();
  require(shape.rank() >= 2, "An orthogonal initializer needs a matrix, not shape ", shape, ".");
  const int64_t rows = shape.slice(0, shape.rank() - 1).elements();
  const double long_side = std::sqrt(std::max(rows, shape.back()));
  const double short_side = std::sqrt(std::min(rows, shape.back()));
  const double largest = long_side + short_side + kMargin;
  const double smallest = std::max(long_side - short_side - kMargin, 1e-8 / largest);
  const auto rounds =
      static_cast<int>(std::log(largest / smallest) / std::log(1.5)) + kRoundsToConverge;
  Value x = b.div(b.reshape(draws, {rows, shape.back()}), largest);
  for (int round = 0; round < rounds; ++round) {
    const bool is_wide = rows < shape.back();
    const Value gram = product_in_strips(b, x, x, !is_wide, is_wide);
    const Value cube = product_in_strips(b, is_wide ? gram : x, is_wide ? x : gram, false, false);
    x = b.add(x, b.mul(b.sub(x, cube), 0.5));
    // An eager value would otherwise keep every earlier round in memory.
    if (b.is_eager()) x = b.op("StopGradient", {x});
  }
  return b.reshape(x, shape);
}

}  // namespace

Value draw(Graph& graph, std::string_view op_name, const std::string& name, Attrs settings,
           const Value& like) {
  const auto [state, key] = graph.random_source(name, settings.has("seed"));
  settings.set({"key", static_cast<int64_t>(key)});
  Values inputs{state};
  if (like) inputs.push_back(like);
  return graph.op(op_name, std::move(inputs), std::move(settings));
}

Value initial_value(Graph& graph, const Recipe& initializer, const TensorType& type,
                    const std::string& name) {
  if (initializer.kind == "constant") return graph.fill(type, initializer.settings.number("value"));
  if (initializer.kind == "values") {
    const Tensor& values = initializer.settings.tensor("values");
    if (values.shape() != type.shape) {
      fail(ErrorCode::kCheckpointMismatch, "`", graph.scope(), name, "` has shape ", type.shape,
           ", but its first values have ", values.shape(), ".");
    }
    return graph.cast(graph.constant(values), type.dtype);
  }
  const Distribution distribution = distribution_of(initializer, type.shape);
  Attrs settings{{"dtype", type.dtype},
                 {"shape", type.shape},
                 {"scale", distribution.scale},
                 {"offset", distribution.offset}};
  if (initializer.settings.has("seed"))
    settings.set({"seed", initializer.settings.integer("seed")});
  Value draws = draw(graph, distribution.op, name + "/initializer", std::move(settings));
  if (initializer.kind != "orthogonal") return draws;
  const NameScope within(graph, graph.scope() + name + "/initializer");
  return graph.mul(orthogonal_factor(graph, draws), initializer.settings.number("gain"));
}

Recipe zeros_initializer() { return {"constant", {{"value", 0.0}}}; }

Recipe ones_initializer() { return {"constant", {{"value", 1.0}}}; }

Recipe glorot_uniform_initializer() {
  return {"variance_scaling",
          {{"scale", 1.0}, {"mode", Strings{"fan_avg"}}, {"distribution", Strings{"uniform"}}}};
}

}  // namespace tenterhook
