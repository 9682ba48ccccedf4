#include "graph/graph.h"

#include <utility>

#include "core/error.h"

namespace tenterhook {

Values Graph::emit(const std::shared_ptr<Node>& node) {
  check_open();
  for (const Value& input : node->inputs) check_owns(input);
  node->name = reserve_name(node->name.empty() ? node->op.name : node->name);
  names_.emplace(node->name, node->output());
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
  Value made = source("Variable", type, name, {{"local", role == VariableRole::kLocal}});
  variables_.push_back({made, initial_value, role});
  add_to_collection(
      role == VariableRole::kLocal ? collections::kLocalVariables : collections::kGlobalVariables,
      made);
  if (role == VariableRole::kTrainable) add_to_collection(collections::kTrainableVariables, made);
  return made;
}

Value Graph::global_step() {
  if (!global_step_) {
    const NameScope root(*this, "");
    global_step_ = variable("global_step", scalar(DType::kInt64, 0), VariableRole::kState);
    add_to_collection(collections::kGlobalStep, global_step_);
  }
  return global_step_;
}

Value Graph::random_state() {
  if (!random_state_) random_state_ = source("RandomState", {DType::kInt64, {2}}, "");
  return random_state_;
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

Value Graph::find(const std::string& name) const {
  if (std::optional<Value> found = lookup(name)) return *std::move(found);
  Strings known;
  known.reserve(names_.size());
  for (const auto& entry : names_) known.push_back(entry.first);
  const std::string nearest = join(nearest_names(name, std::move(known), 3), "`, `");
  fail(ErrorCode::kNotFound, "The graph has no tensor called `", name, "`.",
       nearest.empty() ? "" : text("\nThe nearest names are `", nearest, "`."));
}

void Graph::check_owns(const Value& value) const {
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

void Graph::check_open() const {
  require(!finalized_,
          "The graph is final and can't be changed.\nA hook can add to it only in `begin`.");
}

}  // namespace tenterhook
