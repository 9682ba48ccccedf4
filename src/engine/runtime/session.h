#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "runtime/plan.h"
#include "runtime/variable_store.h"

namespace tenterhook {

/// A host tensor that stands in for a value during one run.
struct Feed {
  Value target;
  Tensor value;
};
using Feeds = std::vector<Feed>;

struct SessionOptions {
  std::shared_ptr<Device> device;
  /// Where the variables that are not local live. Null gives the session a store of its own.
  std::shared_ptr<VariableStore> variables;
  uint64_t seed = 0;
  /// If false, a variable that the store lacks is an error instead of being initialised.
  bool may_create_variables = true;
  /// If set, gives each run's feeds, from its fetches and the feeds that it was given.
  std::function<Feeds(const Values& fetches, const Feeds& feeds)> supply = nullptr;
  /// If set, is told where the kernels of each new plan run, apart from those that it knows of.
  std::function<void(const Strings& placements)> log_placements = nullptr;
  /// Needed only if the graph is replicated.
  std::shared_ptr<Collective> collective = nullptr;
  /// If false, the store is only read. The session takes its own copy of a variable that it writes.
  bool may_change_variables = true;
  /// If set, hears of writes that clash, and can interrupt initializers and large runs.
  Host* host = nullptr;
};

/// Runs parts of a graph on a device. Compiles a plan for each set of fetches and input shapes, and
/// keeps the most recently used. Not thread-safe.
class Session : public std::enable_shared_from_this<Session> {
 public:
  static constexpr size_t kMaxPlans = 32;

  /// Initialises the graph's variables. Those added later are initialised before the next run.
  Session(std::shared_ptr<Graph> graph, SessionOptions options);

  const std::shared_ptr<Graph>& graph() const { return graph_; }

  const std::shared_ptr<Device>& device() const { return options_.device; }

  /// The variables that are not local.
  const VariableStore& variables() const { return *options_.variables; }
  const VariableStore& local_variables() const { return *local_variables_; }

  /// Computes `fetches` and returns copies on the host. An operation gives an empty tensor.
  std::vector<Tensor> run(const Values& fetches, const Feeds& feeds = {});

  /// The plan for `fetches`, with `feeds` copied in and ready to run. Does not allocate if the plan
  /// is cached. See PlanRequest for `step_fetches`.
  const std::shared_ptr<Plan>& prepare(const Values& fetches, size_t step_fetches,
                                       const Feeds& feeds);
  /// Runs a prepared plan. With a `host` it is interruptible or, if there is a `trace`, timed.
  void execute(Plan& plan, Host* host = nullptr, Trace* trace = nullptr);
  /// Like execute(), but leaves it to the caller to wait for an accelerator.
  void start(Plan& plan, Host* host = nullptr, Trace* trace = nullptr);

  /// From now on every plan reads `placeholder`, unless it is fed, in place from `tensor`, which
  /// is on the device.
  void attach(const Value& placeholder, const Tensor& tensor);

  /// Changes when a plan that was prepared earlier can no longer be run again as it is.
  uint64_t input_version() const { return input_version_; }

  /// A variable's value on the host, valid until the next run or read.
  const Tensor& read(const Value& variable);
  void assign(const Value& variable, const Tensor& value);

  /// Sets the variables that are not local. Those that the graph has must keep their types.
  void restore(const NamedTensors& variables);

  /// Gives the session's own copies the store's values again. See `may_change_variables`.
  void refresh_own_copies();

  uint64_t seed() const { return options_.seed; }
  void set_seed(uint64_t seed);
  /// Fixes the counter of random ops, which otherwise advances with each run.
  void set_random_counter(int64_t counter) {
    counts_runs_ = false;
    random_state_.data<int64_t>()[kCounterPosition] = counter;
  }
  /// Lets the counter advance again, over values that no fixed counter takes.
  void release_random_counter();

  size_t cached_plans() const { return plans_.size(); }

 private:
  static constexpr int kSeedPosition = 0;
  static constexpr int kCounterPosition = 1;

  struct CachedPlan {
    Values fetches;
    size_t step_fetches;
    Feeds feeds;  ///< With the plan's own memory for each.
    Feeds attached;
    std::shared_ptr<Plan> plan;
  };

  void check_room_for_new_variables();
  void initialize_new_variables();
  const std::shared_ptr<Plan>& plan_for(const Values& fetches, size_t step_fetches,
                                        const Feeds& feeds);
  CachedPlan compile(const Values& fetches, size_t step_fetches, const Feeds& feeds,
                     Strings* placements = nullptr);
  void update_variables();
  void prepare_writes(const Values& fetches);
  void make_writable(const Node& variable);
  void warn_of_clash(const Node& variable, const std::vector<const Node*>& writers);
  VariableStore& store_of(const Node& variable);
  VariableStore& checked_store_of(const Value& variable);
  void write(VariableStore& store, const std::string& name, const Tensor& value);
  void log_new(const Strings& placements);

  /// Destroyed last, so that a store that only this session holds is not read back.
  std::vector<std::shared_ptr<void>> shares_;
  std::shared_ptr<Graph> graph_;
  SessionOptions options_;
  std::shared_ptr<VariableStore> local_variables_ = std::make_shared<VariableStore>();
  /// The store's variables that have a copy among the local ones, which is used in their place.
  std::set<std::string> own_copies_;
  bool has_warned_of_clash_ = false;
  std::set<std::string> logged_placements_;
  size_t initialized_variables_ = 0;
  Feeds attached_;
  uint64_t input_version_ = 0;
  std::list<CachedPlan> plans_;
  Tensor random_state_;
  Tensor device_random_state_;
  bool counts_runs_ = true;
  Tensor staging_;
};

}  // namespace tenterhook
