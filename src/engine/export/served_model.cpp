#include "export/served_model.h"

#include <algorithm>
#include <limits>
#include <map>

#include "core/error.h"
#include "ops/categorical.h"
#include "runtime/passes.h"

namespace tenterhook {
namespace {

Value read_column(Builder& b, const ColumnReading& reading, Value x) {
  const TensorType& type = reading.column.type();
  if (!reading.levels.empty()) {
    const Shape row = x.shape().slice(1, x.rank());
    const Value ids = b.op("LookUp", {b.reshape(x, {kUnknown, row.elements()})},
                           {{"vocabulary", Tensor::from_strings(reading.levels)},
                            {"hash_buckets", 0},
                            {"default_id", kAbsentId}});
    x = b.cast(ids, type.dtype);
    if (is_float(type.dtype))
      x = b.where(b.less(ids, 0), std::numeric_limits<double>::quiet_NaN(), x);
  } else if (type.dtype != DType::kString) {
    x = b.cast(x, type.dtype);
  } else if (x.dtype() == DType::kBool && !reading.holds_integers) {
    x = b.gather(b.constant(Tensor::from_strings({"FALSE", "TRUE"})), b.cast(x, DType::kInt32));
  } else if (x.dtype() != DType::kString) {
    // Lookups and crosses take integers as they take their digits.
    x = b.cast(x, DType::kInt64);
  }
  return b.reshape(x, type.shape);
}

bool is_hashed(const Value& value) {
  return (value.is("LookUp") || value.is("Cross")) && value.node->attrs.integer("hash_buckets") > 0;
}

}  // namespace

Values values_of(const Predictions& predictions) {
  Values values;
  for (const auto& entry : predictions) values.push_back(entry.second);
  return values;
}

ServedModel serve(const OpRegistry& ops, const Predictions& predictions,
                  std::vector<ServedInput> inputs, const std::vector<ColumnReading>& readings,
                  const std::function<Tensor(const Value&)>& value_of) {
  require(!predictions.empty(), "The model's spec needs `predictions` for export.");
  Builder builder(ops);
  Substitutions columns;
  for (const ColumnReading& reading : readings) {
    columns[reading.column] = read_column(builder, reading, inputs.at(reading.input).placeholder);
  }
  const auto freeze = [&](const Node& node, const Values& /*inputs*/) -> Values {
    require(node.op.name != "Placeholder", "Can't export the placeholder `", node.name,
            "`, which is not one of the model's features.");
    if (node.op.name != "Variable") return {};
    const Tensor value = value_of(node.output());
    return {builder.source("Constant", value.type(), node.name,
                           {{"value", value}, {"is_weight", true}})};
  };
  const Values served = rewrite(values_of(predictions), builder, freeze, columns);
  Predictions outputs = predictions;
  for (size_t i = 0; i < served.size(); ++i) outputs[i].second = served[i];
  return {ops, std::move(inputs), std::move(outputs)};
}

Predictions hashed_ids(const Predictions& outputs) {
  Values found;
  for (const Node* node : dependencies(values_of(outputs), is_hashed)) {
    for (const Value& input : node->inputs) {
      if (is_hashed(input) && std::count(found.begin(), found.end(), input) == 0) {
        found.push_back(input);
      }
    }
  }
  // Two columns can have one name, and differ in their settings.
  std::map<std::string, Strings> variants;
  Predictions ids;
  for (const Value& value : found) {
    const Attrs& settings = value.node->attrs;
    const std::string variant =
        text(settings.integer("hash_buckets"), " ",
             value.is("Cross") ? text(settings.integer("hash_key"))
                               : join(*settings.tensor("vocabulary").type().dictionary, "\n"));
    Strings& known = variants[settings.string("column")];
    const auto position = std::find(known.begin(), known.end(), variant) - known.begin();
    if (position == static_cast<ptrdiff_t>(known.size())) known.push_back(variant);
    ids.emplace_back(
        text(settings.string("column"), "_ids", position > 0 ? text(position + 1) : ""), value);
  }
  return ids;
}

}  // namespace tenterhook
