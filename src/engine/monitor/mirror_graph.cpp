#include "monitor/mirror_graph.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace tenterhook {

MirrorGraph::MirrorGraph(std::shared_ptr<EagerGraph> eager, std::shared_ptr<VariableStore> store)
    : Graph(eager->registry()), eager_(std::move(eager)), store_(std::move(store)) {
  global_step();
}

std::string MirrorGraph::free_name(const Value& variable) {
  const std::string name = variable.name();
  if (const NodePtr owner = variable.node->eager->owner.lock()) {
    adopt(owner->output());
    return mirrors_.at(owner->output()).name() + name.substr(owner->name.size());
  }
  const size_t first_part = std::min(name.find('/'), name.size());
  std::string free = name;
  for (int number = 1; lookup(free) || free == "loss"; ++number) {
    free = text(name.substr(0, first_part), "_", number, name.substr(first_part));
  }
  return free;
}

void MirrorGraph::adopt(const Value& variable) {
  const EagerState& state = *variable.node->eager;
  if (state.role == VariableRole::kLocal || mirrors_.count(variable) > 0) return;
  const std::string name = free_name(variable);
  const TensorType* stored = store_->type_of(name);
  if (stored != nullptr && !(*stored == variable.type())) {
    fail(ErrorCode::kCheckpointMismatch, "The checkpoint belongs to another model.\n`", name,
         "` is ", *stored, " there and ", variable.type(), " here.");
  }
  eager_->lend(variable, *store_, name);

  const FinalityScope open(*this, false);
  Value unused_initial_value;
  {
    const NameScope scope(*this, "loop");
    unused_initial_value = fill(variable.type(), 0);
  }
  mirrors_[variable] = this->variable(name, unused_initial_value, state.role);
}

Strings MirrorGraph::unclaimed() const {
  Strings names;
  for (const auto& entry : store_->types()) {
    const std::string& name = entry.first;
    const bool is_slot = store_->type_of(name.substr(0, name.rfind('/'))) != nullptr &&
                         name.find('/') != std::string::npos;
    if (!is_slot && !lookup(name)) names.push_back(name);
  }
  return names;
}

Value MirrorGraph::stand_in() {
  const FinalityScope open(*this, false);
  return source("Placeholder", {DType::kFloat32, {}}, "loop/eager", {{"takes_any_type", true}});
}

Value MirrorGraph::find(const std::string& name) {
  if (std::optional<Value> found = lookup(name)) return *std::move(found);
  const bool has_index = name.size() > 2 && name.compare(name.size() - 2, 2, ":0") == 0;
  Value& known = stand_ins_by_name_[has_index ? name.substr(0, name.size() - 2) : name];
  if (!known) known = stand_in();
  return known;
}

// A hook's interest must not adopt a variable, or the names would depend on the hooks.
Value MirrorGraph::resolve(const Value& value) {
  if (!value.node->eager) return Graph::resolve(value);
  require(value.is("Variable"), "A hook can't fetch the eager tensor `", value.name(),
          "`, whose value is fixed.\nFetch a variable, or a name that the step returns.");
  if (mirrors_.count(value) > 0) return mirrors_.at(value);
  Value& known = stand_ins_by_variable_[value];
  if (!known) known = stand_in();
  return known;
}

Value MirrorGraph::named_value(const std::string& name) const {
  if (const auto entry = values_.find(name); entry != values_.end()) return entry->second(*eager_);
  Strings known{"global_step"};
  for (const auto& entry : values_) known.push_back(entry.first);
  for (const auto& [variable, mirror] : mirrors_) {
    if (mirror.name() == name) return variable;
    known.push_back(mirror.name());
  }
  fail_to_find(text("The last step gave nothing called `", name, "`."), name, std::move(known));
}

Feeds MirrorGraph::supply(const Values& fetches, const Feeds& feeds) {
  require(feeds.empty(), "An eager step can't be fed.\nPass it arguments through run_steps().");
  Feeds supplied;
  for (const auto& [name, placeholder] : stand_ins_by_name_) {
    if (depends_on(fetches, placeholder))
      supplied.push_back({placeholder, eager_->read(named_value(name))});
  }
  for (const auto& [variable, placeholder] : stand_ins_by_variable_) {
    if (depends_on(fetches, placeholder)) supplied.push_back({placeholder, eager_->read(variable)});
  }
  return supplied;
}

}  // namespace tenterhook
