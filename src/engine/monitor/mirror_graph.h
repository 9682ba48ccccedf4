#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "runtime/eager.h"
#include "runtime/session.h"

namespace tenterhook {

/// The graph that hooks see when steps run eagerly. It has a variable over the memory of each eager
/// one that it adopts. Any other name finds a placeholder, which supply() feeds with what the last
/// step gave that name.
class MirrorGraph final : public Graph {
 public:
  MirrorGraph(std::shared_ptr<EagerGraph> eager, std::shared_ptr<VariableStore> store);

  /// Adds an eager variable, if it is new, under its own name or, if that is taken, with a number
  /// after the name's first part. It takes any value that the store has under that name.
  void adopt(const Value& variable);
  /// What the store holds for variables that have not been adopted, their slots aside.
  Strings unclaimed() const;

  /// A step's values take the place of the last one's only once it is whole.
  void begin_step() { coming_values_.clear(); }
  void set_value(const std::string& name, const Value& value) {
    set_late_value(name, [value](Builder& /*b*/) { return value; });
  }
  void set_late_value(const std::string& name, const LateValue& make) {
    coming_values_[name] = make;
  }
  void end_step() { values_ = std::exchange(coming_values_, {}); }
  /// For SessionOptions::supply.
  Feeds supply(const Values& fetches, const Feeds& feeds);

  Value find(const std::string& name) override;
  Value resolve(const Value& value) override;

 private:
  std::string free_name(const Value& variable);
  Value stand_in();
  Value named_value(const std::string& name) const;

  std::shared_ptr<EagerGraph> eager_;
  std::shared_ptr<VariableStore> store_;
  std::unordered_map<Value, Value, ValueHash> mirrors_;
  std::map<std::string, LateValue> values_;
  std::map<std::string, LateValue> coming_values_;
  std::map<std::string, Value> stand_ins_by_name_;
  std::unordered_map<Value, Value, ValueHash> stand_ins_by_variable_;
};

}  // namespace tenterhook
