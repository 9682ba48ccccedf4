#include <gtest/gtest.h>

#if !defined(_WIN32)
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>
#include <set>

#include "core/copy.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/platform.h"
#include "core/random.h"
#include "core/thread_pool.h"
#include "cpu/isa.h"
#include "support/support.h"

namespace tenterhook {
namespace {

TEST(Shape, CountsAndCompares) {
  EXPECT_EQ(Shape().elements(), 1);
  EXPECT_EQ(Shape({2, 0, 3}).elements(), 0);
  EXPECT_EQ(Shape({kUnknown, 3}).elements(), kUnknown);
  EXPECT_TRUE(Shape({kUnknown, 3}).is_compatible_with({5, 3}));
  EXPECT_FALSE(Shape({kUnknown, 3}).is_compatible_with({3}));
  EXPECT_ERROR(kInvalidArgument, "at most 8", Shape({1, 1, 1, 1, 1, 1, 1, 1, 1}));
}

TEST(Tensor, RefusesWhatCannotFit) {
  const int64_t before = host_bytes_in_use();
  const int64_t huge = int64_t{1} << 40;
  EXPECT_ERROR(kResourceExhausted, "can't fit", Tensor({DType::kFloat32, {huge, huge}}));
  EXPECT_ERROR(kResourceExhausted, "Can't allocate", Tensor({DType::kFloat64, {huge, 8}}));
  {
    const Tensor held({DType::kFloat32, {10}});
    EXPECT_EQ(host_bytes_in_use(), before + 40);
  }
  EXPECT_EQ(host_bytes_in_use(), before);
}

TEST(Tensor, FormatsForLogs) {
  EXPECT_EQ(to_string(Tensor::scalar(DType::kFloat32, 0.1)), "0.1");
  EXPECT_EQ(to_string(Tensor::scalar(DType::kInt64, 123456789012)), "123456789012");
  EXPECT_EQ(to_string(Tensor::filled({DType::kBool, {2}}, 1)), "[TRUE TRUE]");
  EXPECT_EQ(to_string(Tensor::from_strings({"a", "%s"})), "[a %s]");
  EXPECT_EQ(to_string(Tensor::filled({DType::kInt32, {11}}, 0)), "[0 0 0 0 0 0 0 0 0 0 ...]");
}

TEST(Copier, CopiesExactlyItsLength) {
  std::vector<std::byte> from(200);
  for (size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(i + 1);
  for (int64_t bytes = 0; bytes < 150; ++bytes) {
    std::vector<std::byte> got(200);
    std::vector<std::byte> want(200);
    std::copy_n(from.begin(), bytes, want.begin() + 1);
    with_copier(bytes, [&](auto copy) { copy(got.data() + 1, from.data()); });
    EXPECT_EQ(got, want) << bytes;
  }
}

TEST(Hash, ChangesWithEveryBitAndLength) {
  std::set<uint64_t> seen;
  for (size_t length = 0; length < 70; ++length) {
    const std::string zeros(length, 0);
    ASSERT_TRUE(seen.insert(hash_bytes(zeros)).second);
    for (size_t bit = 0; bit < 8 * length; ++bit) {
      std::string bytes = zeros;
      bytes[bit / 8] = static_cast<char>(1 << bit % 8);
      ASSERT_TRUE(seen.insert(hash_bytes(bytes)).second) << length << " " << bit;
    }
  }
}

TEST(RandomStream, HasTheRightMoments) {
  constexpr int kDraws = 200'000;
  const RandomStream stream(1, random_key("moments"), 0);
  const auto expect_moments = [](const auto& draw, double mean, double variance) {
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < kDraws; ++i) {
      sum += draw(i);
      squares += (draw(i) - mean) * (draw(i) - mean);
    }
    EXPECT_NEAR(sum / kDraws, mean, 4 * std::sqrt(variance / kDraws));
    EXPECT_NEAR(squares / kDraws, variance, 0.015 * variance);
  };
  expect_moments([&](int i) { return stream.uniform(i); }, 0.5, 1.0 / 12);
  expect_moments([&](int i) { return stream.normal(i); }, 0, 1);
  expect_moments([&](int i) { return stream.truncated_normal(i); }, 0, 0.7737413);
  expect_moments([&](int i) { return stream.below(i, 7); }, 3, 4);
}

// Saved models continue their shuffles and dropout from these streams, so they must never change.
TEST(RandomStream, IsPinned) {
  EXPECT_EQ(random_key("a"), 0xaf63dc4c8601ec8cU);
  EXPECT_EQ(RandomStream(1, 2, 3).bits(4), 0xfb0ed5ee7a3743c0U);
}

int64_t sum_in_parallel(int threads, int64_t count) {
  std::atomic<int64_t> sum{0};
  parallel_for(threads, count, [&sum](int64_t task) { sum += task; });
  return sum;
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (int64_t count = 0; count < 2000; ++count) {
    ASSERT_EQ(sum_in_parallel(static_cast<int>(1 + count % 4), count % 50),
              count % 50 * (count % 50 - 1) / 2);
  }
}

TEST(ThreadPool, CarriesExceptionsBackAndAllowsNesting) {
  EXPECT_ERROR(kBadData, "task 7", parallel_for(2, 20, [](int64_t task) {
                 if (task == 7) fail(ErrorCode::kBadData, "task ", task);
               }));
  std::atomic<int64_t> total{0};
  parallel_for(2, 4, [&total](int64_t /*task*/) { total += sum_in_parallel(2, 10); });
  EXPECT_EQ(total, 180);
}

#if !defined(_WIN32)
TEST(ThreadPool, WorksInAForkedChild) {
  ASSERT_EQ(sum_in_parallel(2, 100), 4950);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(sum_in_parallel(2, 100) == 4950 ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}
#endif

TEST(FlushDenormals, RestoresTheCallersState) {
  volatile float smallest = std::numeric_limits<float>::min();
  volatile float half = 1;
  {
    const FlushDenormals flush;
    half = smallest / 2;
  }
  EXPECT_EQ(half, 0);
  half = smallest / 2;
  EXPECT_GT(half, 0);
}

TEST(Isa, ObeysItsCap) {
  EXPECT_EQ(&best_kernels(""), supported_kernels().front());
  EXPECT_STREQ(best_kernels("baseline").name, "baseline");
  for (const KernelTable* table : supported_kernels()) EXPECT_EQ(&best_kernels(table->name), table);
  EXPECT_STRNE(best_kernels("avx2").name, "avx512");
  EXPECT_ERROR(kInvalidArgument, "not \"sse\"", best_kernels("sse"));
}

}  // namespace
}  // namespace tenterhook
