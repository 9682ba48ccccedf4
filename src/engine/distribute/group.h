#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "distribute/transport.h"

namespace tenterhook {

/// Members that work in step, and stop together if one can't.
///
/// Everything that they do together starts with a vote, and all votes have one size. So a member
/// that has failed, or ended, can answer whichever vote the others come to next, and nobody is left
/// waiting in an exchange that will not happen.
class Group {
 public:
  enum class Topic : int64_t {
    kOpen,
    kClose,
    kFailure,
    kExit,
    kStep,
    kChanges,
    kTime,
    kSum,
    kGather,
    kBytes,
    kDevice,
  };

  struct Vote {
    Topic topic;
    /// Must be the same for all.
    uint64_t detail = 0;
    int64_t count = 0;
    double number = 0;
  };

  /// `noun` is what messages call a member.
  Group(std::shared_ptr<Transport> transport, std::string noun);

  int rank() const { return transport_->rank(); }
  int size() const { return transport_->size(); }
  /// Only for an exchange that has just been voted on.
  Transport& transport() { return *transport_; }

  /// Starts a piece of work, which all must name alike. If it `may_be_alone` and all the others
  /// have ended, gives false. Otherwise close() must follow, unless this throws.
  bool open(std::string_view work, bool may_be_alone = false);
  /// Ends it, and tells the others of any `failure`. After a failure anywhere it waits until all
  /// have tidied up, and then throws on the members that have not yet reported one.
  void close(const std::optional<Error>& failure);
  /// Answers votes until every member has called this.
  void exit();

  /// Each member's vote. Throws if one has failed or ended, or votes on something else.
  const std::vector<Vote>& vote(const Vote& own);
  /// The root's bytes.
  std::string broadcast(std::string bytes, int root);
  /// Each member's bytes.
  std::vector<std::string> gather(std::string_view own);

 private:
  void cast(const Vote& own, std::string message = {});
  std::optional<int> first_voting(Topic topic) const;

  std::shared_ptr<Transport> transport_;
  std::string noun_;
  std::vector<Vote> votes_;
  /// What all have heard of in this piece of work.
  std::optional<Error> failure_;
};

}  // namespace tenterhook
