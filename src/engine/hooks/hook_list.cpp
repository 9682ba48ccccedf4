#include "hooks/hook_list.h"

namespace tenterhook {

void HookList::schedule() {
  for (Entry& entry : entries_) {
    entry.due = entry.hook->next_due(context_);
    entry.check = entry.hook->next_check(context_);
  }
  find_first_due();
}

void HookList::before_run(int64_t steps_run, double now, RunRequest& request) {
  for (Entry& entry : entries_) {
    entry.is_active = entry.due.has_come(steps_run, now);
    if (!entry.is_active) continue;
    RunRequest& own = entry.request;
    own.clear();
    entry.hook->before_run(context_, own);
    request.fetches.insert(request.fetches.end(), own.fetches.begin(), own.fetches.end());
    request.feeds.insert(request.feeds.end(), own.feeds.begin(), own.feeds.end());
    request.trace = request.trace || own.trace;
  }
}

void HookList::after_run(Plan& plan, size_t first, const Trace& trace) {
  for (Entry& entry : entries_) {
    if (!entry.is_active) continue;
    const size_t count = entry.request.fetches.size();
    entry.hook->after_run(context_, {plan, first, count, entry.request.trace ? &trace : nullptr});
    entry.due = entry.hook->next_due(context_);
    first += count;
  }
  find_first_due();
}

void HookList::after_late_run(int64_t steps_before, double now, Plan& plan) {
  for (Entry& entry : entries_) {
    entry.is_active = entry.hook->can_wait() && entry.due.has_come(steps_before, now);
    entry.request.clear();
  }
  after_run(plan, 0, {});
}

void HookList::after_step(int64_t steps_run, double now) {
  for (Entry& entry : entries_) {
    if (!entry.check.has_come(steps_run, now)) continue;
    entry.hook->after_step(context_);
    entry.check = entry.hook->next_check(context_);
  }
  find_first_due();
}

void HookList::find_first_due() {
  const auto earlier = [](const Due& a, const Due& b) {
    return Due{std::min(a.steps_run, b.steps_run), std::min(a.time, b.time)};
  };
  first_due_ = first_check_ = Due::never();
  for (const Entry& entry : entries_) {
    first_due_ = earlier(first_due_, entry.due);
    first_check_ = earlier(first_check_, entry.check);
  }
}

}  // namespace tenterhook
