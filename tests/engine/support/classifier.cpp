#include "support/classifier.h"

#include <algorithm>

#include "estimator/canned.h"
#include "responses/kinds.h"

namespace tenterhook {

Classifier::Classifier(std::shared_ptr<Device> its_device, int64_t input_count,
                       Integers hidden_units)
    : device(std::move(its_device)),
      inputs(random_numbers(kRows * input_count, -1, 1, 0)),
      hidden_units_(std::move(hidden_units)) {
  for (int64_t row = 0; row < kRows; ++row) {
    const Numbers scores = {inputs[row], inputs[kRows + row], inputs[2 * kRows + row]};
    labels.push_back(
        static_cast<double>(std::max_element(scores.begin(), scores.end()) - scores.begin()));
  }
}

ModelRun Classifier::run(Mode mode, Batching batching, Hooks hooks) {
  const int64_t width = static_cast<int64_t>(inputs.size()) / kRows;
  const BatchLayout layout({{"x", {DType::kFloat32, {width}}}, {"y", {DType::kInt32, {}}, 1}});
  ColumnData x{DType::kFloat64, {}};
  for (int64_t i = 0; i < width; ++i) x.lanes.push_back(&inputs[i * kRows]);
  source_.emplace(layout, std::vector<ColumnData>{x, {DType::kFloat64, {labels.data()}}}, kRows,
                  batching);
  const auto graph = make_graph();
  const BatchValues batch = declare_batch(*graph, layout);
  const Optimizer adam{{"adam", {{"beta_1", 0.9}, {"beta_2", 0.999}, {"epsilon", 1e-7}}}, 0.005};
  const NetworkPart network{
      {numeric_column({"x", {width}})}, adam, hidden_units_, op_transform("Relu"), 0.1};
  const Head head{class_response({{"names", Strings{"a", "b", "c"}}})};
  const ModelSpec spec =
      build_canned_model(*graph, {head, std::nullopt, network}, mode, {{"x", batch.columns[0]}},
                         {{"labels", batch.columns[1]}});
  return {graph, spec, *source_, batch.blocks, std::move(hooks), {device, weights, 7}, host};
}

bool Classifier::has_same_weights_as(const Classifier& other) const {
  const NamedTensors mine = weights->on_host();
  const NamedTensors theirs = other.weights->on_host();
  return std::all_of(mine.begin(), mine.end(), [&theirs](const auto& entry) {
    return entry.second.is_identical_to(theirs.at(entry.first));
  });
}

}  // namespace tenterhook
