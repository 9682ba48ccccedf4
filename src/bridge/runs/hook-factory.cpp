#include "bridge/runs/hook-factory.h"

#include "bridge/graphs/handles.h"
#include "hooks/logging_tensor.h"
#include "hooks/nan_tensor.h"
#include "hooks/progress.h"
#include "hooks/stop_after.h"
#include "hooks/stop_at_step.h"
#include "bridge/values/r-arrays.h"
#include "bridge/runs/r-hook.h"
#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

/// Points the link at the run for as long as the run's hooks exist.
class LinkHook final : public Hook {
 public:
  explicit LinkHook(SessionLink& link) : link_(link) {}
  ~LinkHook() override { link_.context = nullptr; }
  LinkHook(const LinkHook&) = delete;
  LinkHook& operator=(const LinkHook&) = delete;

  void after_create_session(RunContext& context) override { link_.context = &context; }
  Due next_due(RunContext& /*context*/) override { return Due::never(); }

 private:
  SessionLink& link_;
};

LoggingTensorHook::Formatter as_formatter(const HookArgs& args, const Strings& labels) {
  SEXP formatter = args["formatter"];
  if (Rf_isNull(formatter)) return nullptr;
  SessionLink& link = args.link();
  return [formatter, labels, &link, position = args.position](const std::vector<Tensor>& values) {
    RList named;
    for (size_t i = 0; i < values.size(); ++i) named.add(labels[i], r_array(values[i]));
    link.callback = {position, "formatter", link.run().global_step()};
    const RObject lines = r_call(formatter, {named.finish()});
    require(TYPEOF(lines) == STRSXP, "`formatter` must return text, not a value of type ",
            Rf_type2char(TYPEOF(lines)), ".");
    link.callback = {};
    return join(as_strings(lines), "\n");
  };
}

HookPtr logging_tensor(const HookArgs& args) {
  const Strings labels = names_of(args["tensors"]);
  std::vector<LoggingTensorHook::Entry> entries;
  for (SEXP tensor : as_elements(args["tensors"])) {
    entries.push_back({labels[entries.size()], as_tensor_ref(tensor)});
  }
  const StepTimer timer = args.timer("every_n_iter", "every_n_secs");
  return std::make_shared<LoggingTensorHook>(entries, timer, as_flag(args["at_end"]),
                                             as_formatter(args, labels));
}

HookPtr stop_at_step(const HookArgs& args) {
  using Counting = StopAtStepHook::Counting;
  if (const auto steps = as_optional_integer(args["num_steps"])) {
    return std::make_shared<StopAtStepHook>(*steps, Counting::kFromNow);
  }
  return std::make_shared<StopAtStepHook>(as_integer(args["last_step"]), Counting::kGlobalStep);
}

HookPtr stop_after(const HookArgs& args) {
  return std::make_shared<StopAfterHook>(as_number(args["seconds"]));
}

HookPtr nan_tensor(const HookArgs& args) {
  const OnNan action = as_flag(args["fail"]) ? OnNan::kFail : OnNan::kStop;
  return std::make_shared<NanTensorHook>(as_tensor_ref(args["tensor"]), action);
}

HookPtr history_saver(const HookArgs& args) {
  return std::make_shared<HistorySaverHook>(as_integer(args["every_n_step"]), args.history());
}

HookPtr progress_bar(const HookArgs& args) {
  SEXP draw = field(args.objects, "draw_progress");
  return std::make_shared<ProgressHook>([draw](int64_t steps, std::optional<double> loss) {
    r_call(draw, {r_number(static_cast<double>(steps)), r_number(loss.value_or(NA_REAL))});
  });
}

HookPtr closures(const HookArgs& args) {
  return std::make_shared<RHook>(args.spec, args.objects, args.position);
}

}  // namespace

SEXP HookArgs::operator[](const char* name) const { return field(spec, name); }

SessionLink& HookArgs::link() const { return from_handle<SessionLink>(field(objects, "link")); }

std::shared_ptr<History> HookArgs::history() const {
  return from_handle<HistoryHandle>(field(objects, "history")).history;
}

StepTimer HookArgs::timer(const char* steps, const char* seconds) const {
  return {as_optional_integer((*this)[steps]), as_optional_number((*this)[seconds])};
}

Hooks make_hooks(SEXP specs, SEXP objects) {
  static const HookFactories factories = [] {
    HookFactories all = {{"session_run", closures},          {"native", foreign_hook},
                         {"logging_tensor", logging_tensor}, {"stop_at_step", stop_at_step},
                         {"stop_after", stop_after},         {"nan_tensor", nan_tensor},
                         {"history_saver", history_saver},   {"progress_bar", progress_bar}};
    register_recording_hooks(all);
    return all;
  }();
  Hooks hooks{std::make_shared<LinkHook>(from_handle<SessionLink>(field(objects, "link")))};
  for (SEXP spec : as_elements(specs)) {
    const std::string kind = as_string(field(spec, "kind"));
    require(factories.count(kind) > 0, "There is no hook of kind `", kind, "`.");
    hooks.push_back(factories.at(kind)({spec, objects, static_cast<int>(hooks.size())}));
  }
  return hooks;
}

}  // namespace tenterhook
