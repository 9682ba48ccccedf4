#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "graph/builder.h"

namespace tenterhook {

using LateValue = std::function<Value(Builder& b)>;

/// The collections that the engine itself fills or reads.
namespace collections {
constexpr const char* kGlobalStep = "global_step";
constexpr const char* kGlobalVariables = "variables";
constexpr const char* kLocalVariables = "local_variables";
constexpr const char* kLosses = "losses";
constexpr const char* kMetricTotals = "metric_totals";
constexpr const char* kMinimizedLosses = "minimized_losses";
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

/// The placeholders through which a replica's step knows its part of the whole batch.
struct Replication {
  int64_t replicas;
  /// The part of the rows that are its own, and 1 if there are any, or else 0. Both are float64.
  Value share;
  Value has_rows;
  /// See the op AllGather.
  Value batches;
};

/// Builds the terms that a variable adds to the loss.
using Penalty = std::function<Values(Builder& b, const Value& variable)>;

/// A Builder that keeps its nodes and gives them unique names. A graph describes a computation
/// and holds no variable's value; EagerGraph overrides what differs in eager mode. Not thread-safe.
class Graph : public Builder {
 public:
  using Builder::Builder;

  virtual bool is_eager() const { return false; }

  Value placeholder(const TensorType& type, const std::string& name);
  /// Adds a variable, in the current scope, under `name` or the first free `name_<n>`.
  Value variable(const std::string& name, const Value& initial_value, VariableRole role);
  const std::vector<VariableDef>& variables() const { return variables_; }
  /// An optimizer's variable, named after any `owner` and `suffix`. In eager mode the owner keeps
  /// it, and asking again gives the same one.
  virtual Value slot(const Value& owner, const std::string& suffix, const TensorType& type,
                     double initial_value);
  /// The int64 count of training steps, made on first use.
  virtual Value global_step();

  struct RandomSource {
    Value state;  ///< The seed and the random counter: the first input of every random op.
    uint64_t key;
  };
  /// A stream that depends on a name reserved from `name`, and not on what else the graph holds.
  virtual RandomSource random_source(const std::string& name, bool has_own_seed);

  /// The prefix of new names: empty, or ending in a slash.
  const std::string& scope() const { return scope_; }
  void set_scope(std::string scope) { scope_ = std::move(scope); }
  /// Takes and returns the first of `name`, `name_1`, ... that is free in the current scope.
  virtual std::string reserve_name(const std::string& name);

  /// Makes `name` stand for `value`, in place of whatever it stood for.
  virtual void alias(const std::string& name, const Value& value);
  /// The same for a value that is dear to compute. Eager mode makes it only if a hook asks for it.
  virtual void alias_on_demand(const std::string& name, const LateValue& make) {
    alias(name, make(*this));
  }
  /// The value called `name` or `name:<output>`.
  virtual std::optional<Value> lookup(const std::string& name) const;
  /// Like lookup(), but throws a not-found error that offers the nearest names.
  virtual Value find(const std::string& name);
  /// What stands for `value` in this graph: here itself, after check_owns().
  virtual Value resolve(const Value& value);
  /// Throws unless `value` was built in this graph.
  virtual void check_owns(const Value& value) const;
  size_t size() const { return nodes_.size(); }
  const std::unordered_set<NodePtr>& nodes() const { return nodes_; }

  /// Gives every node that has been made since the last call the same origin.
  void describe_new_nodes(std::string origin) {
    *std::exchange(new_origin_, nullptr) = std::move(origin);
  }
  bool has_new_nodes() const { return new_origin_ != nullptr; }

  /// Lists a layer and makes its name stand for its output. A shared layer keeps its first output.
  void add_layer(const std::string& name, const Value& output);
  const std::vector<std::pair<std::string, Value>>& layers() const { return layers_; }

  virtual void add_to_collection(const std::string& key, const Value& value);
  virtual Values collection(const std::string& key) const;
  /// Those from which `value` is computed, oldest first.
  virtual Values trainable_variables_of(const Value& value) const;
  virtual void add_penalty(const Value& variable, Penalty penalty);
  /// The penalties that apply when `variables` are trained: here, all the graph's.
  virtual Values penalties(const Values& variables);

  /// Has optimizers replace a variable by `constraint` of it after each update.
  virtual void set_constraint(const Value& variable, const SubgraphPtr& constraint) {
    constraints_[variable] = constraint;
  }
  /// Null for a variable with none.
  virtual SubgraphPtr constraint_of(const Value& variable) const;

  /// Empty unless several replicas will run the graph. See nn/replication.h.
  const std::optional<Replication>& replication() const { return replication_; }
  void set_replication(Replication replication) { replication_ = std::move(replication); }

  /// Adding to a graph that is final throws.
  void set_finalized(bool finalized) { finalized_ = finalized; }
  bool is_finalized() const { return finalized_; }

 protected:
  Values emit(const std::shared_ptr<Node>& node) override;
  virtual Value add_variable(const std::string& name, const Value& initial_value,
                             VariableRole role);

 private:
  void check_open() const;

  std::unordered_set<NodePtr> nodes_;
  std::unordered_map<std::string, Value> names_;
  std::unordered_map<std::string, int> next_suffix_;
  std::map<std::string, Values> collections_;
  std::vector<VariableDef> variables_;
  std::vector<std::pair<std::string, Value>> layers_;
  std::shared_ptr<std::string> new_origin_;
  std::unordered_map<Value, SubgraphPtr, ValueHash> constraints_;
  Value global_step_;
  Value random_state_;
  std::optional<Replication> replication_;
  std::string scope_;
  bool finalized_ = false;
};

/// Makes a graph final, or open, until it is destroyed.
class FinalityScope {
 public:
  FinalityScope(Graph& graph, bool finalized) : graph_(graph), outer_(graph.is_finalized()) {
    graph.set_finalized(finalized);
  }
  ~FinalityScope() { graph_.set_finalized(outer_); }
  FinalityScope(const FinalityScope&) = delete;
  FinalityScope& operator=(const FinalityScope&) = delete;

 private:
  Graph& graph_;
  bool outer_;
};

/// Throws a not-found error: `problem`, and those of `known` that are nearest to `name`.
[[noreturn]] void fail_to_find(const std::string& problem, const std::string& name, Strings known);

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
