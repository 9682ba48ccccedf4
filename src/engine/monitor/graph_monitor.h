#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "hooks/same_model.h"
#include "monitor/batch_reads.h"
#include "monitor/monitor.h"

namespace tenterhook {

/// Runs fetches of a graph in the user's own session, natively.
class GraphMonitor final : public Monitor {
 public:
  GraphMonitor(std::shared_ptr<Session> session, BatchReads reads) : reads_(std::move(reads)) {
    session_ = std::move(session);
    const FinalityScope open(*session_->graph(), false);
    session_->graph()->global_step();
  }

  bool load(RunContext& context, const Values& fetches, const Feeds& feeds) override {
    if (fetches != fetches_ || had_feeds_ || !feeds.empty()) {
      needed_ = needed_reads(reads_, fetches, feeds);
      fetches_ = fetches;
      had_feeds_ = !feeds.empty();
    }
    return load_batches(needed_, *session_, context.host());
  }

  void unload(RunContext& context) override { return_batches(needed_, context.host()); }

  // Judged by the last step's iterators or, if it had none, by all.
  bool is_exhausted() const override {
    const auto is_spent = [](const auto& read) { return !read->iterator()->source().has_next(); };
    if (!needed_.empty()) return std::any_of(needed_.begin(), needed_.end(), is_spent);
    return !reads_.empty() && std::all_of(reads_.begin(), reads_.end(), is_spent);
  }

 private:
  void check_can_restore(const NamedTensors& variables, const std::string& prefix) override {
    check_same_model(*session_->graph(), types_of(variables), checkpoint_belongs(prefix));
  }

  void before_open(Host& host) override {
    for (const auto& read : reads_) iterators_.follow(read->iterator(), host);
  }

  BatchReads reads_;
  BatchReads needed_;
  Values fetches_;
  bool had_feeds_ = false;
};

}  // namespace tenterhook
