#include <gtest/gtest.h>

#include "core/random.h"
#include "io/bytes.h"
#include "io/checkpoint_directory.h"
#include "io/events.h"
#include "io/npy.h"
#include "io/records.h"
#include "io/sorted_table.h"
#include "support/memory_file_system.h"
#include "support/support.h"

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

}  // namespace
}  // namespace tenterhook
