#include "bridge/runs/r-hook.h"

#include "bridge/graphs/handles.h"
#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

RObject r_trace(const Trace& trace) {
  Strings nodes;
  Strings ops;
  std::vector<double> starts;
  std::vector<double> seconds;
  for (const KernelTiming& kernel : trace) {
    nodes.push_back(kernel.node);
    ops.push_back(kernel.op);
    starts.push_back(kernel.start);
    seconds.push_back(kernel.seconds);
  }
  const RObject columns = RList()
                              .add("node", r_strings(nodes))
                              .add("op", r_strings(ops))
                              .add("start", r_numbers(starts))
                              .add("seconds", r_numbers(seconds))
                              .finish();
  return r_call(package_function("as_trace_frame"), {columns});
}

}  // namespace

RHook::RHook(SEXP spec, SEXP objects, int position)
    : spec_(spec),
      objects_(objects),
      context_(field(objects, "context")),
      before_run_(field(spec, "before_run"), context_),
      after_run_(field(spec, "after_run"), context_,
                 [this](SEXP spare) { return unprotected_values(spare); }),
      values_names_(r_strings({"results", "run_metadata"})),
      link_(from_handle<SessionLink>(field(objects, "link"))),
      position_(position) {
  const auto steps = as_optional_integer(field(spec, "every_n_steps"));
  const auto seconds = as_optional_number(field(spec, "every_n_secs"));
  if (steps || seconds) timer_.emplace(steps, seconds);
  MARK_NOT_MUTABLE(values_names_);
}

RObject RHook::call(const char* event, int64_t step, std::initializer_list<SEXP> arguments) {
  SEXP callback = field(spec_, event);
  if (Rf_isNull(callback)) return {};
  return link_.attribute({position_, event, step}, [&] { return r_call(callback, arguments); });
}

void RHook::begin(RunSetup& /*setup*/) { call("begin", 0); }

void RHook::after_create_session(RunContext& context) {
  first_step_ = context.mode() == Mode::kTrain ? context.global_step() : 0;
  if (timer_) timer_->resume(context.position());
  // Only now, because any hook's `begin` may have added the tensors that these name.
  enter("fetches", first_step_);
  fetches_ = FetchTree(*context.session().graph(), field(spec_, "fetches"));
  leave();
  call("after_create_session", first_step_, {field(objects_, "session"), field(objects_, "coord")});
}

Due RHook::next_due(RunContext& context) {
  if (!before_run_ && !after_run_ && fetches_.values().empty()) return Due::never();
  return timer_ ? timer_->next_due(context) : Due::always();
}

void RHook::before_run(RunContext& context, RunRequest& request) {
  step_ = first_step_ + context.steps_run() + 1;
  if (timer_) timer_->fire(context);
  if (before_run_) {
    enter("before_run", step_);
    add_asked(*context.session().graph(), RObject(before_run_.unprotected_result()), request);
    leave();
  }
  request.fetches = fetches_.values();
}

void RHook::add_asked(Graph& graph, SEXP args, RunRequest& request) {
  require(Rf_isNull(args) || Rf_inherits(args, "tenterhook_run_args"),
          "`before_run` must return NULL or session_run_args(), not a value of type ",
          Rf_type2char(TYPEOF(args)), ".\nEnd the function with `NULL` if it asks for nothing.");
  request.feeds = as_feeds(graph, field(args, "feed_dict"));
  request.trace = !Rf_isNull(field(args, "trace"));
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

SEXP RHook::unprotected_values(SEXP spare) const {
  const bool is_new = Rf_isNull(spare) || MAYBE_SHARED(spare);
  SEXP values = PROTECT(is_new ? Rf_allocVector(VECSXP, 2) : spare);
  if (is_new) Rf_setAttrib(values, R_NamesSymbol, values_names_);
  SET_VECTOR_ELT(values, 0, fetches_.unprotected_results(VECTOR_ELT(values, 0)));
  SET_VECTOR_ELT(values, 1, trace_);
  UNPROTECT(1);
  return values;
}

void RHook::after_run(RunContext& /*context*/, const RunValues& values) {
  if (!after_run_) return;
  enter("after_run", step_);
  fetches_.receive([&values](size_t i) -> const Tensor& { return values[i]; });
  trace_ = values.trace() == nullptr ? RObject() : r_trace(*values.trace());
  after_run_.unprotected_result();
  leave();
}

Due RHook::next_check(RunContext& /*context*/) {
  return Rf_isNull(field(spec_, "after_step")) ? Due::never() : Due::always();
}

void RHook::on_scalar(RunContext& context, const std::string& name, double value) {
  if (Rf_isNull(field(spec_, "on_scalar"))) return;
  const int64_t step = context.global_step();
  call("on_scalar", step, {r_string(name), r_number(value), r_number(static_cast<double>(step))});
}

void RHook::after_evaluate(RunContext& context, const Metrics& metrics) {
  RList named;
  for (const auto& [name, value] : metrics) named.add(name, r_number(value));
  call("after_evaluate", context.global_step(), {context_, named.finish()});
}

void RHook::end(RunContext& context) {
  call("end", first_step_ + context.steps_run(), {field(objects_, "session")});
}

const char* RHook::stateful_kind() const {
  return Rf_isNull(field(spec_, "get_state")) ? nullptr : "session_run";
}

NamedTensors RHook::save_state() {
  return as_named_tensors(
      call("get_state", link_.context == nullptr ? 0 : link_.context->global_step()));
}

void RHook::restore_state(const NamedTensors& state) {
  call("set_state", 0, {r_named_tensors(state)});
}

}  // namespace tenterhook
