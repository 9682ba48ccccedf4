#include <gtest/gtest.h>

#include <numeric>

#include "core/random.h"
#include "io/bytes.h"
#include "io/checkpoint_directory.h"
#include "io/events.h"
#include "io/gzip.h"
#include "io/npy.h"
#include "io/records.h"
#include "io/sorted_table.h"
#include "streams/csv_reader.h"
#include "streams/example.h"
#include "streams/example_reader.h"
#include "support/memory_file_system.h"
#include "support/support.h"
#include "io/array_files.h"

// Any damage must give a result or an engine error. These count for most under the sanitizers.

namespace tenterhook {
namespace {

constexpr uint64_t kRounds = 1500;

void mutate(std::string& bytes, uint64_t round) {
  if (bytes.empty()) return;
  const RandomStream random(7, 0, round);
  const size_t at = random.below(0, bytes.size());
  const auto letter = static_cast<char>(random.bits(1));
  const size_t length = 1 + random.below(2, 9);
  const uint64_t kind = round % 5;
  if (kind == 0) bytes[at] = letter;
  if (kind == 1) bytes[at] = static_cast<char>(bytes[at] ^ (1 << length % 8));
  if (kind == 2) bytes.resize(at);
  if (kind == 3) bytes.insert(at, length, letter);
  if (kind == 4) bytes.replace(at, length, length, '\xff');
}

/// Runs `damage_and_read` on a fresh copy of the files for each round, and counts the errors.
uint64_t count_refusals(const MemoryFileSystem& intact,
                        const std::function<void(MemoryFileSystem&, uint64_t)>& damage_and_read) {
  uint64_t refusals = 0;
  for (uint64_t round = 0; round < kRounds; ++round) {
    MemoryFileSystem files;
    for (const auto& [path, bytes] : intact.snapshot()) files.put(path, bytes);
    try {
      damage_and_read(files, round);
    } catch (const Error& error) {
      EXPECT_TRUE(error.code() == ErrorCode::kDataLoss || error.code() == ErrorCode::kUnavailable)
          << error.what();
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "`/model", error.what());
      ++refusals;
    }
  }
  return refusals;
}

MemoryFileSystem loaded(const std::string& directory) {
  MemoryFileSystem files;
  files.load(fixture(directory));
  return files;
}

TEST(FileMutation, OfACheckpointNeverGivesOtherValues) {
  MemoryFileSystem intact = loaded("sharded");
  const NamedTensors expected = read_bundle(intact, in_model("model.ckpt-547"));
  const Strings names = intact.list("");
  const uint64_t refusals = count_refusals(intact, [&](MemoryFileSystem& files, uint64_t round) {
    mutate(files.content(in_model(names[round % names.size()])), round);
    FakeHost host;
    const auto restored = CheckpointDirectory(files, MemoryFileSystem::kDirectory).restore(host);
    for (const auto& [name, tensor] : expected) {
      ASSERT_EQ(bytes_of(restored.value().tensors.at(name)), bytes_of(tensor));
    }
  });
  EXPECT_GT(refusals, kRounds / 2);
}

// With its checksums made right again, the damage reaches the code behind them.
TEST(FileMutation, OfAnIndexEntryIsRefusedCleanly) {
  const uint64_t refusals =
      count_refusals(loaded("sharded"), [](MemoryFileSystem& files, uint64_t round) {
        std::string& bytes = files.content(in_model("model.ckpt-547.index"));
        SortedTable index = decode_table(bytes);
        mutate(std::next(index.begin(), RandomStream(1, 0, round).below(0, index.size()))->second,
               round);
        bytes = encode_table(index);
        read_bundle(files, in_model("model.ckpt-547"));
      });
  EXPECT_GT(refusals, kRounds / 2);
}

TEST(FileMutation, OfNamedArraysIsRefusedCleanly) {
  const ArrayFile content{
      {{"w\"\n", floats({2, 3}, {1, 2, 3, 4, 5, 6})}, {"flag", Tensor::scalar(DType::kBool, 1)}},
      {{"format", "pt"}}};
  const std::string path = in_model("arrays");
  for (const bool is_npz : {false, true}) {
    MemoryFileSystem intact;
    intact.make_directory(MemoryFileSystem::kDirectory);
    (is_npz ? write_npz : write_safetensors)(intact, path, content);
    const auto read = is_npz ? read_npz : read_safetensors;
    EXPECT_EQ(read(intact, path).arrays.at(0).first, content.arrays[0].first);
    const uint64_t refusals = count_refusals(intact, [&](MemoryFileSystem& files, uint64_t round) {
      mutate(files.content(path), round);
      const ArrayFile found = read(files, path);
      // Only .npz has checksums.
      if (is_npz && !found.arrays.empty())
        EXPECT_EQ(found.arrays[0].second.values(), content.arrays[0].second.values());
    });
    EXPECT_GT(refusals, kRounds / 2);
  }
}

TEST(FileMutation, OfAnEventFileIsRefusedCleanly) {
  const std::string path = in_model("events.out.tfevents.1700000000.example");
  const MemoryFileSystem intact = loaded("events");
  const uint64_t outside = count_refusals(intact, [&](MemoryFileSystem& files, uint64_t round) {
    mutate(files.content(path), round);
    read_scalar_events(files, path);
  });
  const uint64_t inside = count_refusals(intact, [&](MemoryFileSystem& files, uint64_t round) {
    std::string event = files.content(path).substr(109 + 12, 476);  // The first summary.
    mutate(event, round);
    std::string record;
    append_record(record, event);
    files.put(path, record);
    read_scalar_events(files, path);
  });
  EXPECT_GT(outside, kRounds / 2);
  EXPECT_GT(inside, kRounds / 4);
}

TEST(FileMutation, OfANpyFileIsRefusedCleanly) {
  MemoryFileSystem intact;
  write_npy(intact, in_model("x.npy"), floats({2, 3}, {1, 2, 3, 4, 5, 6}));
  const uint64_t refusals = count_refusals(intact, [](MemoryFileSystem& files, uint64_t round) {
    mutate(files.content(in_model("x.npy")), round);
    read_npy(files, in_model("x.npy"));
  });
  EXPECT_GT(refusals, kRounds / 4);
}

/// Reads a damaged copy of the file, plain and compressed, for each round. Counts the errors.
uint64_t count_stream_refusals(bool is_csv, const std::function<std::string(uint64_t)>& damaged) {
  const std::string path = in_model("rows");
  uint64_t refusals = 0;
  for (uint64_t round = 0; round < 2 * kRounds; ++round) {
    MemoryFileSystem files;
    files.put(path, damaged(round));
    if (round % 7 == 0) {
      const std::string plain = files.content(path);
      const auto file = files.create(path);
      const auto compressed = gzip_into(*file);
      compressed->append(plain);
      compressed->sync();
      if (round % 2 == 0) mutate(files.content(path), round / 14);
    }
    try {
      const std::vector<Field> fields =
          is_csv ? find_csv_fields(files, {path}, {}) : find_example_fields(files, {path});
      const auto reader =
          is_csv ? open_csv(files, path, {}, fields) : open_examples(files, path, fields);
      std::vector<ChunkColumn> columns(fields.size());
      int64_t rows = 0;
      while (reader->read_row(columns) > 0) ++rows;
      for (size_t i = 0; i < fields.size(); ++i) {
        const ChunkColumn& column = columns[i];
        const int64_t counted = std::accumulate(column.counts.begin(), column.counts.end(), 0);
        EXPECT_EQ(column.numbers.size() + column.codes.size(),
                  rows * fields[i].width.value_or(0) + counted);
      }
    } catch (const Error& error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "`/model/rows`", error.what());
      ++refusals;
    }
  }
  return refusals;
}

TEST(FileMutation, OfACsvFileGivesWholeRowsOrAnError) {
  const std::string table =
      "Title\n\nid,name,size,day\r\n1,\"a,\"\"b\"\"\nc\",\"1,234.5\",2024-01-31 10:00:00Z\n"
      "2, caf\xc3\xa9 ,-5e-3,\n3,,NA,2024-02-01\n";
  std::string wide = "\xff\xfe";
  for (const char letter : table) wide += {letter, '\0'};
  const uint64_t refusals = count_stream_refusals(true, [&](uint64_t round) {
    constexpr std::string_view kMarks = ",;\t\"\n\r .-#";
    std::string bytes = round % 11 == 0 ? wide : table;
    const RandomStream random(8, 0, round);
    for (uint64_t i = 0; i < round % 4; ++i) {
      bytes[random.below(2 * i, bytes.size())] = kMarks[random.below(2 * i + 1, kMarks.size())];
    }
    if (round % 3 != 1) mutate(bytes, round);
    return bytes;
  });
  EXPECT_GT(refusals, kRounds / 10);
  EXPECT_LT(refusals, 2 * kRounds - kRounds / 10);
}

TEST(FileMutation, OfExamplesGivesWholeRowsOrAnError) {
  ExampleWriter writer;
  writer.add("tags", {ExampleKind::kBytes, {"one", "two"}, {}, {}});
  writer.add("x", {ExampleKind::kFloats, {}, {1, 2, 3}, {}});
  writer.add("label", {ExampleKind::kIntegers, {}, {}, {-1, 300}});
  const std::string example = writer.take();
  const uint64_t refusals = count_stream_refusals(false, [&](uint64_t round) {
    // Most damage goes under the checksum, which would otherwise catch all of it.
    const bool is_inside = round % 4 != 0;
    std::string record = example;
    if (is_inside) mutate(record, round);
    std::string bytes;
    append_record(bytes, example);
    append_record(bytes, record);
    if (!is_inside) mutate(bytes, round);
    return bytes;
  });
  EXPECT_GT(refusals, kRounds / 2);
  EXPECT_LT(refusals, 2 * kRounds);
}

}  // namespace
}  // namespace tenterhook
