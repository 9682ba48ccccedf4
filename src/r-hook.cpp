#include "r-hook.h"

#include "handles.h"
#include "r-values.h"

namespace tenterhook {

RHook::RHook(SEXP spec, SEXP objects, int position)
    : spec_(spec),
      objects_(objects),
      before_run_(field(spec, "before_run")),
      after_run_(field(spec, "after_run")),
      context_(field(objects, "context")),
      values_names_(r_strings({"results", "run_metadata"})),
      link_(from_handle<SessionLink>(field(objects, "link"))),
      position_(position) {
  const auto steps = as_optional_integer(field(spec, "every_n_steps"));
  const auto seconds = as_optional_number(field(spec, "every_n_secs"));
  if (steps || seconds) timer_.emplace(steps, seconds);
  MARK_NOT_MUTABLE(values_names_);
}

void RHook::begin(RunSetup& setup) {
  enter("begin", 0);
  if (SEXP callback = field(spec_, "begin"); !Rf_isNull(callback)) r_call(callback);
  // After the callback, which may have added the tensors that these name.
  fetches_ = FetchTree(setup.graph, field(spec_, "fetches"));
  leave();
}

void RHook::after_create_session(RunContext& context) {
  first_step_ = context.mode() == Mode::kTrain ? context.global_step() : 0;
  enter("after_create_session", first_step_);
  if (SEXP callback = field(spec_, "after_create_session"); !Rf_isNull(callback)) {
    r_call(callback, {field(objects_, "session"), field(objects_, "coord")});
  }
  leave();
}

Due RHook::next_due(RunContext& /*context*/) {
  if (Rf_isNull(before_run_) && Rf_isNull(after_run_) && fetches_.values().empty()) {
    return Due::never();
  }
  return timer_ ? timer_->next_due() : Due::always();
}

void RHook::before_run(RunContext& context, RunRequest& request) {
  step_ = first_step_ + context.steps_run() + 1;
  if (timer_) timer_->fire(context);
  if (!Rf_isNull(before_run_)) {
    enter("before_run", step_);
    add_asked(*context.session().graph(), r_call(before_run_, {context_}), request);
    leave();
  }
  request.fetches = fetches_.values();
}

void RHook::add_asked(const Graph& graph, SEXP args, RunRequest& request) {
  require(Rf_isNull(args) || Rf_inherits(args, "tenterhook_run_args"),
          "`before_run` must return NULL or session_run_args(), not a value of type ",
          Rf_type2char(TYPEOF(args)), ".\nEnd the function with `NULL` if it asks for nothing.");
  request.feeds = as_feeds(graph, field(args, "feed_dict"));
  SEXP asked = field(args, "fetches");
  if (SEXP fixed = field(spec_, "fetches"); !Rf_isNull(fixed)) {
    require(Rf_isNull(asked), "A hook with fixed `fetches` can't ask for more in `before_run`.");
    return;
  }
  // Most hooks ask for the same things on every step; comparing is cheaper than looking them up.
  constexpr int kDefaultComparison = 16;
  if (R_compute_identical(asked, last_asked_, kDefaultComparison) == TRUE) return;
  fetches_ = FetchTree(graph, asked);
  last_asked_ = asked;
}

SEXP RHook::unprotected_values() const {
  SEXP values = PROTECT(Rf_allocVector(VECSXP, 2));
  SET_VECTOR_ELT(values, 0, fetches_.unprotected_results(results_.data()));
  Rf_setAttrib(values, R_NamesSymbol, values_names_);
  UNPROTECT(1);
  return values;
}

void RHook::after_run(RunContext& /*context*/, const RunValues& values) {
  if (Rf_isNull(after_run_)) return;
  results_.clear();
  for (size_t i = 0; i < values.size(); ++i) results_.push_back(&values[i]);
  enter("after_run", step_);
  r_call_with(after_run_, context_, [this] { return unprotected_values(); });
  leave();
}

void RHook::end(RunContext& context) {
  enter("end", first_step_ + context.steps_run());
  if (SEXP callback = field(spec_, "end"); !Rf_isNull(callback)) {
    r_call(callback, {field(objects_, "session")});
  }
  leave();
}

}  // namespace tenterhook
