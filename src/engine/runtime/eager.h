#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/host.h"
#include "graph/graph.h"
#include "runtime/device.h"
#include "runtime/variable_store.h"

namespace tenterhook {

/// Runs one lowered node at once, on tensors of the device, and returns its outputs there.
std::vector<Tensor> run_node(Device& device, const Node& node, std::vector<Tensor> inputs);

/// What a node that was made in eager mode holds.
struct EagerState {
  /// Its outputs, on the device. Only a variable's values ever change, and its memory never moves.
  std::vector<Tensor> results;

  // The rest belong to variables.
  VariableRole role = VariableRole::kLocal;
  Penalty penalty = nullptr;
  /// An optimizer's state for this variable, by suffix; and in such a slot, the variable.
  std::map<std::string, Value> slots = {};
  std::weak_ptr<const Node> owner = {};
  /// Ops see a variable through a read, a node that shares the variable's memory until the next
  /// write. This is that read, while anything holds it.
  std::weak_ptr<const Node> last_read = {};
  SubgraphPtr constraint = nullptr;
};

/// Follows what eager code does, on behalf of a loop that runs it as a step.
class EagerObserver {
 public:
  virtual ~EagerObserver() = default;

  virtual void on_new_variable(const Value& variable) = 0;
  /// Called before each read or write.
  virtual void on_use(const Value& variable, bool writes) = 0;
  virtual void on_name(const std::string& name, const LateValue& make) = 0;
  virtual void on_collect(const std::string& key, const Value& value) = 0;

  struct Stream {
    uint64_t seed;
    int64_t counter;
    /// How many draws of this name came before, under this counter.
    int64_t ordinal;
  };
  virtual Stream next_stream(const std::string& name) = 0;
};

/// What all the eager code of a program shares.
struct EagerContext {
  std::function<std::shared_ptr<Device>()> device;
  std::function<uint64_t()> draw_seed;
  /// Null outside a step.
  EagerObserver* observer = nullptr;
  /// That of the loop that ran last.
  Value global_step = {};
  std::vector<std::weak_ptr<const Node>> variables = {};
  /// If set, can interrupt an initializer between its ops.
  Host* host = nullptr;
};

/// The Graph that runs each op as it is made. A value owns its result and its history, and every
/// EagerGraph takes the values of any other. Names are labels, and need not be unique.
class EagerGraph final : public Graph {
 public:
  /// This one keeps nothing alive.
  EagerGraph(const OpRegistry& registry, std::shared_ptr<EagerContext> context)
      : Graph(registry), context_(std::move(context)) {}

  /// One for a layer to own. It keeps the variables made in it, for lookup() to find again.
  std::shared_ptr<EagerGraph> for_layer() const;

  EagerContext& context() const { return *context_; }
  /// A value's elements on the host. Those of a variable are a copy.
  Tensor read(const Value& value);
  /// For a variable, a read that passes its gradient on; any other value as it is.
  Value current_value(const Value& value);
  /// Makes a variable's memory that of `name` in `store`, whose sessions may then write to it.
  void lend(const Value& variable, VariableStore& store, const std::string& name) const;

  bool is_eager() const override { return true; }
  Value slot(const Value& owner, const std::string& suffix, const TensorType& type,
             double initial_value) override;
  Value global_step() override;
  RandomSource random_source(const std::string& name, bool has_own_seed) override;
  std::string reserve_name(const std::string& name) override { return scope() + name; }
  void alias(const std::string& name, const Value& value) override;
  void alias_on_demand(const std::string& name, const LateValue& make) override;
  std::optional<Value> lookup(const std::string& name) const override;
  void check_owns(const Value& value) const override;

  /// Only a step's observer keeps what is collected.
  void add_to_collection(const std::string& key, const Value& value) override;
  /// Only the collections of variables exist: they list those that are still alive.
  Values collection(const std::string& key) const override;
  Values trainable_variables_of(const Value& value) const override;
  void add_penalty(const Value& variable, Penalty penalty) override;
  Values penalties(const Values& variables) override;
  void set_constraint(const Value& variable, const SubgraphPtr& constraint) override {
    variable.node->eager->constraint = constraint;
  }
  SubgraphPtr constraint_of(const Value& variable) const override {
    return variable.node->eager->constraint;
  }

 protected:
  Values emit(const std::shared_ptr<Node>& draft) override;
  Value add_variable(const std::string& name, const Value& initial_value,
                     VariableRole role) override;

 private:
  Value stateful_source(const char* op_name, const Tensor& memory, const std::string& name);
  void use(const Value& variable, bool writes) const;
  Value new_read(const Value& variable);
  std::vector<Tensor> compute(const Node& node);

  std::shared_ptr<EagerContext> context_;
  bool is_layer_ = false;
  std::map<std::string, Value> kept_;
  int64_t draws_ = 0;
};

}  // namespace tenterhook
