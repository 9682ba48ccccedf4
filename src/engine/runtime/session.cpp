#include "runtime/session.h"

#include <algorithm>
#include <utility>

#include "core/convert.h"
#include "core/error.h"

namespace tenterhook {
namespace {

constexpr int kSeedPosition = 0;
constexpr int kCounterPosition = 1;

bool is_same_input(const Feed& a, const Feed& b) {
  return a.target == b.target && a.value.type() == b.value.type();
}

bool is_same_memory(const Feed& a, const Feed& b) {
  return is_same_input(a, b) && a.value.raw() == b.value.raw();
}

void check_fits(const Value& target, const Tensor& value) {
  if (target.node->attrs.flag("takes_any_type")) return;
  require(value.dtype() == target.dtype() && value.shape().is_compatible_with(target.shape()), "`",
          target.name(), "` is ", target.type(), ", so it can't take a value that is ",
          value.type(), ".");
}

}  // namespace

Session::Session(std::shared_ptr<Graph> graph, SessionOptions options)
    : graph_(std::move(graph)),
      options_(std::move(options)),
      local_variables_(options_.device),
      random_state_(Tensor::filled({DType::kInt64, {2}}, 0)) {
  if (!options_.variables) options_.variables = std::make_shared<VariableStore>(options_.device);
  set_seed(options_.seed);
  device_random_state_ = options_.device->copy_from_host(random_state_);
  initialize_new_variables();
}

VariableStore& Session::store_of(const Node& variable) {
  return variable.attrs.flag("local") ? local_variables_ : *options_.variables;
}

// Before any is filled, so that an impossible model is refused at once.
void Session::check_room_for_new_variables() {
  double total = 0;
  double largest = 0;
  for (size_t i = initialized_variables_; i < graph_->variables().size(); ++i) {
    const Node& variable = *graph_->variables()[i].variable.node;
    if (store_of(variable).find(variable.name) != nullptr) continue;
    const auto bytes = static_cast<double>(variable.types[0].bytes());
    total += bytes;
    largest = std::max(largest, bytes);
  }
  // An initial value is computed beside the variable that receives it.
  options_.device->check_room(convert<int64_t>(total + largest));
}

void Session::initialize_new_variables() {
  if (initialized_variables_ == graph_->variables().size()) return;
  check_room_for_new_variables();
  for (; initialized_variables_ < graph_->variables().size(); ++initialized_variables_) {
    const VariableDef& definition = graph_->variables()[initialized_variables_];
    const Node& variable = *definition.variable.node;
    VariableStore& store = store_of(variable);
    if (const Tensor* stored = store.find(variable.name)) {
      if (stored->type() == variable.types[0]) continue;
      fail(ErrorCode::kCheckpointMismatch, "The variable `", variable.name, "` was trained as ",
           stored->type(), ", but the model now makes it ", variable.types[0], ".");
    }
    if (!options_.may_create_variables && definition.role != VariableRole::kLocal) {
      fail(ErrorCode::kCheckpointMismatch, "The trained model has no variable `", variable.name,
           "`.\nA model function must make the same variables in every mode.");
    }
    const std::shared_ptr<Plan> plan = compile({definition.initial_value}, 1, {}).plan;
    plan->run();
    store.insert(variable.name, plan->result(0));
  }
}

Session::CachedPlan Session::compile(const Values& fetches, size_t step_fetches,
                                     const Feeds& feeds) {
  CachedPlan entry{fetches, step_fetches, {}, attached_, nullptr};
  PlanRequest request{fetches, step_fetches, {}, [this](const Node& source) {
                        const bool is_random = source.op.name == "RandomState";
                        return is_random ? device_random_state_ : memory_of(source.output());
                      }};
  for (const Value& fetch : fetches) graph_->check_owns(fetch);
  for (const auto& [target, value] : feeds) {
    graph_->check_owns(target);
    require(!target.is("Variable"), "Can't feed the variable `", target.name(),
            "`.\nAssign to it instead.");
    check_fits(target, value);
    entry.feeds.push_back({target, options_.device->make_tensor(value.type())});
    require(request.inputs.emplace(target, entry.feeds.back().value).second, "`", target.name(),
            "` is fed twice.");
  }
  for (const auto& [target, value] : attached_) request.inputs.emplace(target, value);
  entry.plan = std::make_shared<Plan>(request, graph_->registry(), options_.device);
  return entry;
}

const std::shared_ptr<Plan>& Session::prepare(const Values& fetches, size_t step_fetches,
                                              const Feeds& feeds) {
  if (!options_.supply) return plan_for(fetches, step_fetches, feeds);
  return plan_for(fetches, step_fetches, options_.supply(fetches, feeds));
}

const std::shared_ptr<Plan>& Session::plan_for(const Values& fetches, size_t step_fetches,
                                               const Feeds& feeds) {
  const auto found = std::find_if(plans_.begin(), plans_.end(), [&](const CachedPlan& entry) {
    return entry.fetches == fetches && entry.step_fetches == step_fetches &&
           std::equal(feeds.begin(), feeds.end(), entry.feeds.begin(), entry.feeds.end(),
                      is_same_input) &&
           std::equal(attached_.begin(), attached_.end(), entry.attached.begin(),
                      entry.attached.end(), is_same_memory);
  });
  if (found != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, found);
  } else {
    initialize_new_variables();
    plans_.push_front(compile(fetches, step_fetches, feeds));
    if (plans_.size() > kMaxPlans) plans_.pop_back();
  }
  const CachedPlan& entry = plans_.front();
  for (size_t i = 0; i < feeds.size(); ++i) {
    options_.device->upload(feeds[i].value, entry.feeds[i].value);
  }
  return entry.plan;
}

void Session::execute(Plan& plan, Host* host, Trace* trace) {
  if (plan.is_random()) {
    if (counts_runs_) ++random_state_.data<int64_t>()[kCounterPosition];
    options_.device->upload(random_state_, device_random_state_);
  }
  if (trace != nullptr) {
    *trace = plan.run_traced(*host);
  } else if (host != nullptr) {
    plan.run_interruptibly(*host);
  } else {
    plan.run();
  }
  if (plan.has_updates()) options_.variables->mark_changed();
  if (options_.supply) ++input_version_;
}

std::vector<Tensor> Session::run(const Values& fetches, const Feeds& feeds) {
  Plan& plan = *prepare(fetches, fetches.size(), feeds);
  execute(plan);
  std::vector<Tensor> results;
  results.reserve(fetches.size());
  for (size_t i = 0; i < fetches.size(); ++i) {
    const Tensor& result = plan.result(i);
    results.push_back(result ? result.clone() : result);
  }
  return results;
}

void Session::attach(const Value& placeholder, const Tensor& tensor) {
  const auto entry = std::find_if(attached_.begin(), attached_.end(),
                                  [&](const Feed& feed) { return feed.target == placeholder; });
  const Feed feed{placeholder, tensor};
  if (entry != attached_.end() && is_same_memory(*entry, feed)) return;
  check_fits(placeholder, tensor);
  ++input_version_;
  if (entry == attached_.end()) return attached_.push_back(feed);
  *entry = feed;
}

const Tensor& Session::memory_of(const Value& variable) {
  graph_->check_owns(variable);
  require(variable.is("Variable"), "`", variable.name(), "` is not a variable.");
  const Tensor* memory = store_of(*variable.node).find(variable.node->name);
  if (memory == nullptr) {
    fail(ErrorCode::kNotFound, "The variable `", variable.name(), "` has no value.");
  }
  return *memory;
}

const Tensor& Session::read(const Value& variable) {
  initialize_new_variables();
  return options_.device->download(memory_of(variable), staging_);
}

void Session::assign(const Value& variable, const Tensor& value) {
  initialize_new_variables();
  const Tensor& memory = memory_of(variable);
  check_fits(variable, value);
  options_.device->upload(value, memory);
  options_.variables->mark_changed();
}

void Session::restore(const NamedTensors& variables) {
  for (const auto& [name, value] : variables) {
    const Tensor* memory = options_.variables->find(name);
    if (memory == nullptr) {
      options_.variables->insert(name, value);
      continue;
    }
    require(memory->type() == value.type(), "`", name, "` is ", memory->type(), ", not ",
            value.type(), ".");
    options_.device->upload(value, *memory);
  }
  options_.variables->mark_changed();
}

void Session::set_seed(uint64_t seed) {
  random_state_.data<uint64_t>()[kSeedPosition] = options_.seed = seed;
}

void Session::release_random_counter() {
  constexpr int kBitsForRuns = 24;
  if (std::exchange(counts_runs_, true)) return;
  uint64_t& counter = random_state_.data<uint64_t>()[kCounterPosition];
  counter = ~counter << kBitsForRuns;
}

void Session::set_random_counter(int64_t counter) {
  counts_runs_ = false;
  random_state_.data<int64_t>()[kCounterPosition] = counter;
}

}  // namespace tenterhook
