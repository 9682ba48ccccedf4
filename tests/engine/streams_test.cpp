#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "core/random.h"
#include "data/device_batches.h"
#include "data/stream_source.h"
#include "streams/chunk_reader.h"
#include "streams/csv_reader.h"
#include "streams/text_values.h"
#include "support/memory_file_system.h"
#include "support/support.h"

namespace tenterhook {
namespace {

TEST(TextValues, NumbersAreTheNearestDoubles) {
  const RandomStream random(3, 0, 0);
  for (uint64_t i = 0; i < 20000; ++i) {
    const double scale = std::pow(10.0, static_cast<double>(random.below(3 * i, 61)) - 30);
    const double value = static_cast<double>(random.bits(3 * i + 1) >> 11) * 0x1p-53 * scale;
    std::array<char, 100> letters{};
    const int digits = static_cast<int>(random.below(3 * i + 2, 19));
    std::snprintf(letters.data(), letters.size(), i % 2 == 0 ? "%.*g" : "-%.*f", digits, value);
    double parsed = 0;
    ASSERT_TRUE(parse_plain_number(letters.data(), '.', parsed)) << letters.data();
    ASSERT_EQ(parsed, std::strtod(letters.data(), nullptr)) << letters.data();
  }
}

TEST(TextValues, WhatIsNoValueIsRefused) {
  for (const char* word : {"", "-", ".", "1e", "1.2.3", "1,23,4", "0x10", "1 2", "--1", "12abc"}) {
    EXPECT_FALSE(parse_number(word, '.', true)) << word;
  }
  EXPECT_EQ(parse_number("1.234,5", ',', true), 1234.5);
  EXPECT_FALSE(parse_number("1.234", ',', false));
  EXPECT_TRUE(starts_like_date("2024/02/29 12:00"));
  EXPECT_FALSE(starts_like_date("29-02-2024"));
}

class Chunks : public testing::Test {
 protected:
  std::unique_ptr<ChunkReader> reader_of(const std::string& csv, ChunkSize size) {
    files.put(in_model("a.csv"), csv);
    const auto open = [this](int32_t /*file*/, const std::atomic<bool>& is_cancelled) {
      return open_csv(files, in_model("a.csv"), {}, {{"x"}}, &is_cancelled);
    };
    return std::make_unique<ChunkReader>(open, std::vector<int32_t>{0, 1}, 1, size);
  }

  MemoryFileSystem files;
  FakeHost host;
};

TEST_F(Chunks, RunOnAcrossFilesAndSayWhereEachRowIsFrom) {
  const auto reader = reader_of("x,y\n1,a\n\n2,\"b\nc\"\n3,d\n", {4, 1000});
  const auto first = reader->next(host);
  EXPECT_EQ(first->columns[0].numbers, (Numbers{1, 2, 3, 1}));
  EXPECT_EQ(first->lines, (std::vector<int64_t>{2, 4, 6, 2}));
  EXPECT_EQ(first->files, (std::vector<int32_t>{0, 0, 0, 1}));
  EXPECT_EQ(reader->next(host)->rows(), 2);
  EXPECT_EQ(reader->next(host)->rows(), 0);
}

TEST_F(Chunks, KeepThrowingWhatTheirThreadThrew) {
  const auto reader = reader_of("x,y\n1,1\n2,2\nthree,3\n", {2, 1000});
  EXPECT_EQ(reader->next(host)->rows(), 2);
  EXPECT_ERROR(kBadData, "Line 4 of `/model/a.csv` has `three`", reader->next(host));
  EXPECT_ERROR(kBadData, "Line 4", reader->next(host));
}

/// Windows of the numbers from 0 up. It can fail once.
class CountingReader final : public WindowReader {
 public:
  CountingReader(int64_t rows, int64_t window, int64_t failing_read = -1)
      : values_(rows), window_(window), reads_left_(failing_read) {
    std::iota(values_.begin(), values_.end(), 0);
  }

  void open(uint32_t /*order*/) override { first_ = count_ = 0; }

  int64_t advance() override {
    first_ += count_;
    return count_ = std::min(window_, static_cast<int64_t>(values_.size()) - first_);
  }

  StreamWindow read() override {
    if (reads_left_-- == 0) fail(ErrorCode::kIo, "planned");
    return {{{DType::kFloat64, {&values_[first_]}}}, {nullptr}, count_};
  }

 private:
  Numbers values_;
  int64_t window_;
  int64_t reads_left_;
  int64_t first_ = 0;
  int64_t count_ = 0;
};

StreamSource counting_stream(int64_t rows, int64_t window, const StreamOptions& options,
                             int64_t failing_read = -1) {
  return {BatchLayout({{"x", {DType::kFloat32, {}}}}),
          std::make_unique<CountingReader>(rows, window, failing_read), options};
}

/// Each batch's values, and then its epoch.
std::vector<Numbers> streamed_batches(Source& source, int64_t skipped = 0) {
  FakeHost host;
  source.start(host, 5, 0);
  source.skip(skipped);
  std::vector<Numbers> batches;
  while (const int64_t rows = source.next()) {
    batches.push_back(first_rows(source.blocks()[0], rows).values());
    batches.back().push_back(static_cast<double>(source.epoch()) + (source.ends_epoch() ? 0.5 : 0));
  }
  return batches;
}

TEST(StreamSource, GivesTheBatchesOfATableAndResumesAtAnyOfThem) {
  for (uint64_t round = 0; round < 200; ++round) {
    const RandomStream random(11, 0, round);
    const int64_t rows = 1 + random.below(0, 30);
    const int64_t window = 1 + random.below(1, 12);
    StreamOptions options{{1 + random.below(2, 9), 1 + random.below(3, 4), false, round % 2 == 0},
                          1 + random.below(4, 6),
                          round % 3 != 0};
    Numbers values(rows);
    std::iota(values.begin(), values.end(), 0);
    TableSource table(BatchLayout({{"x", {DType::kFloat32, {}}}}),
                      {{DType::kFloat64, {values.data()}}}, rows, options.batching);
    StreamSource in_order = counting_stream(rows, window, options);
    ASSERT_EQ(streamed_batches(in_order), streamed_batches(table)) << round;

    options.batching.shuffle = true;
    StreamSource shuffled = counting_stream(rows, window, options);
    const std::vector<Numbers> all = streamed_batches(shuffled);
    const int64_t skipped = random.below(5, all.size() + 1);
    StreamSource resumed = counting_stream(rows, window, options);
    ASSERT_EQ(streamed_batches(resumed, skipped), std::vector(all.begin() + skipped, all.end()))
        << round;
  }
}

TEST(StreamSource, ShufflesWithinItsBuffer) {
  StreamSource source = counting_stream(100, 50, {{100, 2, true}, 25});
  const std::vector<Numbers> epochs = streamed_batches(source);
  EXPECT_FALSE(std::equal(epochs[0].begin(), epochs[0].end() - 1, epochs[1].begin()));
  Numbers first(epochs[0].begin(), epochs[0].end() - 1);
  EXPECT_FALSE(std::is_sorted(first.begin(), first.end()));
  for (auto part = first.begin(); part != first.end(); part += 25) std::sort(part, part + 25);
  for (size_t i = 0; i < first.size(); ++i) EXPECT_EQ(first[i], i);
}

TEST(StreamSource, LosesNoRowToAFailure) {
  StreamSource source = counting_stream(9, 4, {{3}}, 1);
  FakeHost host;
  source.start(host, 1, 0);
  source.next();
  EXPECT_ERROR(kIo, "planned", source.next());
  ASSERT_EQ(source.next(), 3);
  EXPECT_EQ(source.blocks()[0].values(), (Numbers{3, 4, 5}));
}

}  // namespace
}  // namespace tenterhook
