#include <map>

#include "core/convert.h"
#include "core/error.h"
#include "hooks/monitored_session.h"

// The part of MonitoredSession that records a run's progress and takes it up again.

namespace tenterhook {
namespace {

Tensor fingerprint_of(Source* source) {
  Tensor fingerprint({DType::kInt64, {}});
  *fingerprint.data<uint64_t>() = source == nullptr ? 0 : source->fingerprint();
  return fingerprint;
}

}  // namespace

void MonitoredSession::each_stateful_hook(
    const std::function<void(const std::string&, Hook&)>& visit) {
  std::map<std::string, int> seen;
  hooks_.for_each([&](Hook& hook) {
    if (const char* kind = hook.stateful_kind()) {
      visit(text("hooks/", kind, "/", ++seen[kind], "/"), hook);
    }
  });
}

void MonitoredSession::resume() {
  Graph& graph = *session_->graph();
  const NamedTensors& saved = step_.memory->progress;
  if (saved.count("input") > 0 && saved.at("input").is_identical_to(fingerprint_of(step_.source))) {
    resumed_position_ = convert<int64_t>(stored_number(saved, "position"));
    if (step_.counts_epochs) epochs_completed_ = convert<int64_t>(stored_number(saved, "epochs"));
    for (const auto& [name, value] : entries_under(saved, "local/")) {
      if (initial_locals_.count(name) > 0) session_->assign(graph.find(name), value);
    }
    each_stateful_hook([&saved](const std::string& prefix, Hook& hook) {
      const NamedTensors state = entries_under(saved, prefix);
      if (!state.empty()) hook.restore_state(state);
    });
    host_.log(LogLevel::kInfo, text("Resuming the unfinished run after step ", global_step(), "."));
  } else if (!saved.empty()) {
    host_.log(LogLevel::kInfo,
              "The unfinished run had another input, so this one is read from its start.");
  }
  can_record_progress_ = true;
}

NamedTensors MonitoredSession::progress() {
  if (position() == 0) return {};
  NamedTensors saved{{"position", Tensor::scalar(DType::kInt64, static_cast<double>(position()))},
                     {"input", fingerprint_of(step_.source)}};
  if (step_.counts_epochs)
    saved["epochs"] = Tensor::scalar(DType::kInt64, static_cast<double>(epochs_completed_));
  for (const Value& local : session_->graph()->collection(collections::kLocalVariables)) {
    const Tensor& value = session_->read(local);
    if (!value.is_identical_to(initial_locals_.at(local.name())))
      saved["local/" + local.name()] = value.clone();
  }
  // If a hook fails here, it must not be asked again on the way out.
  can_record_progress_ = false;
  each_stateful_hook([&saved](const std::string& prefix, Hook& hook) {
    add_under(saved, prefix, hook.save_state());
  });
  can_record_progress_ = true;
  return saved;
}

NamedTensors MonitoredSession::checkpoint_contents(bool resumable) {
  RunMemory memory;
  if (step_.memory != nullptr) memory.metadata = step_.memory->metadata;
  if (resumable && can_record_progress_) memory.progress = progress();
  if (step_.driver != nullptr) memory.iterators = step_.driver->places(resumable);
  return pack_checkpoint(session_->variables().on_host(), memory);
}

NamedTensors MonitoredSession::copy_weights() {
  NamedTensors copies;
  for (const auto& [name, value] : session_->variables().on_host()) {
    if (step_.driver == nullptr || !step_.driver->only_appends_to(name)) {
      copies[name] = value.clone();
    }
  }
  return copies;
}

}  // namespace tenterhook
