#include "distribute/group.h"

#include <algorithm>
#include <utility>

#include "core/hash.h"

namespace tenterhook {

Group::Group(std::shared_ptr<Transport> transport, std::string noun)
    : transport_(std::move(transport)), noun_(std::move(noun)), votes_(transport_->size()) {}

std::optional<int> Group::first_voting(Topic topic) const {
  for (int member = 0; member < size(); ++member) {
    if (votes_[member].topic == topic) return member;
  }
  return std::nullopt;
}

// A failure's vote has its code as the detail, and the length of its message as the count.
void Group::cast(const Vote& own, std::string message) {
  transport_->exchange(&own, votes_.data(), sizeof(Vote));
  const auto differs = [&own](const Vote& other) {
    return other.topic != own.topic || other.detail != own.detail;
  };
  if (const std::optional<int> failed = first_voting(Topic::kFailure)) {
    message.resize(votes_[*failed].count);
    transport_->broadcast(message.data(), votes_[*failed].count, *failed);
    failure_ = Error(static_cast<ErrorCode>(votes_[*failed].detail),
                     text("Stopped because ", noun_, " ", *failed, " failed.\n", message));
  } else if (const std::optional<int> ended = first_voting(Topic::kExit)) {
    failure_ = Error(ErrorCode::kUnavailable,
                     text("Stopped because ", noun_, " ", *ended,
                          " has ended.\nLook for an error of its own, above this one."));
  } else if (std::any_of(votes_.begin(), votes_.end(), differs)) {
    failure_ = Error(ErrorCode::kInvalidArgument,
                     text("The ", noun_,
                          "s are not doing the same thing.\nEach must make the same "
                          "calls, in the same order, with the same model and settings."));
  }
}

const std::vector<Group::Vote>& Group::vote(const Vote& own) {
  if (!failure_) cast(own);
  if (failure_) throw Error(*failure_);
  return votes_;
}

bool Group::open(std::string_view work, bool may_be_alone) {
  cast({Topic::kOpen, hash_bytes(work)});
  if (!failure_) return true;
  const auto has_ended = [](const Vote& vote) { return vote.topic == Topic::kExit; };
  if (may_be_alone && std::count_if(votes_.begin(), votes_.end(), has_ended) == size() - 1) {
    failure_.reset();
  } else {
    close(std::nullopt);
  }
  return false;
}

void Group::close(const std::optional<Error>& failure) {
  if (!failure_ && failure) {
    const std::string message = failure->what();
    cast({Topic::kFailure, static_cast<uint64_t>(failure->code()),
          static_cast<int64_t>(message.size())},
         message);
  } else if (!failure_) {
    cast({Topic::kClose});
  }
  if (!failure_) return;
  const Error heard = *failure_;
  cast({Topic::kClose});
  failure_.reset();
  if (!failure) throw Error(heard);
}

void Group::exit() {
  const auto is_exiting = [](const Vote& vote) { return vote.topic == Topic::kExit; };
  do {
    cast({Topic::kExit});
  } while (!std::all_of(votes_.begin(), votes_.end(), is_exiting));
}

std::string Group::broadcast(std::string bytes, int root) {
  const Vote own{Topic::kBytes, static_cast<uint64_t>(root), static_cast<int64_t>(bytes.size())};
  const int64_t length = vote(own)[root].count;
  bytes.resize(length);
  transport_->broadcast(bytes.data(), length, root);
  return bytes;
}

std::vector<std::string> Group::gather(std::string_view own) {
  std::vector<int64_t> lengths;
  size_t total = 0;
  for (const Vote& each : vote({Topic::kBytes, ~uint64_t{0}, static_cast<int64_t>(own.size())})) {
    total += lengths.emplace_back(each.count);
  }
  std::string all(total, '\0');
  transport_->gather(own.data(), all.data(), lengths);
  std::vector<std::string> parts;
  size_t offset = 0;
  for (const int64_t length : lengths) {
    parts.push_back(all.substr(offset, length));
    offset += length;
  }
  return parts;
}

}  // namespace tenterhook
