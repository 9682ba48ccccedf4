#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include "distribute/transport.h"

namespace tenterhook {
namespace {

/// Where the threads show each other their memory.
class Meeting {
 public:
  struct Offer {
    const void* from;
    void* to;
  };

  explicit Meeting(int count) : offers_(count) {}

  int size() const { return static_cast<int>(offers_.size()); }

  /// Calls `use` while every thread's offer stands.
  template <typename Use>
  void hold(int rank, Offer offer, const Use& use) {
    offers_[rank] = offer;
    wait_for_all();
    use(offers_);
    wait_for_all();
  }

 private:
  void wait_for_all() {
    constexpr int kYields = 200;
    const uint64_t round = round_;
    if (++arrived_ == size()) {
      arrived_ = 0;
      const std::lock_guard lock(mutex_);
      ++round_;
      return is_over_.notify_all();
    }
    for (int i = 0; i < kYields; ++i) {
      if (round_ != round) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    is_over_.wait(lock, [&] { return round_ != round; });
  }

  std::vector<Offer> offers_;
  std::atomic<int> arrived_ = 0;
  std::atomic<uint64_t> round_ = 0;
  std::mutex mutex_;
  std::condition_variable is_over_;
};

using Offers = std::vector<Meeting::Offer>;

/// Adds a range of every thread's numbers, in their order, and gives each thread the sums.
template <typename Real>
void add_range(const Offers& offers, int64_t first, int64_t end) {
  constexpr int64_t kTile = 2048;
  for (; first < end; first += kTile) {
    const int64_t count = std::min(kTile, end - first);
    Real* sums = static_cast<Real*>(offers[0].to) + first;
    std::copy_n(static_cast<const Real*>(offers[0].from) + first, count, sums);
    for (size_t i = 1; i < offers.size(); ++i) {
      const Real* terms = static_cast<const Real*>(offers[i].from) + first;
      std::transform(sums, sums + count, terms, sums, std::plus<>());
    }
    for (size_t i = 1; i < offers.size(); ++i) {
      std::copy_n(sums, count, static_cast<Real*>(offers[i].to) + first);
    }
  }
}

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(std::shared_ptr<Meeting> meeting, int rank)
      : meeting_(std::move(meeting)), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return meeting_->size(); }

  void exchange(const void* own, void* all, int64_t bytes) override {
    collect(own, all, [bytes](size_t /*member*/) { return bytes; });
  }

  void gather(const void* own, void* all, const std::vector<int64_t>& bytes) override {
    collect(own, all, [&bytes](size_t member) { return bytes[member]; });
  }

  void sum(const Tensor& own, const Tensor& total) override {
    meeting_->hold(rank_, {own.raw(), total.raw()}, [&](const Offers& offers) {
      const auto add = own.dtype() == DType::kFloat32 ? add_range<float> : add_range<double>;
      add(offers, own.elements() * rank_ / size(), own.elements() * (rank_ + 1) / size());
    });
  }

  void broadcast(void* data, int64_t bytes, int root) override {
    meeting_->hold(rank_, {data, nullptr}, [&](const Offers& offers) {
      if (rank_ != root) std::memcpy(data, offers[root].from, bytes);
    });
  }

 private:
  template <typename BytesOf>
  void collect(const void* own, void* all, const BytesOf& bytes_of) {
    meeting_->hold(rank_, {own, nullptr}, [&](const Offers& offers) {
      auto* to = static_cast<std::byte*>(all);
      for (size_t i = 0; i < offers.size(); ++i) {
        to = std::copy_n(static_cast<const std::byte*>(offers[i].from), bytes_of(i), to);
      }
    });
  }

  std::shared_ptr<Meeting> meeting_;
  int rank_;
};

}  // namespace

std::vector<std::shared_ptr<Transport>> thread_transports(int count) {
  const auto meeting = std::make_shared<Meeting>(count);
  std::vector<std::shared_ptr<Transport>> transports;
  transports.reserve(count);
  for (int rank = 0; rank < count; ++rank) {
    transports.push_back(std::make_shared<ThreadTransport>(meeting, rank));
  }
  return transports;
}

}  // namespace tenterhook
