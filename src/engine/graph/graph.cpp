#include "graph/graph.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/random.h"

namespace tenterhook {

Values Graph::emit(const std::shared_ptr<Node>& node) {
  check_open();
  for (const Value& input : node->inputs) check_owns(input);
  node->name = reserve_name(node->name.empty() ? node->op.name : node->name);
  names_.emplace(node->name, node->output());
  if (!new_origin_) new_origin_ = std::make_shared<std::string>();
  node->origin = new_origin_;
  nodes_.insert(node);
  return node->outputs();
}

Value Graph::placeholder(const TensorType& type, const std::string& name) {
  return source("Placeholder", type, name);
}

Value Graph::variable(const std::string& name, const Value& initial_value, VariableRole role) {
  check_owns(initial_value);
  const TensorType& type = initial_value.type();
  require(type.shape.is_known(), "The variable `", name, "` needs known dimensions, not ",
          type.shape, ".");
  require(type.dtype != DType::kString, "The variable `", name, "` can't hold strings.");
  require(role != VariableRole::kTrainable || is_float(type.dtype), "The variable `", name, "` is ",
          type.dtype, ", but only floating-point variables can be trained.");
  return add_variable(name, initial_value, role);
}

Value Graph::add_variable(const std::string& name, const Value& initial_value, VariableRole role) {
  Value made =
      source("Variable", initial_value.type(), name, {{"local", role == VariableRole::kLocal}});
  variables_.push_back({made, initial_value, role});
  add_to_collection(
      role == VariableRole::kLocal ? collections::kLocalVariables : collections::kGlobalVariables,
      made);
  if (role == VariableRole::kTrainable) add_to_collection(collections::kTrainableVariables, made);
  return made;
}

Value Graph::slot(const Value& owner, const std::string& suffix, const TensorType& type,
                  double initial_value) {
  return variable(owner ? owner.name() + suffix : suffix, fill(type, initial_value),
                  VariableRole::kState);
}

Value Graph::global_step() {
  if (!global_step_) {
    const NameScope root(*this, "");
    global_step_ = variable("global_step", scalar(DType::kInt64, 0), VariableRole::kState);
    add_to_collection(collections::kGlobalStep, global_step_);
  }
  return global_step_;
}

Graph::RandomSource Graph::random_source(const std::string& name, bool has_own_seed) {
  const uint64_t key = has_own_seed ? 0 : random_key(reserve_name(name));
  if (!random_state_) random_state_ = source("RandomState", {DType::kInt64, {2}}, "");
  return {random_state_, key};
}

std::string Graph::reserve_name(const std::string& name) {
  const std::string wanted = scope_ + name;
  std::string free = wanted;
  while (!next_suffix_.emplace(free, 1).second) free = text(wanted, "_", next_suffix_[wanted]++);
  return free;
}

void Graph::alias(const std::string& name, const Value& value) {
  check_owns(value);
  names_[name] = value;
}

void Graph::add_layer(const std::string& name, const Value& output) {
  if (lookup(name)) return;
  alias(name, output);
  if (!is_eager()) layers_.emplace_back(name, output);
}

std::optional<Value> Graph::lookup(const std::string& name) const {
  if (const auto entry = names_.find(name); entry != names_.end()) return entry->second;
  const size_t size = name.size();
  if (size < 3 || name[size - 2] != ':') return std::nullopt;
  const auto entry = names_.find(name.substr(0, size - 2));
  if (entry == names_.end()) return std::nullopt;
  const int index = name.back() - '0';
  if (index == 0) return entry->second;
  const Node& node = *entry->second.node;
  if (index < 0 || index >= static_cast<int>(node.types.size())) return std::nullopt;
  return node.output(index);
}

Value Graph::find(const std::string& name) {
  if (std::optional<Value> found = lookup(name)) return *std::move(found);
  Strings known;
  known.reserve(names_.size());
  for (const auto& entry : names_) known.push_back(entry.first);
  fail_to_find(text("The graph has no tensor called `", name, "`."), name, std::move(known));
}

void fail_to_find(const std::string& problem, const std::string& name, Strings known) {
  const std::string nearest = join(nearest_names(name, std::move(known), 3), "`, `");
  fail(ErrorCode::kNotFound, problem,
       nearest.empty() ? "" : text("\nThe nearest names are `", nearest, "`."));
}

Value Graph::resolve(const Value& value) {
  check_owns(value);
  return value;
}

void Graph::check_owns(const Value& value) const {
  require(!value.node->eager, "`", value.node->name,
          "` was made in eager mode, so it is not part of this graph.\nMake it inside with_graph() "
          "or the model function.");
  require(nodes_.count(value.node) > 0, "`", value.node->name,
          "` belongs to another graph.\nEach call of train(), evaluate() or predict() builds a new "
          "graph. Refer to its tensors by name.");
}

void Graph::add_to_collection(const std::string& key, const Value& value) {
  check_open();
  check_owns(value);
  collections_[key].push_back(value);
}

Values Graph::collection(const std::string& key) const {
  const auto entry = collections_.find(key);
  return entry == collections_.end() ? Values() : entry->second;
}

Values Graph::trainable_variables_of(const Value& value) const {
  const Values all = collection(collections::kTrainableVariables);
  Values found;
  for (const Node* node : dependencies({value})) {
    if (std::find(all.begin(), all.end(), node->output()) != all.end())
      found.push_back(node->output());
  }
  return found;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): an override keeps it.
void Graph::add_penalty(const Value& variable, Penalty penalty) {
  for (const Value& term : penalty(*this, variable))
    add_to_collection(collections::kRegularizationLosses, term);
}

Values Graph::penalties(const Values& /*variables*/) {
  return collection(collections::kRegularizationLosses);
}

SubgraphPtr Graph::constraint_of(const Value& variable) const {
  const auto entry = constraints_.find(variable);
  return entry == constraints_.end() ? nullptr : entry->second;
}

void Graph::check_open() const {
  require(!finalized_,
          "The graph is final and can't be changed.\nA hook can add to it only in `begin`, and a "
          "callback in `setup_graph`.");
}

}  // namespace tenterhook
