#include "bridge/runs/run.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "cuda/gpu.h"
#include "bridge/graphs/handles.h"
#include "bridge/runs/hook-factory.h"
#include "bridge/values/r-values.h"
#include "bridge/runs/session-options.h"

namespace tenterhook {
namespace {

ModelSpec as_spec(Graph& graph, SEXP spec) {
  ModelSpec result;
  result.loss = as_value(graph, field(spec, "loss"));
  result.train_op = as_value(graph, field(spec, "train_op"));
  const Strings keys = names_of(field(spec, "predictions"));
  const Values predictions = as_values(graph, field(spec, "predictions"));
  for (size_t i = 0; i < keys.size(); ++i) result.predictions.emplace_back(keys[i], predictions[i]);
  const Strings names = names_of(field(spec, "eval_metric_ops"));
  const std::vector<SEXP> metrics = as_elements(field(spec, "eval_metric_ops"));
  for (size_t i = 0; i < names.size(); ++i) {
    const Values pair = as_values(graph, metrics[i]);
    result.metrics[names[i]] = {pair.at(0), pair.at(1)};
  }
  return result;
}

bool is_training(SEXP run) { return as_string(field(run, "mode")) == "train"; }

std::unique_ptr<Ranks> make_ranks(SEXP run, Source& input) {
  SEXP group = field(run, "group");
  if (Rf_isNull(group)) return nullptr;
  return std::make_unique<Ranks>(from_handle<GroupHandle>(group).group,
                                 is_training(run) ? Mode::kTrain : Mode::kEvaluate, input,
                                 as_flag(field(run, "shares_input")));
}

}  // namespace

Run::Run(SEXP run)
    : run_(run),
      batch_(as_batch(field(run, "batch_handles"))),
      source_(as_source(batch_.layout, field(run, "input"))),
      ranks_(make_ranks(run, *source_)),
      weights_(as_weights(field(run, "weights"))),
      host_(is_set(field(run, "is_member")) ? static_cast<Host&>(silent_host_) : r_host_) {
  ++weights_.runs;
}

ModelRun Run::model_run() {
  const GraphPtr& graph = as_graph(field(run_, "graph"));
  const Workload work = workload(*graph);
  SessionOptions session = run_session_options(run_, work);
  if (&host_ == &silent_host_) session.host = nullptr;
  if (ranks_) {
    const DeviceSettings settings = as_device_settings(field(run_, "device_settings"));
    session.device = ranks_->agree_on_device(
        session.device, settings.choice == DeviceChoice::kGpu,
        make_device(settings.threads, settings.accelerator.allow_bfloat16), host_);
  }
  mirrors_ = make_mirrors(session.device, work);
  Source* source = source_.get();
  Replicas* replicas = nullptr;
  const auto take_part_in = [&](auto& others) {
    source = &others.source();
    session.collective = others.collective();
    replicas = &others;
  };
  if (ranks_) take_part_in(*ranks_);
  if (mirrors_) take_part_in(*mirrors_);
  SEXP driver = field(field(run_, "spec"), "driver");
  return {graph,
          as_spec(*graph, field(run_, "spec")),
          *source,
          batch_.blocks,
          make_hooks(field(run_, "hooks"), field(run_, "objects")),
          std::move(session),
          host_,
          &weights_.memory,
          as_flag(field(run_, "is_whole_model")),
          as_flag(field(field(run_, "input"), "separates_epochs")),
          replicas,
          Rf_isNull(driver) ? nullptr : from_handle<DriverHandle>(driver).make(run_)};
}

// Training goes by the model alone, so that a resumed run stays on its device.
Workload Run::workload(const Graph& graph) const {
  Workload work{count_multiply_adds(graph, as_integer(field(run_, "batch_rows")))};
  if (!is_training(run_)) work.steps = as_number(field(run_, "batches"));
  return work;
}

std::unique_ptr<Mirrors> Run::make_mirrors(const std::shared_ptr<Device>& own,
                                           const Workload& work) {
  std::vector<std::shared_ptr<Device>> devices{own};
  for (SEXP settings : as_elements(field(run_, "mirror_settings"))) {
    devices.push_back(as_session_options(settings, work).device);
  }
  if (devices.size() == 1) return nullptr;
  const Integers gpus = as_integers(field(run_, "linked_gpus"));
  const DeviceLinks links = gpus.empty() ? DeviceLinks() : link_gpus({gpus.begin(), gpus.end()});
  return std::make_unique<Mirrors>(std::move(devices), links, *source_);
}

OpenVerb::OpenVerb(SEXP description)
    : run(description), rows(as_optional_integer(field(field(description, "input"), "rows"))) {
  if (as_string(field(description, "mode")) == "eval") {
    evaluation = std::make_unique<Evaluation>(run.model_run(), run.ranks());
  } else {
    prediction = std::make_unique<PredictionLoop>(run.model_run());
  }
}

}  // namespace tenterhook
