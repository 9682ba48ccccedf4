#include "hooks/same_model.h"

#include <algorithm>
#include <set>

#include "core/error.h"

namespace tenterhook {
namespace {

bool is_layer(const std::string& name) {
  const std::string last = base_name(name);
  return (last == "kernel" || last == "weights" || last == "embedding_weights") &&
         name.rfind("tenterhook/", 0) != 0;
}

/// Whether `name` is another of the `types` under a prefix, as `ema/dense/kernel` is, and has no
/// optimizer's slots. Hooks keep such copies of the weights, and may come and go.
bool is_shadow(const NamedTypes& types, const std::string& name) {
  const auto next = types.lower_bound(name + "/");
  if (next != types.end() && next->first.rfind(name + "/", 0) == 0) return false;
  for (size_t at = name.find_first_of("/_."); at != std::string::npos;
       at = name.find_first_of("/_.", at + 1)) {
    const auto original = types.find(name.substr(at + 1));
    if (original == types.end()) continue;
    // A layer's own name may end in another's, as `first_dense` does, so that needs more evidence.
    if (name[at] == '/' || original->second == types.at(name)) return true;
  }
  return false;
}

bool is_own_layer(const NamedTypes& types, const std::string& name) {
  return is_layer(name) && !is_shadow(types, name);
}

std::string describe(const NamedTypes& types, const std::string& name) {
  return types.count(name) == 0 ? "absent" : to_string(types.at(name));
}

/// `needed` must be on both sides; any other variable may be on one.
void compare(const NamedTypes& ours, const NamedTypes& stored, std::set<std::string> needed,
             const std::string& subject) {
  for (const auto& entry : stored) {
    // Trees grow.
    if (entry.first.rfind("boosted_trees/forest/", 0) == 0) continue;
    if (is_own_layer(stored, entry.first) || ours.count(entry.first) > 0)
      needed.insert(entry.first);
  }
  // A kernel says more about the difference than its bias or its slots do.
  Strings names(needed.begin(), needed.end());
  std::stable_partition(names.begin(), names.end(), is_layer);
  for (const std::string& name : names) {
    if (describe(stored, name) == describe(ours, name)) continue;
    fail(ErrorCode::kCheckpointMismatch, subject, " to another model.\n`", name, "` is ",
         describe(stored, name), " there and ", describe(ours, name), " here.");
  }
}

}  // namespace

void check_same_model(const NamedTypes& ours, const NamedTypes& stored,
                      const std::string& subject) {
  std::set<std::string> layers;
  for (const auto& entry : ours) {
    if (is_own_layer(ours, entry.first)) layers.insert(entry.first);
  }
  compare(ours, stored, layers, subject);
}

void check_same_model(const Graph& graph, const NamedTypes& stored, const std::string& subject) {
  NamedTypes ours;
  std::set<std::string> trained;
  for (const VariableDef& definition : graph.variables()) {
    const std::string name = definition.variable.name();
    if (definition.role != VariableRole::kLocal) ours[name] = definition.variable.type();
    if (definition.role == VariableRole::kTrainable) trained.insert(name);
  }
  compare(ours, stored, trained, subject);
}

std::string checkpoint_belongs(const std::string& prefix) {
  return text("The checkpoint `", prefix, "` belongs");
}

}  // namespace tenterhook
