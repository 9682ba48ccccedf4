#include "runtime/session.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/convert.h"
#include "core/error.h"

namespace tenterhook {
namespace {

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

// Additions lose nothing in any order, but the loop has its own for the global step.
bool writes_clash(const Node& variable, const std::vector<const Node*>& writers) {
  const auto adds = [](const Node* writer) { return writer->op.name == "AssignAdd"; };
  return writers.size() > 1 &&
         (variable.name == "global_step" || !std::all_of(writers.begin(), writers.end(), adds));
}

}  // namespace

Session::Session(std::shared_ptr<Graph> graph, SessionOptions options)
    : graph_(std::move(graph)),
      options_(std::move(options)),
      random_state_(Tensor::filled({DType::kInt64, {2}}, 0)) {
  if (!options_.variables) options_.variables = std::make_shared<VariableStore>();
  shares_ = {options_.variables->share_with(options_.device),
             local_variables_->share_with(options_.device)};
  set_seed(options_.seed);
  device_random_state_ = options_.device->copy_from_host(random_state_);
  initialize_new_variables();
}

VariableStore& Session::store_of(const Node& variable) {
  const bool is_own = variable.attrs.flag("local") || own_copies_.count(variable.name) > 0;
  return is_own ? *local_variables_ : *options_.variables;
}

void Session::make_writable(const Node& variable) {
  if (options_.may_change_variables || &store_of(variable) != options_.variables.get()) return;
  Tensor staging;
  local_variables_->insert(variable.name,
                           checked_store_of(variable.output()).read(variable.name, staging));
  own_copies_.insert(variable.name);
  // The plans so far are bound to the store's memory.
  plans_.clear();
  ++input_version_;
}

void Session::refresh_own_copies() {
  for (const std::string& name : own_copies_) {
    Tensor staging;
    write(*local_variables_, name, options_.variables->read(name, staging));
  }
}

void Session::prepare_writes(const Values& fetches) {
  for (const Value& fetch : fetches) graph_->check_owns(fetch);
  std::map<std::string, std::vector<const Node*>> writers;
  std::vector<const Node*> written;
  for (const Node* node : dependencies(fetches, [](const Value& x) { return !x.is_operation(); })) {
    for (size_t i = 0; node->op.kind == OpKind::kUpdate && i < target_count(*node); ++i) {
      const Node* variable = node->input(i).node.get();
      std::vector<const Node*>& list = writers[variable->name];
      if (list.empty()) written.push_back(variable);
      // A revision starts from what the other writes have left, so it clashes with none.
      if (!node->op.runs_subgraphs) list.push_back(node);
    }
  }
  for (const Node* variable : written) {
    make_writable(*variable);
    const std::vector<const Node*>& list = writers.at(variable->name);
    if (writes_clash(*variable, list)) warn_of_clash(*variable, list);
  }
}

void Session::warn_of_clash(const Node& variable, const std::vector<const Node*>& writers) {
  if (options_.host == nullptr || std::exchange(has_warned_of_clash_, true)) return;
  Strings kinds;
  bool assigns = false;
  for (const Node* writer : writers) {
    const std::string& op = writer->op.name;
    assigns = assigns || op == "Assign";
    kinds.emplace_back(op == "Assign"      ? "an assignment"
                       : op == "AssignAdd" ? "an addition"
                                           : "an optimizer");
  }
  const char* advice =
      "Each write is computed from the values before the step, and their changes add up.\nIf each "
      "optimizer should have its own variables, give it a `var_list`.";
  if (assigns) {
    advice =
        "Each write is computed from the values before the step, so an assignment undoes the "
        "writes "
        "before it.\nRun the later write in a step of its own, such as in a hook's `after_run`.";
  }
  if (variable.name == "global_step") advice = "The loop advances the global step by itself.";
  options_.host->log(LogLevel::kWarning,
                     text("One step writes to `", variable.name, "` ", writers.size(),
                          " times: by ", join(kinds, ", then by "), ".\n", advice));
}

// Before any is filled, so that an impossible model is refused at once.
void Session::check_room_for_new_variables() {
  double total = 0;
  double largest = 0;
  for (size_t i = initialized_variables_; i < graph_->variables().size(); ++i) {
    const Node& variable = *graph_->variables()[i].variable.node;
    if (store_of(variable).type_of(variable.name) != nullptr) continue;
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
    if (const TensorType* stored = store.type_of(variable.name)) {
      if (*stored == variable.types[0]) continue;
      fail(ErrorCode::kCheckpointMismatch, "The variable `", variable.name, "` was trained as ",
           *stored, ", but the model now makes it ", variable.types[0], ".");
    }
    if (!options_.may_create_variables && definition.role != VariableRole::kLocal) {
      fail(ErrorCode::kCheckpointMismatch, "The trained model has no variable `", variable.name,
           "`.\nA model function must make the same variables in every mode.");
    }
    const std::shared_ptr<Plan> plan = compile({definition.initial_value}, 1, {}).plan;
    update_variables();
    options_.host == nullptr ? plan->run() : plan->run_interruptibly(*options_.host);
    options_.device->wait();
    store.insert(variable.name, plan->result(0));
  }
}

Session::CachedPlan Session::compile(const Values& fetches, size_t step_fetches, const Feeds& feeds,
                                     Strings* placements) {
  CachedPlan entry{fetches, step_fetches, {}, attached_, nullptr};
  PlanRequest request{fetches, step_fetches, {}, [this](const Node& source) {
                        if (source.op.name == "RandomState") return device_random_state_;
                        return checked_store_of(source.output()).memory_on(*device(), source.name);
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
  request.placements = placements;
  request.collective = options_.collective.get();
  request.host = options_.host;
  entry.plan = std::make_shared<Plan>(request, graph_->registry(), options_.device);
  return entry;
}

void Session::log_new(const Strings& placements) {
  Strings unheard;
  for (const std::string& line : placements) {
    if (logged_placements_.insert(line).second) unheard.push_back(line);
  }
  if (!unheard.empty()) options_.log_placements(unheard);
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
    prepare_writes(fetches);
    Strings placements;
    CachedPlan compiled =
        compile(fetches, step_fetches, feeds, options_.log_placements ? &placements : nullptr);
    log_new(placements);
    plans_.push_front(std::move(compiled));
    if (plans_.size() > kMaxPlans) plans_.pop_back();
  }
  const CachedPlan& entry = plans_.front();
  for (size_t i = 0; i < feeds.size(); ++i) {
    options_.device->upload(feeds[i].value, entry.feeds[i].value);
  }
  return entry.plan;
}

void Session::execute(Plan& plan, Host* host, Trace* trace) {
  start(plan, host, trace);
  options_.device->wait();
}

void Session::update_variables() {
  options_.variables->update(*options_.device);
  local_variables_->update(*options_.device);
}

void Session::start(Plan& plan, Host* host, Trace* trace) {
  update_variables();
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
  if (plan.has_updates()) {
    if (options_.may_change_variables) options_.variables->mark_changed(*options_.device);
    local_variables_->mark_changed(*options_.device);
  }
  if (options_.supply) ++input_version_;
}

std::vector<Tensor> Session::run(const Values& fetches, const Feeds& feeds) {
  // Polling would slow a small run, which is soon over anyway.
  constexpr int64_t kInterruptibleBytes = int64_t{16} << 20;
  // The plan is held, because a handler of the interrupt may use the session.
  const std::shared_ptr<Plan> held = prepare(fetches, fetches.size(), feeds);
  Plan& plan = *held;
  execute(plan, plan.arena_bytes() < kInterruptibleBytes ? nullptr : options_.host);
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
  // A stream does not go back to a dictionary, so these plans would only hold memory.
  if (entry->value.type().dictionary != tensor.type().dictionary) plans_.clear();
  *entry = feed;
}

VariableStore& Session::checked_store_of(const Value& variable) {
  graph_->check_owns(variable);
  require(variable.is("Variable"), "`", variable.name(), "` is not a variable.");
  VariableStore& store = store_of(*variable.node);
  if (store.type_of(variable.node->name) == nullptr) {
    fail(ErrorCode::kNotFound, "The variable `", variable.name(), "` has no value.");
  }
  return store;
}

const Tensor& Session::read(const Value& variable) {
  initialize_new_variables();
  return checked_store_of(variable).read(variable.node->name, staging_);
}

void Session::write(VariableStore& store, const std::string& name, const Tensor& value) {
  Device& device = *options_.device;
  store.update(device);
  device.upload(value, store.memory_on(device, name));
  store.mark_changed(device);
}

void Session::assign(const Value& variable, const Tensor& value) {
  initialize_new_variables();
  checked_store_of(variable);
  check_fits(variable, value);
  make_writable(*variable.node);
  write(store_of(*variable.node), variable.node->name, value);
}

void Session::restore(const NamedTensors& variables) {
  require(options_.may_change_variables, "Only training can restore a model's variables.");
  for (const auto& [name, value] : variables) {
    const TensorType* type = options_.variables->type_of(name);
    if (type == nullptr || !(*type == value.type() || graph_->lookup(name))) {
      options_.variables->insert(name, value);
      continue;
    }
    require(*type == value.type(), "`", name, "` is ", *type, ", not ", value.type(), ".");
    write(*options_.variables, name, value);
  }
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

}  // namespace tenterhook
