#include "graph/op.h"

#include "core/error.h"

namespace tenterhook {

OpDef& OpDef::gradient(GradientRule rule) {
  differentiate = std::move(rule);
  return *this;
}

OpDef& OpDef::joint_gradient(JointGradientRule rule, int outputs) {
  differentiate_jointly = std::move(rule);
  differentiable_outputs = outputs;
  return *this;
}

OpDef& OpDef::no_gradient() {
  return gradient([](Builder&, const Node&, const Value&, size_t) { return Gradient(); });
}

OpDef& OpDef::composite(Composite rule) {
  compose = rule;
  return *this;
}

OpDef& OpDef::lowering(Lowering rule) {
  lower = std::move(rule);
  return *this;
}

OpDef& OpDef::view(ViewRule rule) {
  view_offset = std::move(rule);
  return *this;
}

size_t target_count(const Node& update) {
  return update.attrs.has("targets") ? static_cast<size_t>(update.attrs.integer("targets")) : 1;
}

OpDef& OpRegistry::add(std::string_view name, ShapeRule rule, OpKind kind) {
  OpDef definition(std::string(name), std::move(rule), kind);
  const auto [entry, added] = ops_.emplace(name, std::move(definition));
  require(added, "The op ", entry->first, " is defined twice.");
  index_.emplace(entry->first, &entry->second);
  return entry->second;
}

const OpDef& OpRegistry::find(std::string_view name) const {
  const auto entry = index_.find(name);
  if (entry == index_.end()) fail(ErrorCode::kNotFound, "There is no op called ", name, ".");
  return *entry->second;
}

std::vector<const OpDef*> OpRegistry::all() const {
  std::vector<const OpDef*> definitions;
  definitions.reserve(ops_.size());
  for (const auto& entry : ops_) definitions.push_back(&entry.second);
  return definitions;
}

}  // namespace tenterhook
