#include "io/file_system.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/platform.h"
#include "support/support.h"

// The operating system's own files, of which the other tests use an imitation.

namespace tenterhook {
namespace {

class LocalFiles : public testing::Test {
 protected:
  void SetUp() override {
    std::replace(directory.begin(), directory.end(), '\\', '/');
    files.make_directory(directory);
  }

  void TearDown() override {
    for (const std::string& name : files.list(directory)) files.remove(path(name));
  }

  std::string path(const std::string& name) const { return join_path(directory, name); }
  std::string content(const std::string& name) const { return read_file(files, path(name), 1000); }

  void publish(const std::string& name, std::string_view bytes) const {
    publish_file(files, path(name), [&](WritableFile& file) { file.append(bytes); });
  }

  FileSystem& files = local_file_system();
  // Longer than the 260 characters that Windows allows by default.
  std::string directory = text(testing::TempDir(), "tenterhook-", process_id(), "/caf\xc3\xa9 ",
                               std::string(150, 'a'), "/", std::string(150, 'b'));
};

TEST_F(LocalFiles, KeepBytesAsTheyAreAndListNamesInOrder) {
  const std::string bytes("a\r\nb\n\x1a\0c", 8);
  publish("\xe6\xa8\xa1", "old");
  publish("\xe6\xa8\xa1", bytes);
  publish("a", "");
  EXPECT_EQ(content("\xe6\xa8\xa1"), bytes);
  EXPECT_EQ(files.list(directory), (Strings{"a", "\xe6\xa8\xa1"}));
}

TEST_F(LocalFiles, ExtendAddsToTheEndAndCreateStartsAgain) {
  const auto first = files.extend(path("log"));
  first->append("one ");
  files.extend(path("log"))->append("two ");
  first->append("three");
  EXPECT_EQ(content("log"), "one two three");

  std::string middle(3, ' ');
  files.open(path("log"))->read(4, 3, middle.data());
  EXPECT_EQ(middle, "two");
  EXPECT_ERROR(kDataLoss, "ends too soon", files.open(path("log"))->read(11, 3, middle.data()));

  files.create(path("log"))->append("new");
  EXPECT_EQ(content("log"), "new");
}

TEST_F(LocalFiles, ALockHasOneHolderAtATime) {
  auto lock = files.try_lock(path("lock"));
  ASSERT_NE(lock, nullptr);
  EXPECT_EQ(files.try_lock(path("lock")), nullptr);
  lock.reset();
  EXPECT_NE(files.try_lock(path("lock")), nullptr);
}

TEST_F(LocalFiles, FailuresNameThePath) {
  EXPECT_FALSE(files.exists(path("absent")));
  EXPECT_ERROR(kNotFound, "absent", files.open(path("absent")));
  EXPECT_ERROR(kNotFound, "absent", files.list(path("absent")));
  EXPECT_ERROR(kIo, "absent/file", files.create(path("absent/file")));
  EXPECT_ERROR(kIo, "target", files.rename(path("absent"), path("target")));
  EXPECT_ERROR(kIo, "bbb`", files.open(directory));
  EXPECT_NO_THROW(files.remove(path("absent")));
}

}  // namespace
}  // namespace tenterhook
