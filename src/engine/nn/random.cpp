#include "nn/random.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"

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
  if (kind == "uniform") {
    const double low = settings.number("minval");
    return {"RandomUniform", settings.number("maxval") - low, low};
  }
  require(kind == "normal" || kind == "truncated_normal", "There is no initializer `", kind, "`.");
  return {kind == "normal" ? "RandomNormal" : "TruncatedNormal", settings.number("stddev"),
          settings.number("mean")};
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
  return draw(graph, distribution.op, name + "/initializer", std::move(settings));
}

Recipe zeros_initializer() { return {"constant", {{"value", 0.0}}}; }

Recipe glorot_uniform_initializer() {
  return {"variance_scaling",
          {{"scale", 1.0}, {"mode", Strings{"fan_avg"}}, {"distribution", Strings{"uniform"}}}};
}

}  // namespace tenterhook
