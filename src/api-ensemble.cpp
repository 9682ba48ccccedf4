#include <memory>
#include <vector>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/handles.h"
#include "bridge/values/r-values.h"
#include "bridge/runs/run.h"
#include "estimator/ensemble.h"

using namespace tenterhook;

namespace {

struct OpenMember {
  OpenMember(SEXP runs, int64_t interval)
      : training(field(runs, "training")),
        scoring(field(runs, "scoring")),
        member(training.model_run(), scoring.model_run(), interval) {}

  Run training;
  Run scoring;
  Member member;
};

struct OpenEnsemble {
  explicit OpenEnsemble(SEXP description)
      : run(description),
        outer(run.model_run(), static_cast<int>(as_integer(
                                   field(field(description, "device_settings"), "threads")))) {}

  std::vector<Member*> members() const {
    std::vector<Member*> result;
    result.reserve(open_members.size());
    for (const auto& open : open_members) result.push_back(&open->member);
    return result;
  }

  Run run;
  EnsembleLoop outer;
  std::vector<std::unique_ptr<OpenMember>> open_members;
};

struct EnsembleHandle {
  static constexpr const char* kName = "ensemble's run";
  std::unique_ptr<OpenEnsemble> open;
};

OpenEnsemble& as_ensemble(SEXP handle) { return *from_handle<EnsembleHandle>(handle).open; }

}  // namespace

SEXP cpp_ensemble_open(SEXP run) {
  auto open = std::make_unique<OpenEnsemble>(run);
  open->outer.loop().start();
  return make_handle(EnsembleHandle{std::move(open)});
}

// Each of the `members` has the runs of its `training` and `scoring`.
void cpp_ensemble_train(SEXP handle, SEXP members, int interval, double seconds) {
  OpenEnsemble& open = as_ensemble(handle);
  for (SEXP runs : as_elements(members)) {
    open.open_members.push_back(std::make_unique<OpenMember>(runs, interval));
  }
  open.outer.train(open.members(), interval, seconds);
}

// Ends the members, and returns the held-out `logits` of each in row-major order. Any `stop_reason`
// is the whole run's.
SEXP cpp_ensemble_collect(SEXP handle) {
  OpenEnsemble& open = as_ensemble(handle);
  open.outer.end(open.members());
  RList logits;
  for (const Member* member : open.members()) logits.add(r_numbers(member->best_logits()));
  open.open_members.clear();
  return RList()
      .add("logits", logits.finish())
      .add("stop_reason", r_string(open.outer.loop().stop_reason()))
      .finish();
}

void cpp_ensemble_finish(SEXP handle, SEXP reason) {
  MonitoredSession& loop = as_ensemble(handle).outer.loop();
  loop.request_stop(as_string(reason));
  loop.finish();
  from_handle<EnsembleHandle>(handle).open.reset();
}

// Tells the hooks of a run that did not finish, and frees it.
void cpp_ensemble_close(SEXP handle) {
  const std::unique_ptr<OpenEnsemble> open = std::move(from_handle<EnsembleHandle>(handle).open);
  if (open) open->outer.loop().abandon();
}

// Copies a member's variables under a prefix. What was solved in float64 serves in float32.
void cpp_ensemble_adopt(SEXP from, SEXP to, SEXP names, SEXP prefix) {
  const NamedTensors variables = as_weights(from).store->on_host();
  for (const std::string& name : as_strings(names)) {
    const Tensor& value = variables.at(name);
    const bool is_solved = value.dtype() == DType::kFloat64 && name.rfind("linear/", 0) == 0;
    as_weights(to).store->insert(
        as_string(prefix) + name,
        is_solved ? Tensor::from_values(DType::kFloat32, value.shape(), value.values()) : value);
  }
}

const EntryPoints kEnsembleEntries{ENTRY(cpp_ensemble_open),    ENTRY(cpp_ensemble_train),
                                   ENTRY(cpp_ensemble_collect), ENTRY(cpp_ensemble_finish),
                                   ENTRY(cpp_ensemble_close),   ENTRY(cpp_ensemble_adopt)};
