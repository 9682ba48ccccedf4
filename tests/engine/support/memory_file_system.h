#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "io/file_system.h"

namespace tenterhook {

/// One directory, `kDirectory`, in memory. It can fail any change, and can lose what was not
/// synced.
class MemoryFileSystem final : public FileSystem {
 public:
  static constexpr const char* kDirectory = "/model";

  enum class Failure {
    kOnce,     ///< As a full disk: later changes work.
    kForever,  ///< As a killed process: nothing more is done.
  };

  /// Fails the change with this number, counted from 0 and from now.
  void fail_change(int64_t number, Failure failure);
  /// Whether the planned failure has happened. Plans no more.
  bool recover();
  /// Goes back to what was synced.
  void lose_power();

  std::string& content(const std::string& path) { return files_.at(path)->bytes; }
  void put(const std::string& path, const std::string& bytes);
  /// Copies in the files of a real directory.
  void load(const std::string& directory);
  std::map<std::string, std::string> snapshot() const;

  bool exists(const std::string& path) override;
  std::vector<std::string> list(const std::string& directory) override;
  std::unique_ptr<ReadableFile> open(const std::string& path) override;
  std::unique_ptr<WritableFile> create(const std::string& path) override;
  std::unique_ptr<WritableFile> extend(const std::string& path) override;
  void make_directory(const std::string& /*path*/) override {}
  std::unique_ptr<FileLock> try_lock(const std::string& /*path*/) override {
    return std::make_unique<FileLock>();
  }
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync_directory(const std::string& directory) override;

 private:
  struct File {
    std::string bytes;
    std::string synced;
  };
  class Reader;
  class Writer;

  void count_change();

  std::map<std::string, std::shared_ptr<File>> files_;
  std::map<std::string, std::shared_ptr<File>> synced_files_;
  std::optional<int64_t> changes_left_;
  Failure failure_ = Failure::kOnce;
};

inline std::string in_model(const std::string& name) {
  return join_path(MemoryFileSystem::kDirectory, name);
}

inline std::string fixture(const std::string& name) { return join_path(TENTERHOOK_FIXTURES, name); }

}  // namespace tenterhook
