#include "runtime/eager.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/error.h"
#include "core/platform.h"
#include "core/random.h"
#include "runtime/control_flow.h"

namespace tenterhook {
namespace {

const Tensor& result_of(const Value& value) { return value.node->eager->results.at(value.index); }

/// Whether a node's inputs can go once it has run, because no gradient passes through it.
bool ends_history(const Node& node) {
  if (node.types.empty()) return node.op.name != "MergeSummary";
  // A dimension is worked out from the input of its Size.
  if (node.op.name == "Size") return false;
  const bool leaves_floats =
      !node.inputs.empty() && is_float(node.inputs[0].dtype()) && !is_float(node.types[0].dtype);
  return leaves_floats || node.op.name == "StopGradient";
}

/// Whether `value` is a read whose memory is still its variable's.
bool is_attached_read(const Value& value) {
  return value.node->attrs.flag("is_read") &&
         result_of(value).raw() == result_of(value.node->input(0)).raw();
}

Tensor copy_on(Device& device, const Tensor& from) {
  Tensor to = device.make_tensor(from.type());
  device.copy_within(from, to);
  return to;
}

/// Call before writing to a variable's memory. Gives any read that is still held a copy of its own,
/// so that a tensor's history outlasts the write.
void detach_read(EagerState& variable, Device& device) {
  if (const NodePtr read = variable.last_read.lock()) {
    read->eager->results[0] = copy_on(device, variable.results[0]);
  }
  variable.last_read.reset();
}

/// Copies each result of `node` that is a view of a variable, since a write would change it.
void copy_views_of_variables(const Node& node, const EagerContext& context) {
  const std::less<> precedes;
  for (const Value& input : node.inputs) {
    if (!is_attached_read(input)) continue;
    const Tensor& memory = result_of(input);
    for (Tensor& result : node.eager->results) {
      if (!precedes(result.raw(), memory.raw()) &&
          precedes(result.raw(), memory.raw() + memory.bytes())) {
        result = copy_on(*context.device(), result);
      }
    }
  }
}

}  // namespace

std::vector<Tensor> run_node(Device& device, const Node& node, std::vector<Tensor> inputs) {
  if (node.op.view_offset) {
    if (const auto offset = node.op.view_offset(node)) {
      return {inputs[0].view(node.types[0], *offset)};
    }
  }
  KernelArgs args{node, std::move(inputs), {}, {}};
  for (const TensorType& type : node.types) args.outputs.push_back(device.make_tensor(type));
  const Kernel kernel = device.bind(args);
  const FlushDenormals flush;
  kernel();
  device.wait();
  return args.outputs;
}

Values EagerGraph::trainable_variables_of(const Value& value) const {
  Values variables;
  for (const Node* node : dependencies({value})) {
    if (node->eager->role == VariableRole::kTrainable) variables.push_back(node->output());
  }
  return variables;
}

std::shared_ptr<EagerGraph> EagerGraph::for_layer() const {
  auto graph = std::make_shared<EagerGraph>(registry(), context_);
  graph->is_layer_ = true;
  return graph;
}

Values EagerGraph::emit(const std::shared_ptr<Node>& draft) {
  require(draft->op.name != "Placeholder",
          "A placeholder needs a graph.\nIn eager mode, pass the value itself.");
  const size_t targets = draft->op.writes_variables() ? target_count(*draft) : 0;
  Values inputs;
  inputs.reserve(draft->inputs.size());
  for (const Value& input : draft->inputs) {
    check_owns(input);
    if (inputs.size() < targets) {
      use(input, true);
      inputs.push_back(input);
    } else if (inputs.empty() && draft->op.name == "Gather" && input.is("Variable")) {
      // A gather's gradient needs only the table's shape, so this read is never detached.
      use(input, false);
      inputs.push_back(new_read(input));
    } else {
      inputs.push_back(current_value(input));
    }
  }
  for (size_t i = 0; i < targets; ++i) detach_read(*inputs[i].node->eager, *context_->device());
  // The node is made anew, because it must be younger than its reads.
  const auto node = std::make_shared<Node>(draft->op, std::move(inputs), std::move(draft->attrs));
  node->types = std::move(draft->types);
  node->name = node->op.name;
  node->eager = std::make_shared<EagerState>(EagerState{compute(*node)});
  copy_views_of_variables(*node, *context_);
  if (ends_history(*node)) node->inputs.clear();
  return node->outputs();
}

std::vector<Tensor> EagerGraph::compute(const Node& node) {
  if (node.op.kind == OpKind::kGroup) return {};
  const std::shared_ptr<Device> device = context_->device();
  if (node.op.name == "Constant") return {device->take_from_host(node.attrs.tensor("value"))};
  if (node.op.lower) {
    if (const Value lowered = node.op.lower(*this, node)) return {result_of(lowered)};
  }
  std::vector<Tensor> inputs;
  inputs.reserve(node.inputs.size());
  for (const Value& input : node.inputs) inputs.push_back(result_of(input));
  if (!node.op.runs_subgraphs) return run_node(*device, node, std::move(inputs));
  KernelArgs args{node, std::move(inputs), {}, {}};
  for (const TensorType& type : node.types) args.outputs.push_back(device->make_tensor(type));
  bind_control_flow(args, device, context_->host)();
  return args.outputs;
}

void EagerGraph::use(const Value& variable, bool writes) const {
  if (context_->observer != nullptr) context_->observer->on_use(variable, writes);
}

Value EagerGraph::new_read(const Value& variable) {
  const auto node = std::make_shared<Node>(registry().find("Identity"), Values{variable},
                                           Attrs{{"is_read", true}});
  node->types = {variable.type()};
  node->name = variable.name();
  node->eager = std::make_shared<EagerState>(EagerState{{result_of(variable)}});
  return node->output();
}

Value EagerGraph::current_value(const Value& value) {
  if (!value.is("Variable")) return value;
  use(value, false);
  if (const NodePtr last = value.node->eager->last_read.lock()) return last->output();
  Value made = new_read(value);
  value.node->eager->last_read = made.node;
  return made;
}

void EagerGraph::lend(const Value& variable, VariableStore& store, const std::string& name) const {
  store.move_into(name, result_of(variable),
                  [state = variable.node->eager, device = context_->device()] {
                    detach_read(*state, *device);
                  });
}

Tensor EagerGraph::read(const Value& value) {
  check_owns(value);
  require(!value.is_operation(), "`", value.name(), "` is an operation and has no value.");
  const Value now = current_value(value);
  if (is_attached_read(now)) return context_->device()->copy_to_host(result_of(now));
  Tensor staging;
  return context_->device()->download(result_of(now), staging);
}

Value EagerGraph::stateful_source(const char* op_name, const Tensor& memory,
                                  const std::string& name) {
  const auto node = std::make_shared<Node>(registry().find(op_name), Values(), Attrs());
  node->types = {memory.type()};
  node->name = name;
  node->eager =
      std::make_shared<EagerState>(EagerState{{context_->device()->copy_from_host(memory)}});
  return node->output();
}

Value EagerGraph::add_variable(const std::string& name, const Value& initial_value,
                               VariableRole role) {
  Value made = stateful_source("Variable", read(initial_value), scope() + name);
  made.node->eager->role = role;
  if (role == VariableRole::kLocal) return made;
  if (is_layer_) kept_[made.name()] = made;
  auto& all = context_->variables;
  if (all.size() == all.capacity()) {
    const auto is_gone = [](const auto& variable) { return variable.expired(); };
    all.erase(std::remove_if(all.begin(), all.end(), is_gone), all.end());
    all.reserve(2 * all.size());
  }
  all.push_back(made.node);
  if (context_->observer != nullptr) context_->observer->on_new_variable(made);
  return made;
}

Value EagerGraph::slot(const Value& owner, const std::string& suffix, const TensorType& type,
                       double initial_value) {
  Value& kept = owner.node->eager->slots[suffix];
  if (!kept) {
    kept = stateful_source("Variable", Tensor::filled(type, initial_value), owner.name() + suffix);
    kept.node->eager->role = VariableRole::kState;
    kept.node->eager->owner = owner.node;
  }
  return kept;
}

Value EagerGraph::global_step() {
  if (context_->global_step) return context_->global_step;
  return stateful_source("Variable", Tensor::scalar(DType::kInt64, 0), "global_step");
}

Graph::RandomSource EagerGraph::random_source(const std::string& name, bool has_own_seed) {
  EagerObserver::Stream stream{0, is_layer_ ? draws_++ : 0, 0};
  if (context_->observer != nullptr) {
    stream = context_->observer->next_stream(scope() + name);
  } else if (!has_own_seed) {
    stream.seed = context_->draw_seed();
  }
  const Tensor state({DType::kInt64, {2}});
  state.data<uint64_t>()[0] = stream.seed;
  state.data<int64_t>()[1] = stream.counter;
  return {stateful_source("RandomState", state, "RandomState"),
          has_own_seed ? 0 : random_key(text(scope(), name, "#", stream.ordinal))};
}

void EagerGraph::alias(const std::string& name, const Value& value) {
  if (context_->observer == nullptr) return;
  context_->observer->on_name(name, [value](Builder& /*b*/) { return value; });
}

void EagerGraph::alias_on_demand(const std::string& name, const LateValue& make) {
  if (context_->observer != nullptr) context_->observer->on_name(name, make);
}

std::optional<Value> EagerGraph::lookup(const std::string& name) const {
  const auto entry = kept_.find(name);
  return entry == kept_.end() ? std::nullopt : std::optional(entry->second);
}

void EagerGraph::check_owns(const Value& value) const {
  require(value.node->eager != nullptr, "`", value.node->name,
          "` belongs to a graph, so it can't be used with an eager tensor.\nCombine them inside "
          "with_graph().");
}

void EagerGraph::add_to_collection(const std::string& key, const Value& value) {
  if (context_->observer != nullptr) context_->observer->on_collect(key, value);
}

Values EagerGraph::collection(const std::string& key) const {
  const bool wants_all = key == collections::kGlobalVariables;
  require(wants_all || key == collections::kTrainableVariables, "The collection `", key,
          "` exists only in a graph.");
  Values alive;
  for (const auto& variable : context_->variables) {
    const NodePtr node = variable.lock();
    if (node && (wants_all || node->eager->role == VariableRole::kTrainable)) {
      alive.push_back(node->output());
    }
  }
  return alive;
}

void EagerGraph::add_penalty(const Value& variable, Penalty penalty) {
  variable.node->eager->penalty = std::move(penalty);
}

Values EagerGraph::penalties(const Values& variables) {
  Values all;
  for (const Value& variable : variables) {
    const Penalty& penalty = variable.node->eager->penalty;
    if (!penalty) continue;
    for (const Value& term : penalty(*this, variable)) all.push_back(term);
  }
  return all;
}

}  // namespace tenterhook
