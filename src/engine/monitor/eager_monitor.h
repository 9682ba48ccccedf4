#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "monitor/mirror_graph.h"
#include "monitor/monitor.h"

namespace tenterhook {

/// Runs eager code as the step. It can't know the model beforehand, so it adopts each variable and
/// iterator when a step first uses it, and that is when they take their restored state.
class EagerMonitor final : public Monitor, public EagerObserver {
 public:
  /// Runs one step and gives the values that it names, or nothing at the end of the input.
  using Body = std::function<std::optional<std::map<std::string, Value>>()>;

  EagerMonitor(std::shared_ptr<EagerGraph> eager, uint64_t seed);

  MirrorGraph& graph() const { return *graph_; }
  void set_body(Body body) { body_ = std::move(body); }
  /// Call before a step takes a batch from `iterator`.
  void follow(const std::shared_ptr<Iterator>& iterator, Host& host);

  bool load(RunContext& context, const Values& fetches, const Feeds& feeds) override;
  /// Returns the step's batches, unless it has changed a variable with them.
  void unload(RunContext& context) override;
  Outcome compute(RunContext& context) override;
  std::string computed_summary() override;

  void on_new_variable(const Value& variable) override;
  void on_use(const Value& variable, bool writes) override;
  void on_name(const std::string& name, const LateValue& make) override {
    graph_->set_late_value(name, make);
  }
  void on_collect(const std::string& key, const Value& value) override;
  Stream next_stream(const std::string& name) override;

 private:
  /// The steps in a row, up to `last_step`, that have made a variable of one name.
  struct Streak {
    int64_t last_step = -1;
    int steps = 0;
  };

  void check_can_restore(const NamedTensors& variables, const std::string& prefix) override;
  /// Keeps the step's first loss, unless another is not finite or `takes_precedence`.
  void note_loss(const Value& loss, bool takes_precedence);

  std::shared_ptr<EagerGraph> eager_;
  std::shared_ptr<MirrorGraph> graph_;
  Value eager_step_;
  Body body_;
  std::map<std::string, Streak> new_variables_;

  // Of the step in progress.
  int64_t step_ = 0;
  std::map<std::shared_ptr<Iterator>, Iterator::Place> first_places_;
  bool has_written_ = false;
  Value loss_;
  Values summaries_;
  std::map<std::string, int64_t> draws_;
};

}  // namespace tenterhook
