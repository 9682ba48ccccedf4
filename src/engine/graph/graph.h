#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/builder.h"

namespace tenterhook {

/// The collections that the engine itself fills or reads.
namespace collections {
constexpr const char* kGlobalStep = "global_step";
constexpr const char* kGlobalVariables = "variables";
constexpr const char* kLocalVariables = "local_variables";
constexpr const char* kLosses = "losses";
constexpr const char* kRegularizationLosses = "regularization_losses";
constexpr const char* kSummaries = "summaries";
constexpr const char* kTrainableVariables = "trainable_variables";
constexpr const char* kUpdateOps = "update_ops";
}  // namespace collections

enum class VariableRole {
  kTrainable,
  kState,  ///< Kept with the weights but not trained: optimizer slots, the global step.
  kLocal,  ///< Belongs to one session and is never saved: metric totals, the learning rate.
};

struct VariableDef {
  Value variable;
  Value initial_value;
  VariableRole role;
};

/// A Builder that keeps its nodes and gives them unique names. A graph describes a computation
/// and holds no variable's value. Not thread-safe.
class Graph : public Builder {
 public:
  using Builder::Builder;

  Value placeholder(const TensorType& type, const std::string& name);
  /// Adds a variable, in the current scope, under `name` or the first free `name_<n>`.
  Value variable(const std::string& name, const Value& initial_value, VariableRole role);
  const std::vector<VariableDef>& variables() const { return variables_; }
  /// The int64 count of training steps, made on first use.
  Value global_step();
  /// The session's seed and random counter, which every random op takes as its first input.
  Value random_state();

  /// The prefix of new names: empty, or ending in a slash.
  const std::string& scope() const { return scope_; }
  void set_scope(std::string scope) { scope_ = std::move(scope); }
  /// Takes and returns the first of `name`, `name_1`, ... that is free in the current scope.
  std::string reserve_name(const std::string& name);

  /// Makes `name` stand for `value`, in place of whatever it stood for.
  void alias(const std::string& name, const Value& value);
  /// The value called `name` or `name:<output>`.
  std::optional<Value> lookup(const std::string& name) const;
  /// Like lookup(), but throws a not-found error that offers the nearest names.
  Value find(const std::string& name) const;
  /// Throws unless `value` was built in this graph.
  void check_owns(const Value& value) const;
  size_t size() const { return nodes_.size(); }

  void add_to_collection(const std::string& key, const Value& value);
  Values collection(const std::string& key) const;

  /// From now on, adding to the graph throws.
  void finalize() { finalized_ = true; }
  bool is_finalized() const { return finalized_; }

 protected:
  Values emit(const std::shared_ptr<Node>& node) override;

 private:
  void check_open() const;

  std::unordered_set<NodePtr> nodes_;
  std::unordered_map<std::string, Value> names_;
  std::unordered_map<std::string, int> next_suffix_;
  std::map<std::string, Values> collections_;
  std::vector<VariableDef> variables_;
  Value global_step_;
  Value random_state_;
  std::string scope_;
  bool finalized_ = false;
};

/// Sets a graph's scope until it is destroyed. `scope` is a whole path, without the last slash.
class NameScope {
 public:
  NameScope(Graph& graph, const std::string& scope) : graph_(graph), outer_(graph.scope()) {
    graph.set_scope(scope.empty() ? scope : scope + "/");
  }
  ~NameScope() { graph_.set_scope(std::move(outer_)); }
  NameScope(const NameScope&) = delete;
  NameScope& operator=(const NameScope&) = delete;

 private:
  Graph& graph_;
  std::string outer_;
};

}  // namespace tenterhook
