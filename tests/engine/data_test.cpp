#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/memory.h"
#include "data/table_source.h"
#include "support/support.h"

namespace tenterhook {
namespace {

/// The batches of a table whose one column counts its rows from 0.
std::vector<Numbers> batches_of(int64_t rows, Batching batching, uint64_t stream = 0,
                                int64_t skipped = 0) {
  Numbers column(rows);
  std::iota(column.begin(), column.end(), 0);
  TableSource source(BatchLayout({{"row", {DType::kFloat32, {}}}}),
                     {{DType::kFloat64, {column.data()}}}, rows, batching);
  FakeHost host;
  source.start(host, 1, stream);
  source.skip(skipped);
  std::vector<Numbers> batches;
  for (int64_t size = source.next(); size > 0; size = source.next()) {
    batches.push_back(source.blocks()[0].values());
    batches.back().resize(size);
  }
  return batches;
}

TEST(TableSource, RunsOnAcrossEpochsAndEndsShort) {
  using Batches = std::vector<Numbers>;
  EXPECT_EQ(batches_of(5, {2, 1, false}), Batches({{0, 1}, {2, 3}, {4}}));
  EXPECT_EQ(batches_of(3, {4, 3, false}), Batches({{0, 1, 2, 0}, {1, 2, 0, 1}, {2}}));
  EXPECT_EQ(batches_of(2, {1'000'000'000'000, 2, false}), Batches({{0, 1, 0, 1}}));
  EXPECT_EQ(batches_of(0, {4, Batching::kEndless, true}), Batches());
}

TEST(TableSource, ShufflesEachEpochAfresh) {
  for (const int64_t rows : {20, 64, 1025, 3000}) {
    const auto rows_in_order = [rows](int64_t batch_size, uint64_t stream) {
      Numbers seen;
      for (const Numbers& batch : batches_of(rows, {batch_size, 2, true}, stream)) {
        seen.insert(seen.end(), batch.begin(), batch.end());
      }
      return seen;
    };
    const Numbers seen = rows_in_order(7, 0);
    EXPECT_EQ(rows_in_order(1500, 0), seen);
    EXPECT_NE(rows_in_order(7, 1), seen);
    Numbers first(seen.begin(), seen.begin() + rows);
    Numbers second(seen.begin() + rows, seen.end());
    EXPECT_NE(first, second);
    std::sort(first.begin(), first.end());
    std::sort(second.begin(), second.end());
    EXPECT_EQ(first, batches_of(rows, {rows, 1, false})[0]);
    EXPECT_EQ(second, first);
  }
}

TEST(TableSource, ReadsOnlyItsChosenRows) {
  Numbers column(300);
  std::iota(column.begin(), column.end(), 0);
  Integers chosen;
  for (int64_t row = 0; row < 300; ++row) {
    if (row > 150 || row % 7 < 4) chosen.push_back(row);
  }
  for (const bool shuffles : {false, true}) {
    TableSource source(BatchLayout({{"row", {DType::kFloat32, {}}}}),
                       {{DType::kFloat64, {column.data()}}}, 300, {300, 1, shuffles});
    source.choose_rows(chosen);
    FakeHost host;
    source.start(host, 1, 0);
    const int64_t rows = source.next();
    Numbers seen = source.blocks()[0].values();
    seen.resize(rows);
    if (shuffles) std::sort(seen.begin(), seen.end());
    EXPECT_EQ(seen, Numbers(chosen.begin(), chosen.end()));
  }
}

TEST(TableSource, BytesGiveTheBatchesThatTheirNumbersWould) {
  constexpr int64_t kRows = 100;
  constexpr int64_t kWidth = 19;
  std::vector<uint8_t> bytes(kRows * kWidth);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(i * 7);
  const Numbers numbers(bytes.begin(), bytes.end());
  ColumnData narrow{ColumnData::kByte, {}};
  ColumnData wide{DType::kFloat64, {}};
  for (int64_t lane = 0; lane < kWidth; ++lane) {
    narrow.lanes.push_back(&bytes[lane * kRows]);
    wide.lanes.push_back(&numbers[lane * kRows]);
  }
  // Columns of both kinds take turns in the first block, in another order than they are given.
  const BatchLayout layout({{"c", {DType::kFloat32, {kWidth}}},
                            {"b", {DType::kFloat32, {kWidth}}},
                            {"i", {DType::kInt64, {kWidth}}},
                            {"a", {DType::kFloat32, {kWidth}}}});
  for (const Batching batching : {Batching{32, 2, true}, {32, 2, false}, {32, 1, false}}) {
    TableSource source(layout, {narrow, wide, narrow, narrow}, kRows, batching);
    TableSource reference(layout, {wide, wide, wide, wide}, kRows, batching);
    FakeHost host;
    reference.start(host, 1, 0);
    const int64_t before = host_bytes_in_use();
    source.start(host, 1, 0);
    EXPECT_LE(host_bytes_in_use() - before, kRows * (kWidth * (3 + 4) + 4));
    EXPECT_FALSE(source.records());
    while (const int64_t rows = reference.next()) {
      ASSERT_EQ(source.next(), rows);
      for (const size_t i : {0, 1}) {
        EXPECT_EQ(source.blocks()[i].values(), reference.blocks()[i].values());
      }
    }
    EXPECT_EQ(source.next(), 0);
  }
}

TEST(TableSource, GathersInPlaceIfThereIsNoRoomToPack) {
  // Every lane is the same memory, so the table is small but its records would take a terabyte.
  constexpr int64_t kRows = int64_t{1} << 20;
  constexpr int64_t kWidth = int64_t{1} << 18;
  Numbers column(kRows);
  std::iota(column.begin(), column.end(), 0);
  for (const bool shuffles : {false, true}) {
    const Batching batching{3, 2, shuffles};
    TableSource source(BatchLayout({{"row", {DType::kFloat32, {kWidth}}}}),
                       {{DType::kFloat64, std::vector<const void*>(kWidth, column.data())}}, kRows,
                       batching);
    TableSource packed(BatchLayout({{"row", {DType::kFloat32, {}}}}),
                       {{DType::kFloat64, {column.data()}}}, kRows, batching);
    FakeHost host;
    for (TableSource* each : {&source, &packed}) {
      each->start(host, 1, 0);
      each->skip(kRows / 3 - 1);
    }
    EXPECT_FALSE(source.records());
    EXPECT_TRUE(packed.records());
    // The second of these batches runs on into the next epoch.
    for (int batch = 0; batch < 3; ++batch) {
      ASSERT_EQ(source.next(), packed.next());
      for (int64_t row = 0; row < 3; ++row) {
        EXPECT_EQ(source.blocks()[0].at(row * kWidth), packed.blocks()[0].at(row));
        EXPECT_EQ(source.blocks()[0].at((row + 1) * kWidth - 1), packed.blocks()[0].at(row));
      }
    }
  }
}

TEST(TableSource, SkipsToAnyBatch) {
  for (const Batching batching :
       {Batching{4, 3, true}, {5, 2, true}, {25, 4, true}, {3, 1, false}}) {
    const auto all = batches_of(10, batching);
    for (size_t skipped = 0; skipped <= all.size(); ++skipped) {
      EXPECT_EQ(batches_of(10, batching, 0, skipped),
                decltype(all)(all.begin() + skipped, all.end()));
    }
  }
}

TEST(TableSource, ShufflesUniformly) {
  std::map<Numbers, int> counts;
  for (const Numbers& order : batches_of(3, {3, 6000, true})) ++counts[order];
  ASSERT_EQ(counts.size(), 6U);
  for (const auto& entry : counts) EXPECT_NEAR(entry.second, 1000, 120);
}

TEST(TableSource, PacksColumnsIntoBlocksByName) {
  const Numbers wide = {1, 2, 3, 4};
  const std::vector<int32_t> whole = {7, kMissingInteger};
  const BatchLayout layout(
      {{"z", {DType::kFloat32, {2}}}, {"a", {DType::kFloat32, {}}}, {"y", {DType::kInt32, {}}, 1}});
  for (const int64_t epochs : {1, 2}) {
    TableSource source(layout,
                       {{DType::kFloat64, {wide.data(), &wide[2]}},
                        {DType::kInt32, {whole.data()}},
                        {DType::kInt32, {whole.data()}}},
                       2, {2, epochs, false});
    FakeHost host;
    source.start(host, 1, 0);
    ASSERT_EQ(source.next(), 2);
    EXPECT_EQ(to_string(source.blocks()[0]), "[7 1 3 NaN 2 4]");
    EXPECT_EQ(source.blocks()[1].values(), Numbers({7, kMissingInteger}));
    EXPECT_EQ(source.epoch(), 1);
  }
}

}  // namespace
}  // namespace tenterhook
