#include <utility>
#include <vector>

#include "../inst/include/tenterhook/hook_abi.h"
#include "bridge/runs/hook-factory.h"
#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

/// Adapts a hook that was compiled against inst/include. What it asks for is noted, and done only
/// once it has returned, so that no exception or R jump passes through its code.
class ForeignHook final : public Hook {
 public:
  ForeignHook(abi::Hook& hook, const HookArgs& args)
      : hook_(hook),
        link_(args.link()),
        position_(args.position),
        names_(as_strings(args["fetches"])),
        timer_(args.timer("every_n_steps", "every_n_secs")) {}

  void after_create_session(RunContext& context) override {
    for (const std::string& name : names_) {
      fetches_.push_back(context.session().graph()->find(name));
      require(fetches_.back().dtype() != DType::kString, "A C++ hook can't fetch the strings of `",
              name, "`.");
    }
    numbers_.resize(fetches_.size());
    timer_.resume(context.position());
    call(context, abi::kBegin, "begin");
  }

  Due next_due(RunContext& context) override { return timer_.next_due(context); }

  void before_run(RunContext& context, RunRequest& request) override {
    timer_.fire(context);
    request.fetches = fetches_;
  }

  void after_run(RunContext& context, const RunValues& values) override {
    for (size_t i = 0; i < values.size(); ++i) {
      const Tensor& value = values[i];
      numbers_[i].resize(value.elements());
      for (int64_t j = 0; j < value.elements(); ++j) numbers_[i][j] = value.at(j);
      values_.push_back(
          {numbers_[i].data(), value.elements(), value.shape().begin(), value.shape().rank()});
    }
    call(context, abi::kAfterRun, "after_run");
  }

  void end(RunContext& context) override { call(context, abi::kEnd, "end"); }

 private:
  static void note_stop(void* self, const char* reason) {
    static_cast<ForeignHook*>(self)->stops_.emplace_back(reason);
  }
  static void note_scalar(void* self, const char* name, double value) {
    static_cast<ForeignHook*>(self)->scalars_.emplace_back(name, value);
  }

  void call(RunContext& context, abi::Event event, const char* event_name) {
    const abi::Call arguments{event,
                              context.global_step(),
                              context.epoch(),
                              values_.data(),
                              static_cast<int64_t>(values_.size()),
                              this,
                              note_stop,
                              note_scalar};
    if (const char* failure = hook_.call(&hook_, &arguments)) {
      link_.callback = {position_, event_name, arguments.global_step};
      fail(ErrorCode::kInvalidArgument, failure);
    }
    values_.clear();
    for (const auto& [name, value] : std::exchange(scalars_, {})) context.log_scalar(name, value);
    for (const std::string& reason : std::exchange(stops_, {})) context.request_stop(reason);
  }

  abi::Hook& hook_;
  SessionLink& link_;
  int position_;
  Strings names_;
  StepTimer timer_;
  Values fetches_;
  std::vector<std::vector<double>> numbers_;
  std::vector<abi::Value> values_;
  std::vector<std::pair<std::string, double>> scalars_;
  Strings stops_;
};

}  // namespace

HookPtr foreign_hook(const HookArgs& args) {
  SEXP pointer = args["pointer"];
  require(TYPEOF(pointer) == EXTPTRSXP && R_ExternalPtrTag(pointer) == Rf_install(abi::kTag),
          "This is not a C++ hook.");
  auto* hook = static_cast<abi::Hook*>(R_ExternalPtrAddr(pointer));
  if (hook == nullptr)
    fail(ErrorCode::kUnavailable, "This C++ hook was saved and restored.\nMake it again.");
  if (hook->version > abi::kVersion)
    fail(ErrorCode::kUnavailable, "This C++ hook was compiled against a newer tenterhook.");
  return std::make_shared<ForeignHook>(*hook, args);
}

}  // namespace tenterhook
