#include <gtest/gtest.h>

#include "io/checkpoint_directory.h"
#include "io/sorted_table.h"
#include "support/memory_file_system.h"
#include "support/support.h"

namespace tenterhook {
namespace {

using Failure = MemoryFileSystem::Failure;

NamedTensors weights(double version) {
  return {{"kernel", Tensor::filled({DType::kFloat32, {3, 2}}, version)},
          {"version", Tensor::scalar(DType::kInt64, version)}};
}

class CheckpointTest : public testing::Test {
 protected:
  void save(int step, double version, size_t keep = 2) {
    directory.save(text("model.ckpt-", step), weights(version), keep);
  }

  double restored_version() {
    const NamedTensors tensors = directory.restore(host).value().tensors;
    EXPECT_EQ(tensors.at("kernel").at(5), tensors.at("version").at(0));
    return tensors.at("version").at(0);
  }

  /// Returns whether the save failed.
  bool save_failing_at(int64_t change, Failure failure, int step, double version, size_t keep) {
    files.fail_change(change, failure);
    const std::string message = error_message(ErrorCode::kIo, [&] { save(step, version, keep); });
    const bool failed = files.recover();
    EXPECT_EQ(message, failed ? "Injected." : "(no error)");
    return failed;
  }

  MemoryFileSystem files;
  CheckpointDirectory directory{files, MemoryFileSystem::kDirectory};
  FakeHost host;
};

TEST_F(CheckpointTest, RoundTripsEveryDtype) {
  NamedTensors tensors = {
      {"empty", Tensor({DType::kFloat64, {0, 3}})},
      {"flags", Tensor::from_values(DType::kBool, {2}, {1, 0})},
      {"ids", Tensor::from_values(DType::kInt32, {1, 2}, {-1, 7})},
      {"words", Tensor::from_strings({"", "caf\xc3\xa9", std::string(200, 'x')})}};
  tensors.merge(weights(3));
  write_bundle(files, in_model("all"), tensors);
  const NamedTensors read = read_bundle(files, in_model("all"));
  ASSERT_EQ(read.size(), tensors.size());
  for (const auto& [name, tensor] : tensors) {
    EXPECT_EQ(text(read.at(name).type(), read.at(name)), text(tensor.type(), tensor));
  }
}

TEST_F(CheckpointTest, WritesTheBytesThatTensorFlowWrites) {
  files.load(fixture("linear_regressor"));
  const std::string theirs = in_model("model.ckpt-6");
  const SortedTable their_index = decode_table(files.content(theirs + ".index"));
  write_bundle(files, in_model("ours"), read_bundle(files, theirs));
  const SortedTable our_index = decode_table(files.content(in_model("ours.index")));
  // TensorFlow stores the other variables of this model as slices.
  EXPECT_EQ(our_index.at(""), their_index.at(""));
  EXPECT_EQ(our_index.at("global_step"), their_index.at("global_step"));
}

TEST_F(CheckpointTest, KeepsTheNewestAndListsThem) {
  EXPECT_FALSE(directory.restore(host));
  files.put(in_model("model.ckpt-1.notes"), "mine");
  for (const int step : {1, 10, 11, 10}) save(step, step);
  EXPECT_EQ(files.list(""), Strings({"checkpoint", "model.ckpt-1.notes",
                                     "model.ckpt-10.data-00000-of-00001", "model.ckpt-10.index",
                                     "model.ckpt-11.data-00000-of-00001", "model.ckpt-11.index"}));
  EXPECT_EQ(files.content(in_model("checkpoint")),
            "model_checkpoint_path: \"model.ckpt-10\"\n"
            "all_model_checkpoint_paths: \"model.ckpt-11\"\n"
            "all_model_checkpoint_paths: \"model.ckpt-10\"\n");
  save(12, 12, 0);
  EXPECT_EQ(directory.prefixes().size(), 3U);
}

TEST_F(CheckpointTest, ReadsTheListHoweverItWasSaved) {
  const std::string odd = "mod\xc3\xa8le \"a\"-3";
  directory.save(odd, weights(3), 0);
  EXPECT_EQ(directory.prefixes(), Strings({in_model(odd)}));
  for (const int step : {20, 100}) save(step, step, 0);

  const Strings newest_is_20 = {in_model("model.ckpt-100"), in_model("model.ckpt-20")};
  files.put(in_model("checkpoint"),
            "\xef\xbb\xbfmodel_checkpoint_path : 'C:\\\\old place\\\\model.ckpt-20'\r\n\r\n"
            "# model_checkpoint_path: \"model.ckpt-100\"\r\n"
            "all_model_checkpoint_paths: \"/gone/model.ckpt-7\"\r\n"
            "  all_model_checkpoint_paths: \"/moved/model.ckpt-100\"\r\n"
            "all_model_checkpoint_timestamps: 1700000000.5");
  EXPECT_EQ(directory.prefixes(), newest_is_20);

  files.put(in_model("checkpoint"), "model_checkpoint_path: \"model.ck");
  EXPECT_EQ(directory.prefixes(), Strings({in_model(odd), newest_is_20[1], newest_is_20[0]}));
}

TEST_F(CheckpointTest, FallsBackFromDamageAndChangesNothing) {
  for (const int step : {1, 2, 3}) save(step, step, 3);
  files.content(in_model("model.ckpt-3.index")).pop_back();
  files.content(in_model("model.ckpt-2.data-00000-of-00001"))[0] ^= 1;
  EXPECT_EQ(restored_version(), 1);
  ASSERT_EQ(host.lines.size(), 2U);
  EXPECT_EQ(host.lines[1],
            "warning: The checkpoint `/model/model.ckpt-2` is damaged: the checksum of `kernel` is "
            "wrong.\nUsing `/model/model.ckpt-1` instead.");

  files.remove(in_model("model.ckpt-1.data-00000-of-00001"));
  const auto before = files.snapshot();
  EXPECT_ERROR(kDataLoss, "No checkpoint in `/model` is intact", directory.restore(host));
  EXPECT_EQ(files.snapshot(), before);
}

// Two saves in a row each fail at every possible point, as a full disk, a kill or a power cut
// would.
TEST_F(CheckpointTest, AlwaysRestoresWhateverFails) {
  for (const auto& [failure, power_cut] :
       {std::pair{Failure::kOnce, false}, {Failure::kForever, false}, {Failure::kForever, true}}) {
    for (const int step : {1, 2}) {
      int64_t first = 0;
      for (bool first_failed = true; first_failed; ++first) {
        bool second_failed = true;
        for (int64_t second = 0; second_failed; ++second) {
          SCOPED_TRACE(text("step ", step, ", changes ", first, " and ", second));
          files = {};
          save(1, 1, 1);
          first_failed = save_failing_at(first, failure, step, 2, 1);
          if (power_cut) files.lose_power();
          const double kept = restored_version();
          ASSERT_TRUE(kept == 2 || (first_failed && kept == 1));

          second_failed = save_failing_at(second, failure, step, 3, 1);
          if (power_cut) files.lose_power();
          ASSERT_TRUE(restored_version() == 3 || (second_failed && restored_version() == kept));
        }
      }
      EXPECT_GT(first, 15);
    }
  }
  EXPECT_EQ(host.lines, Strings());
}

TEST_F(CheckpointTest, AddsToALongListAndTidiesIt) {
  for (int step = 1; step <= 90; ++step) save(step, step, 70);
  const std::string before = files.content(in_model("checkpoint"));
  save(91, 91, 70);
  EXPECT_EQ(files.content(in_model("checkpoint")),
            before +
                "all_model_checkpoint_paths: \"model.ckpt-91\"\n"
                "model_checkpoint_path: \"model.ckpt-91\"\n");
  const Strings kept = directory.prefixes();
  ASSERT_EQ(kept.size(), 70U);
  EXPECT_EQ(kept.front(), in_model("model.ckpt-22"));
  EXPECT_EQ(restored_version(), 91);
  EXPECT_EQ(files.list("").size(), 141U);

  directory.tidy_list();
  EXPECT_EQ(directory.prefixes(), kept);
  EXPECT_EQ(files.content(in_model("checkpoint")).rfind("model_checkpoint_path: \"model.ckpt-91"),
            0U);
}

TEST_F(CheckpointTest, TakesASparedCheckpointOffALongList) {
  const auto is_spared = [](const std::string& name) { return name == "model.ckpt-10"; };
  for (int step = 1; step <= 250; ++step) {
    directory.save(text("model.ckpt-", step), weights(step), 70, is_spared);
    ASSERT_EQ(directory.prefixes().size(), static_cast<size_t>(std::min(step, 70)));
  }
  EXPECT_TRUE(files.exists(in_model("model.ckpt-10.index")));
}

TEST_F(CheckpointTest, RestoresWhateverFailsOrIsCutShortInALongList) {
  int step = 1;
  for (; step <= 70; ++step) save(step, step, 70);
  bool failed = true;
  for (int64_t change = 0; failed; ++change, step += 2) {
    failed = save_failing_at(change, Failure::kForever, step, step, 70);
    files.lose_power();
    ASSERT_TRUE(restored_version() == step || (failed && restored_version() == step - 1));
    save(step + 1, step + 1, 70);
    ASSERT_EQ(restored_version(), step + 1);
  }
  std::string& list = files.content(in_model("checkpoint"));
  list.resize(list.size() - 4);
  EXPECT_EQ(restored_version(), step - 2);
  save(step, step, 70);
  EXPECT_EQ(restored_version(), step);
}

}  // namespace
}  // namespace tenterhook
