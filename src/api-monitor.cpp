#include <memory>
#include <utility>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/fetch-tree.h"
#include "bridge/graphs/handles.h"
#include "bridge/runs/hook-factory.h"
#include "monitor/eager_monitor.h"
#include "monitor/graph_monitor.h"
#include "bridge/values/r-arrays.h"
#include "bridge/graphs/r-eager.h"
#include "bridge/runs/r-input.h"
#include "bridge/values/r-values.h"
#include "bridge/runs/weights.h"

using namespace tenterhook;

namespace {

struct MonitorHandle {
  static constexpr const char* kName = "monitor";
  std::shared_ptr<Monitor> monitor;
};

Monitor& as_monitor(SEXP x) { return *from_handle<MonitorHandle>(x).monitor; }

EagerMonitor& as_eager_monitor(SEXP x) { return dynamic_cast<EagerMonitor&>(as_monitor(x)); }

/// Runs `body` on the loop that a link holds open.
template <typename Body>
auto with_loop(SEXP handle, const Body& body) {
  SessionLink& link = from_handle<SessionLink>(handle);
  if (!link.open_run) fail(ErrorCode::kUnavailable, "This session is closed.");
  link.callback = {};
  return body(*link.open_run->loop);
}

/// `function` returns a named list of eager tensors, or NULL at the end of the input.
EagerMonitor::Body as_body(SEXP function) {
  return [function]() -> std::optional<std::map<std::string, Value>> {
    const RObject named = r_call(function);
    if (Rf_isNull(named)) return std::nullopt;
    const Strings names = names_of(named);
    const Values values = as_values(*eager_graph(), named);
    std::map<std::string, Value> by_name;
    for (size_t i = 0; i < values.size(); ++i) by_name[names[i]] = values[i];
    return by_name;
  };
}

}  // namespace

SEXP cpp_monitor_new(SEXP link, SEXP reads) {
  return make_handle(MonitorHandle{std::make_shared<GraphMonitor>(
      from_handle<SessionLink>(link).session().shared_from_this(), as_batch_reads(reads))});
}

SEXP cpp_monitor_new_eager(SEXP seed) {
  return make_handle(
      MonitorHandle{std::make_shared<EagerMonitor>(eager_graph(), as_integer(seed))});
}

// The `graph`, the `seed` and the `global_step`.
SEXP cpp_monitor_info(SEXP monitor) {
  const Session& session = as_monitor(monitor).session();
  return RList()
      .add("graph", make_handle(GraphHandle{session.graph()}))
      .add("seed", r_number(static_cast<double>(static_cast<int64_t>(session.seed()))))
      .add("global_step", r_number(static_cast<double>(as_monitor(monitor).global_step())))
      .finish();
}

void cpp_monitor_adopt(SEXP monitor, SEXP variables) {
  for (const Value& variable : as_values(*eager_graph(), variables)) {
    require(variable.is("Variable"), "`", variable.name(), "` is not a variable.");
    as_eager_monitor(monitor).graph().adopt(variable);
  }
}

SEXP cpp_monitor_unclaimed(SEXP monitor) {
  return r_strings(as_eager_monitor(monitor).graph().unclaimed());
}

// `loaded` is what R's load_checkpoint() gives.
void cpp_monitor_restore(SEXP monitor, SEXP loaded) {
  const WeightsHandle& weights = as_weights(field(loaded, "weights"));
  RHost host;
  as_monitor(monitor).restore(weights.store->on_host(), weights.memory,
                              as_string(field(loaded, "prefix")), host);
  if (const auto seed = as_optional_integer(field(loaded, "seed"))) {
    as_monitor(monitor).session().set_seed(*seed);
  }
}

bool cpp_monitor_is_finite(SEXP monitor) {
  return as_monitor(monitor).session().variables().is_finite();
}

bool cpp_monitor_is_exhausted(SEXP monitor) { return as_monitor(monitor).is_exhausted(); }

// The loss that `fetches` compute or, given NULL, the graph's. NULL if there is none.
SEXP cpp_find_loss(SEXP graph, SEXP fetches) {
  const GraphPtr& builder = as_graph(graph);
  return r_tensor(builder, find_loss(*builder, FetchTree(*builder, fetches).values()));
}

// Begins the hooks of `run`, and leaves the loop open in its link, which keeps `run` alive.
void cpp_loop_open(SEXP run) {
  SEXP objects = field(run, "objects");
  R_SetExternalPtrProtected(field(objects, "link"), run);
  auto open = std::make_unique<OpenRun>();
  open->monitor = from_handle<MonitorHandle>(field(run, "monitor")).monitor;
  if (SEXP body = field(run, "body"); !Rf_isNull(body)) {
    as_eager_monitor(field(run, "monitor")).set_body(as_body(body));
  }
  Monitor& monitor = *open->monitor;
  Graph& graph = *monitor.session().graph();
  monitor.memory().metadata = as_named_tensors(field(run, "metadata"));
  open->loop = monitor.open(FetchTree(graph, field(run, "fetches")).values(),
                            as_value(graph, field(run, "loss")),
                            make_hooks(field(run, "hooks"), objects), open->host);
  from_handle<SessionLink>(field(objects, "link")).open_run = std::move(open);
}

// Runs the whole loop, and gives the number of steps.
double cpp_loop_run(SEXP link) {
  return with_loop(link, [](MonitoredSession& loop) {
    loop.run();
    return static_cast<double>(loop.steps_run());
  });
}

void cpp_loop_start(SEXP link) {
  with_loop(link, [](MonitoredSession& loop) { loop.start(); });
}

// A list that holds the results, or NULL if there was no batch.
SEXP cpp_loop_step(SEXP link, SEXP fetches, SEXP feed_dict) {
  return with_loop(link, [&](MonitoredSession& loop) {
    Graph& graph = *loop.session().graph();
    FetchTree tree(graph, fetches);
    RObject results;
    loop.step_with(
        tree.values(), as_feeds(graph, feed_dict), [&](const RunValues& values, int64_t) {
          tree.receive([&values](size_t i) -> const Tensor& { return values[i]; });
          results = RList().add(r_protect([&tree] { return tree.unprotected_results(); })).finish();
        });
    return results;
  });
}

void cpp_loop_finish(SEXP link) {
  with_loop(link, [](MonitoredSession& loop) { loop.finish(); });
}

// Drops the loop, finished or not.
void cpp_loop_close(SEXP link) {
  from_handle<SessionLink>(link).open_run.reset();
  R_SetExternalPtrProtected(link, R_NilValue);
}

const EntryPoints kMonitorEntries{ENTRY(cpp_monitor_new),       ENTRY(cpp_monitor_new_eager),
                                  ENTRY(cpp_monitor_info),      ENTRY(cpp_monitor_adopt),
                                  ENTRY(cpp_monitor_unclaimed), ENTRY(cpp_monitor_restore),
                                  ENTRY(cpp_monitor_is_finite), ENTRY(cpp_monitor_is_exhausted),
                                  ENTRY(cpp_find_loss),         ENTRY(cpp_loop_open),
                                  ENTRY(cpp_loop_run),          ENTRY(cpp_loop_start),
                                  ENTRY(cpp_loop_step),         ENTRY(cpp_loop_finish),
                                  ENTRY(cpp_loop_close)};
