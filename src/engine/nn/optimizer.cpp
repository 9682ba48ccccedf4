#include "nn/optimizer.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "core/error.h"
#include "graph/autodiff.h"
#include "nn/normalization.h"
#include "nn/replication.h"
#include "nn/schedules.h"
#include "nn/update_rules.h"
#include "runtime/eager.h"
#include "graph/subgraph.h"

namespace tenterhook {
namespace {

struct Trained {
  Value variable;
  Gradient gradient;  ///< If sparse, its ids are distinct.
  /// Under accumulation, the flag of the steps that only gather the gradient.
  Value skips = {};
};

double accumulation_steps(const Attrs& settings) {
  return settings.number("gradient_accumulation_steps", 1);
}

std::vector<Trained> with_gradients(Graph& graph, const Recipe& method, const Values& variables,
                                    const std::vector<Gradient>& gradients) {
  const bool moves_all_rows = (method.kind == "adam" && !method.settings.flag("lazy")) ||
                              accumulation_steps(method.settings) > 1;
  std::vector<Trained> trained;
  std::unordered_set<Value, ValueHash> seen;
  for (size_t i = 0; i < variables.size(); ++i) {
    const Value& variable = variables[i];
    Gradient gradient = gradients.at(i);
    require(variable.is("Variable"), "Can't train `", variable.name(),
            "`, which is not a variable.");
    if (!gradient || !seen.insert(variable).second) continue;
    if (gradient.ids && !moves_all_rows) {
      const Value sums = graph.op("SumRepeatedRows", {gradient.values, gradient.ids});
      gradient = {sums, sums.node->output(1)};
    } else {
      gradient = to_dense(graph, gradient, variable);
    }
    trained.push_back({variable, gradient});
  }
  require(!trained.empty(), "The loss does not depend on any trainable variable.");
  return trained;
}

void clip_gradients(Builder& b, const Attrs& settings, std::vector<Trained>& trained) {
  const auto squared_norm = [&b](const Value& x) {
    return b.cast(b.sum(b.op("Square", {x})), DType::kFloat64);
  };
  const auto limit_norm = [&b](Value& x, const Value& squares, double limit) {
    const Value factor = b.div(limit, b.binary("Maximum", b.op("Sqrt", {squares}), limit));
    x = b.mul(x, b.cast(factor, x.dtype()));
  };
  Value all_squares;
  for (Trained& entry : trained) {
    Value& values = entry.gradient.values;
    if (settings.has("clipvalue")) {
      values = b.clip(values, -settings.number("clipvalue"), settings.number("clipvalue"));
    } else if (settings.has("clipnorm")) {
      limit_norm(values, squared_norm(values), settings.number("clipnorm"));
    } else if (settings.has("global_clipnorm")) {
      all_squares = all_squares ? b.add(all_squares, squared_norm(values)) : squared_norm(values);
    }
  }
  if (!all_squares) return;
  for (Trained& entry : trained) {
    limit_norm(entry.gradient.values, all_squares, settings.number("global_clipnorm"));
  }
}

// An eager update has no graph to keep its state, so the variable that it moves, `owner`, does.
// In a graph, `owner` is empty.

/// Returns how many steps came before this one, and adds the update that counts it.
Value count_steps(Graph& graph, const Value& owner, const char* name, Values& updates) {
  const Value counter =
      graph.slot(owner, text(owner ? "/" : "training/", name), {DType::kInt64, {}}, 0);
  Value earlier = graph.op("Identity", {counter});
  updates.push_back(graph.op("AssignAdd", {counter, graph.scalar(DType::kInt64, 1)}));
  return earlier;
}

/// Replaces each gradient by the mean of those that were gathered since the last update.
void accumulate_gradients(Graph& graph, const Optimizer& optimizer, std::vector<Trained>& trained,
                          Values& updates) {
  const double steps = accumulation_steps(optimizer.method.settings);
  Value skips;
  for (Trained& entry : trained) {
    if (!skips || graph.is_eager()) {
      const Value earlier = count_steps(graph, graph.is_eager() ? entry.variable : Value(),
                                        "accumulated_steps", updates);
      skips = graph.less(graph.binary("FloorMod", earlier, steps), steps - 1);
    }
    const Value slot =
        graph.slot(entry.variable, optimizer.slot_infix + "accumulated", entry.variable.type(), 0);
    const Value sum = graph.add(slot, entry.gradient.values);
    updates.push_back(graph.op("Assign", {slot, graph.where(skips, sum, 0)}));
    entry.gradient = graph.div(sum, steps);
    entry.skips = skips;
  }
}

/// Adds the update that applies constraints to the moved variables, and then moves their averages.
void revise_weights(Graph& graph, const Optimizer& optimizer, const std::vector<Trained>& trained,
                    const Value& owner, Values& updates) {
  const Attrs& settings = optimizer.method.settings;
  const bool averages = settings.has("ema_momentum");
  Values inputs;
  std::vector<SubgraphPtr> constraints;
  for (const Trained& entry : trained) {
    if (!averages && !graph.constraint_of(entry.variable)) continue;
    constraints.push_back(graph.constraint_of(entry.variable));
    inputs.push_back(entry.variable);
    if (averages)
      inputs.push_back(graph.slot(entry.variable, "/average", entry.variable.type(), 0));
  }
  if (inputs.empty()) return;
  const auto targets = static_cast<int64_t>(inputs.size());
  const Value skips = trained[0].skips ? trained[0].skips : graph.scalar(DType::kBool, 0);
  inputs.push_back(skips);
  if (averages) {
    // An average starts from the weights after the first update.
    const Value is_early = graph.less(count_steps(graph, owner, "averaged_steps", updates),
                                      accumulation_steps(settings));
    const Value momentum =
        graph.where(skips, 1, graph.scalar(DType::kFloat64, settings.number("ema_momentum")));
    inputs.push_back(graph.where(is_early, 0, momentum));
  }
  const auto body = [&](Builder& b, const Values& x) {
    Values revised;
    for (const SubgraphPtr& constraint : constraints) {
      Value weight = x[revised.size()];
      if (constraint) weight = b.where(x[targets], weight, constraint->call(b, {weight})[0]);
      revised.push_back(weight);
      if (!averages) continue;
      const Value lag = b.sub(x[revised.size()], weight);
      revised.push_back(b.add(weight, b.mul(lag, b.cast(x.back(), weight.dtype()))));
    }
    return revised;
  };
  updates.push_back(graph.op(
      "Revise", inputs,
      {{"targets", targets}, {"body", make_subgraph(graph.registry(), types_of(inputs), body)}}));
}

Value updates_so_far(Graph& graph, const Value& owner) {
  return owner ? graph.slot(owner, "/updates", {DType::kInt64, {}}, 0) : graph.global_step();
}

/// The running power of Adam's first or second `beta`, and that beta.
std::pair<Value, double> beta_power(Graph& graph, const Attrs& settings, const Value& owner,
                                    bool is_first) {
  const double beta = settings.number(is_first ? "beta_1" : "beta_2");
  const std::string name = is_first ? "beta1_power" : "beta2_power";
  return {graph.slot(owner, owner ? "/" + name : name, {DType::kFloat32, {}}, beta), beta};
}

Value learning_rate_of(Graph& graph, const Optimizer& optimizer, const Value& owner) {
  Value rate = optimizer.computed_rate;
  if (rate) {
    rate = graph.reshape(graph.cast(rate, DType::kFloat32), {});
  } else if (!optimizer.schedule) {
    rate = graph.scalar(DType::kFloat32, optimizer.learning_rate);
    if (!owner) return graph.variable("learning_rate", rate, VariableRole::kLocal);
  } else {
    const Value step = updates_so_far(graph, owner);
    // A schedule counts updates, of which the global step has several under accumulation.
    const double steps = owner ? 1 : accumulation_steps(optimizer.method.settings);
    rate = scheduled_rate(graph, *optimizer.schedule,
                          steps == 1 ? step : graph.binary("FloorDiv", step, steps));
    if (owner) graph.op("AssignAdd", {step, graph.scalar(DType::kInt64, 1)});
  }
  graph.alias(graph.reserve_name("learning_rate"), rate);
  return rate;
}

/// Adam's rate, corrected for moments that start at zero. Adds the updates of the powers.
Value correct_bias(Graph& graph, const Attrs& settings, const Value& rate, const Value& owner,
                   const Value& skips, Values& updates) {
  const auto one_minus_power = [&](bool is_first) {
    const auto [power, beta] = beta_power(graph, settings, owner, is_first);
    Value complement = graph.sub(1, power);
    const Value next = graph.mul(power, beta);
    updates.push_back(graph.op("Assign", {power, skips ? graph.where(skips, power, next) : next}));
    return complement;
  };
  const Value first = one_minus_power(true);
  const Value second = one_minus_power(false);
  return graph.div(graph.mul(graph.op("Sqrt", {second}), rate), first);
}

/// The inputs of one update node, before its two scalars.
struct UpdateInputs {
  Values targets;
  Values gradients;
};

void move_weights(Graph& graph, const Optimizer& optimizer, const std::vector<Trained>& trained,
                  const Value& owner, Values& updates) {
  const Value skips = owner ? Value() : trained[0].skips;
  const Attrs& settings = optimizer.method.settings;
  const UpdateRule rule = update_rule_of(optimizer.method);
  Value rate = learning_rate_of(graph, optimizer, owner);
  const double decay = settings.number("weight_decay", 0);
  const Value shrink = decay == 0
                           ? graph.scalar(DType::kFloat64, 1)
                           : graph.sub(1, graph.mul(graph.cast(rate, DType::kFloat64), decay));
  if (optimizer.method.kind == "adam")
    rate = correct_bias(graph, settings, rate, owner, skips, updates);

  const auto add_update = [&](const char* op_name, const UpdateInputs& parts) {
    Values inputs = parts.targets;
    inputs.insert(inputs.end(), parts.gradients.begin(), parts.gradients.end());
    if (skips) inputs.push_back(skips);
    inputs.insert(inputs.end(), {rate, shrink});
    Attrs attrs = rule.settings;
    if (skips) attrs.set({"is_skippable", true});
    attrs.set({"rule", rule.name})
        .set({"slots", static_cast<int64_t>(rule.slots.size())})
        .set({"targets", static_cast<int64_t>(parts.targets.size())});
    updates.push_back(graph.op(op_name, std::move(inputs), std::move(attrs)));
  };

  std::map<DType, UpdateInputs> dense;
  for (const Trained& entry : trained) {
    const Value& variable = entry.variable;
    const Gradient& gradient = entry.gradient;
    UpdateInputs sparse;
    UpdateInputs& parts = gradient.ids ? sparse : dense[variable.dtype()];
    parts.targets.push_back(variable);
    for (const Slot& slot : rule.slots) {
      parts.targets.push_back(graph.slot(variable, optimizer.slot_infix + slot.suffix,
                                         variable.type(), slot.initial_value));
    }
    parts.gradients.push_back(gradient.values);
    if (!gradient.ids) continue;
    parts.gradients.push_back(gradient.ids);
    add_update("ApplySparse", parts);
  }
  for (const auto& entry : dense) add_update("ApplyDense", entry.second);
}

/// The scalars of an eager variable from which its rate is computed.
Values counters_of(Graph& graph, const Optimizer& optimizer, const Value& owner) {
  Values counters;
  if (optimizer.schedule && !optimizer.computed_rate)
    counters.push_back(updates_so_far(graph, owner));
  if (optimizer.method.kind != "adam") return counters;
  for (const bool is_first : {true, false}) {
    counters.push_back(beta_power(graph, optimizer.method.settings, owner, is_first).first);
  }
  return counters;
}

// Variables that have taken the same steps have the same rate, which is then computed only once.
void move_eagerly(EagerGraph& graph, const Optimizer& optimizer,
                  const std::vector<Trained>& trained, Values& updates) {
  struct Cohort {
    std::vector<double> counts;
    std::vector<Trained> members;
    std::vector<Values> counters;
  };
  std::vector<Cohort> cohorts;
  for (const Trained& entry : trained) {
    if (entry.skips && graph.read(entry.skips).at(0) != 0) continue;
    Values counters = counters_of(graph, optimizer, entry.variable);
    std::vector<double> counts(counters.size());
    for (size_t i = 0; i < counts.size(); ++i) counts[i] = graph.read(counters[i]).at(0);
    auto cohort = std::find_if(cohorts.begin(), cohorts.end(),
                               [&counts](const Cohort& other) { return other.counts == counts; });
    if (cohort == cohorts.end()) cohort = cohorts.insert(cohort, {counts, {}, {}});
    cohort->members.push_back(entry);
    cohort->counters.push_back(std::move(counters));
  }
  for (const Cohort& cohort : cohorts) {
    move_weights(graph, optimizer, cohort.members, cohort.members[0].variable, updates);
    for (size_t i = 0; i < cohort.counts.size(); ++i) {
      const Value advanced = graph.current_value(cohort.counters[0][i]);
      for (size_t member = 1; member < cohort.members.size(); ++member) {
        graph.op("Assign", {cohort.counters[member][i], advanced});
      }
    }
  }
}

}  // namespace

Value apply_gradients(Graph& graph, const Optimizer& optimizer, const Values& variables,
                      const std::vector<Gradient>& gradients) {
  const NameScope root(graph, "");
  std::vector<Trained> trained = with_gradients(
      graph, optimizer.method, variables, averaged_over_replicas(graph, gradients, variables));
  Values updates;
  if (accumulation_steps(optimizer.method.settings) > 1)
    accumulate_gradients(graph, optimizer, trained, updates);
  clip_gradients(graph, optimizer.method.settings, trained);
  if (!graph.is_eager()) {
    move_weights(graph, optimizer, trained, {}, updates);
    revise_weights(graph, optimizer, trained, {}, updates);
    return graph.group(updates);
  }
  move_eagerly(static_cast<EagerGraph&>(graph), optimizer, trained, updates);
  for (const Trained& entry : trained) {
    revise_weights(graph, optimizer, {entry}, entry.variable, updates);
  }
  return graph.group({});
}

Value take_step(Graph& graph, const Optimizer& optimizer, const Values& variables,
                const std::vector<Gradient>& gradients, const Values& behind) {
  Value step = apply_gradients(graph, optimizer, variables, gradients);
  Values updates = moving_statistic_updates(graph, behind);
  if (updates.empty()) return step;
  updates.push_back(step);
  return graph.group(updates);
}

Value minimize(Graph& graph, const Optimizer& optimizer, const Value& loss,
               const Values& variables) {
  require(is_float(loss.dtype()) && loss.shape().elements() == 1,
          "The loss must be one floating-point number, not ", loss.type(), ".");
  graph.add_to_collection(collections::kMinimizedLosses, loss);
  // In a graph, the loop's guard does this.
  if (graph.is_eager() && !static_cast<EagerGraph&>(graph).read(loss).is_finite()) {
    fail(ErrorCode::kNanLoss,
         "The loss is NaN or infinite, so no variable was changed.\nLower the learning rate, or "
         "scale the features.");
  }
  const std::vector<const Node*> included = dependencies({loss});
  Value objective = loss;
  for (const Value& penalty :
       optimizer.method.settings.flag("tf1") ? Values() : graph.penalties(variables)) {
    if (std::find(included.begin(), included.end(), penalty.node.get()) != included.end()) continue;
    objective = graph.add(objective, graph.cast(graph.sum(penalty), loss.dtype()));
  }
  const NameScope scope(graph, "gradients");
  return take_step(graph, optimizer, variables,
                   gradients_over_replicas(graph, objective, variables), {loss});
}

void start_ftrl_from_stored_weights(const Value& step, VariableStore& store) {
  constexpr size_t kStride = 3;  // A variable, its summed squares and its linear term.
  for (const Node* node : dependencies({step}, [](const Value& x) { return !x.is_operation(); })) {
    if (!node->attrs.has("rule") || node->attrs.string("rule").rfind("Ftrl", 0) != 0) continue;
    for (size_t i = 0; i < target_count(*node); i += kStride) {
      const Value& weight = node->input(i);
      const TensorType* stored = store.type_of(weight.name());
      const std::string linear = node->input(i + 2).name();
      if (stored == nullptr || !(*stored == weight.type()) || store.type_of(linear) != nullptr) {
        continue;
      }
      // The rule fits any linear term but zero to its weight, so the weight itself will serve.
      Tensor staging;
      store.insert(linear, store.read(weight.name(), staging));
    }
  }
}

}  // namespace tenterhook
