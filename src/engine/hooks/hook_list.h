#pragma once

#include <algorithm>
#include <vector>

#include "hooks/hook.h"

namespace tenterhook {

/// A run's hooks, in order, and when each is next due. `now` is always the host's time.
class HookList {
 public:
  explicit HookList(RunContext& context) : context_(context) {}

  void begin(const Hooks& hooks, RunSetup& setup) {
    for (const auto& hook : hooks) entries_.emplace_back(Entry{hook}).hook->begin(setup);
  }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (const Entry& entry : entries_) visit(*entry.hook);
  }
  /// Tells every hook of an event.
  void notify(void (Hook::*event)(RunContext&)) const {
    for_each([&](Hook& hook) { (hook.*event)(context_); });
  }

  /// Asks each hook when it is first due.
  void schedule();

  /// Whether any hook wants to see the step that comes after `steps_run` others.
  bool any_due(int64_t steps_run, double now) const { return first_due_.has_come(steps_run, now); }
  /// The same, among the hooks for which an accelerator must stop.
  bool any_prompt_due(int64_t steps_run, double now) const {
    return std::any_of(entries_.begin(), entries_.end(), [=](const Entry& entry) {
      return entry.due.has_come(steps_run, now) && !entry.hook->can_wait();
    });
  }

  /// Calls before_run() on the hooks that are due, and appends what they ask for to `request`.
  void before_run(int64_t steps_run, double now, RunRequest& request);
  /// Calls after_run() on those same hooks, whose values start at the plan's result `first`.
  void after_run(Plan& plan, size_t first, const Trace& trace);
  /// Calls after_run() on the hooks that were due for a step that has run ahead of them.
  void after_late_run(int64_t steps_before, double now, Plan& plan);

  bool any_check_due(int64_t steps_run, double now) const {
    return first_check_.has_come(steps_run, now);
  }
  /// Calls after_step() on the hooks whose checks are due.
  void after_step(int64_t steps_run, double now);

 private:
  struct Entry {
    std::shared_ptr<Hook> hook;
    Due due = Due::always();
    Due check = Due::never();
    bool is_active = false;
    RunRequest request = {};
  };

  void find_first_due();

  RunContext& context_;
  std::vector<Entry> entries_;
  Due first_due_ = Due::always();
  Due first_check_ = Due::never();
};

}  // namespace tenterhook
