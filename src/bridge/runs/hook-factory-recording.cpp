#include "bridge/graphs/handles.h"
#include "bridge/runs/hook-factory.h"
#include "bridge/runs/run.h"
#include "hooks/checkpoint_saver.h"
#include "hooks/csv_logger.h"
#include "hooks/epoch_loss.h"
#include "hooks/evaluation.h"
#include "hooks/metric_watchers.h"
#include "hooks/profiler.h"
#include "hooks/summary_saver.h"
#include "bridge/runs/directory-claims.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

CheckpointDirectory directory_of(const HookArgs& args) {
  return claimed_directory(as_string(args["directory"]));
}

std::shared_ptr<EventWriter> writer_of(const HookArgs& args) {
  return Rf_isNull(args["writer"]) ? nullptr : from_handle<WriterHandle>(args["writer"]).writer;
}

Goal goal_of(const HookArgs& args) {
  return {as_string(args["metric"]), as_string(args["mode"]) == "max",
          as_number(args["min_delta"])};
}

CheckpointListener as_listener(const HookArgs& args, SEXP listener) {
  const auto caller = [&](const char* event) -> std::function<bool(int64_t)> {
    SEXP callback = field(listener, event);
    if (Rf_isNull(callback)) return nullptr;
    return [=, &link = args.link(), session = field(args.objects, "session"),
            hook = args.position](int64_t step) {
      const RObject result = link.attribute({hook, event, step}, [&] {
        return r_call(callback, {session, r_number(static_cast<double>(step))});
      });
      return TYPEOF(result) == LGLSXP && XLENGTH(result) == 1 && LOGICAL_ELT(result, 0) == TRUE;
    };
  };
  CheckpointListener result;
  result.after_save = caller("after_save");
  if (const auto callback = caller("before_save")) result.before_save = callback;
  if (const auto callback = caller("end")) result.end = callback;
  if (SEXP begin = field(listener, "begin"); !Rf_isNull(begin)) {
    result.begin = [begin, &link = args.link(), hook = args.position] {
      link.attribute({hook, "begin", 0}, [begin] { return r_call(begin); });
    };
  }
  return result;
}

HookPtr checkpoint_saver(const HookArgs& args) {
  constexpr double kSecondsPerHour = 3600;
  CheckpointSaverHook::Options options{as_string(args["base_name"]),
                                       {static_cast<size_t>(as_integer(args["keep"])),
                                        as_number(args["spare_hours"]) * kSecondsPerHour}};
  for (SEXP listener : as_elements(args["listeners"]))
    options.listeners.push_back(as_listener(args, listener));
  options.start_is_saved = as_optional_integer(args["start_is_saved"]).value_or(0) != 0;
  options.model_may_grow = as_optional_integer(args["model_may_grow"]).value_or(0) != 0;
  return std::make_shared<CheckpointSaverHook>(directory_of(args),
                                               args.timer("save_steps", "save_secs"), options);
}

HookPtr summary_saver(const HookArgs& args) {
  std::optional<std::vector<TensorRef>> summaries;
  if (!Rf_isNull(args["summaries"])) {
    summaries.emplace();
    for (SEXP summary : as_elements(args["summaries"]))
      summaries->push_back(as_tensor_ref(summary));
  }
  return std::make_shared<SummarySaverHook>(writer_of(args), args.timer("save_steps", "save_secs"),
                                            summaries);
}

HookPtr step_counter(const HookArgs& args) {
  return std::make_shared<StepCounterHook>(
      writer_of(args), args.timer("every_n_steps", "every_n_secs"), as_flag(args["logs"]));
}

HookPtr profiler(const HookArgs& args) {
  return std::make_shared<ProfilerHook>(local_file_system(), as_string(args["directory"]),
                                        args.timer("save_steps", "save_secs"));
}

HookPtr csv_logger(const HookArgs& args) {
  return std::make_shared<CsvLoggerHook>(local_file_system(), as_string(args["path"]),
                                         args.timer("every_n_steps", "every_n_secs"));
}

HookPtr early_stopping(const HookArgs& args) {
  return std::make_shared<EarlyStoppingHook>(goal_of(args), as_integer(args["patience"]),
                                             as_flag(args["restore_best"]), args.history());
}

HookPtr best_checkpoint(const HookArgs& args) {
  return std::make_shared<BestCheckpointHook>(
      goal_of(args), directory_of(args), as_string(args["base_name"]), as_integer(args["keep"]));
}

HookPtr reduce_lr_on_plateau(const HookArgs& args) {
  const ReduceRateOnPlateauHook::Options options{
      as_number(args["factor"]), as_integer(args["patience"]), as_integer(args["cooldown"]),
      as_number(args["min_lr"])};
  return std::make_shared<ReduceRateOnPlateauHook>(goal_of(args), options);
}

HookPtr epoch_loss(const HookArgs& /*args*/) { return std::make_shared<EpochLossHook>(); }

/// `evaluate` is an R function that returns the metrics, or an open evaluation.
HookPtr evaluation(const HookArgs& args) {
  const EvaluationHook::Interval interval{as_optional_number(args["steps"]),
                                          as_number(args["first_secs"]), as_number(args["secs"])};
  return std::make_shared<EvaluationHook>(interval, [evaluate = args["evaluate"]] {
    return scalar_metrics(TYPEOF(evaluate) == EXTPTRSXP
                              ? from_handle<VerbHandle>(evaluate).open->evaluation->compute()
                              : as_named_tensors(r_call(evaluate)));
  });
}

}  // namespace

void register_recording_hooks(HookFactories& factories) {
  factories.insert({{"checkpoint_saver", checkpoint_saver},
                    {"summary_saver", summary_saver},
                    {"step_counter", step_counter},
                    {"profiler", profiler},
                    {"csv_logger", csv_logger},
                    {"early_stopping", early_stopping},
                    {"best_checkpoint", best_checkpoint},
                    {"reduce_lr_on_plateau", reduce_lr_on_plateau},
                    {"epoch_loss", epoch_loss},
                    {"evaluation", evaluation}});
}

}  // namespace tenterhook
