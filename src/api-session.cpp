#include <vector>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/fetch-tree.h"
#include "bridge/graphs/handles.h"
#include "bridge/values/r-arrays.h"
#include "bridge/runs/r-input.h"
#include "bridge/values/r-values.h"
#include "bridge/runs/session-link.h"
#include "bridge/runs/session-options.h"

using namespace tenterhook;

SEXP cpp_session_new(SEXP graph, double seed, SEXP device_settings) {
  SessionLink link;
  constexpr int64_t kAssumedBatchRows = 32;
  SessionOptions options = as_session_options(
      device_settings, {count_multiply_adds(*as_graph(graph), kAssumedBatchRows)});
  options.seed = static_cast<uint64_t>(static_cast<int64_t>(seed));
  link.owned = std::make_shared<Session>(as_graph(graph), options);
  return make_handle(std::move(link));
}

// A link that leads nowhere until a run takes it.
SEXP cpp_link_new() { return make_handle(SessionLink()); }

// Keeps the run's session open once the run is over.
void cpp_link_keep_session(SEXP handle) {
  SessionLink& link = from_handle<SessionLink>(handle);
  link.owned = link.session().shared_from_this();
}

void cpp_session_close(SEXP link) { from_handle<SessionLink>(link).owned.reset(); }

bool cpp_session_is_open(SEXP link) {
  const SessionLink& session = from_handle<SessionLink>(link);
  return session.owned != nullptr || session.context != nullptr;
}

// Takes a batch for each of `reads` that the fetches need.
SEXP cpp_session_run(SEXP link, SEXP fetches, SEXP feed_dict, SEXP reads) {
  Session& session = from_handle<SessionLink>(link).session();
  FetchTree tree(*session.graph(), fetches);
  RHost host;
  const std::vector<Tensor> results = run_on_batches(session, as_batch_reads(reads), tree.values(),
                                                     as_feeds(*session.graph(), feed_dict), host);
  tree.receive([&results](size_t i) -> const Tensor& { return results[i]; });
  return r_protect([&tree] { return tree.unprotected_results(); });
}

void cpp_session_assign(SEXP link, SEXP variable, SEXP value) {
  Session& session = from_handle<SessionLink>(link).session();
  const Value target = as_tensor_ref(variable).resolve(*session.graph());
  session.assign(target, as_fed_tensor(target, value));
}

double cpp_run_global_step(SEXP link) {
  return static_cast<double>(from_handle<SessionLink>(link).run().global_step());
}

double cpp_run_epoch(SEXP link) {
  return static_cast<double>(from_handle<SessionLink>(link).run().epoch());
}

double cpp_run_epochs_completed(SEXP link) {
  return static_cast<double>(from_handle<SessionLink>(link).run().epochs_completed());
}

// The steps of the input that an earlier run had taken, if this one resumes it.
double cpp_run_resumed_position(SEXP link) {
  const RunContext& run = from_handle<SessionLink>(link).run();
  return static_cast<double>(run.position() - run.steps_run());
}

SEXP cpp_run_stop_reason(SEXP link) {
  return r_string(from_handle<SessionLink>(link).run().stop_reason());
}

bool cpp_run_stop_requested(SEXP link) {
  return !from_handle<SessionLink>(link).run().stop_reason().empty();
}

void cpp_run_request_stop(SEXP link, SEXP reason) {
  from_handle<SessionLink>(link).run().request_stop(as_string(reason));
}

void cpp_run_log_scalar(SEXP link, SEXP name, double value) {
  from_handle<SessionLink>(link).run().log_scalar(as_string(name), value);
}

SEXP cpp_run_step_fetches(SEXP link) {
  RunContext& run = from_handle<SessionLink>(link).run();
  return r_tensors(run.session().graph(), run.step_fetches());
}

// The `hook`, `event` and `step` of the user's callback that is running, or NULL.
SEXP cpp_run_callback(SEXP link) {
  const SessionLink::Callback& callback = from_handle<SessionLink>(link).callback;
  if (callback.hook == 0) return RObject();
  return RList()
      .add("hook", r_number(callback.hook))
      .add("event", r_string(callback.event))
      .add("step", r_number(static_cast<double>(callback.step)))
      .finish();
}

const EntryPoints kSessionEntries{ENTRY(cpp_session_new),         ENTRY(cpp_link_new),
                                  ENTRY(cpp_link_keep_session),   ENTRY(cpp_session_close),
                                  ENTRY(cpp_session_is_open),     ENTRY(cpp_session_run),
                                  ENTRY(cpp_session_assign),      ENTRY(cpp_run_global_step),
                                  ENTRY(cpp_run_epoch),           ENTRY(cpp_run_epochs_completed),
                                  ENTRY(cpp_run_stop_reason),     ENTRY(cpp_run_stop_requested),
                                  ENTRY(cpp_run_request_stop),    ENTRY(cpp_run_log_scalar),
                                  ENTRY(cpp_run_step_fetches),    ENTRY(cpp_run_callback),
                                  ENTRY(cpp_run_resumed_position)};
