#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// All of the engine's file access, so that tests can fail any of it. Every failure is an Error that
// names the path: not-found for a missing file, and otherwise I/O.

namespace tenterhook {

class ReadableFile {
 public:
  virtual ~ReadableFile() = default;
  virtual int64_t size() const = 0;
  /// Reads exactly `count` bytes.
  virtual void read(int64_t offset, int64_t count, void* out) = 0;
};

/// Closed when it is destroyed. Only what was synced is sure to survive a crash.
class WritableFile {
 public:
  virtual ~WritableFile() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual void sync() = 0;
};

/// Held until it is destroyed or its process ends.
class FileLock {
 public:
  virtual ~FileLock() = default;
  /// False once the locked file was deleted or replaced, after which the lock keeps nobody out.
  virtual bool is_in_place() const { return true; }
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual bool exists(const std::string& path) = 0;
  /// The names in a directory, sorted.
  virtual std::vector<std::string> list(const std::string& directory) = 0;
  virtual std::unique_ptr<ReadableFile> open(const std::string& path) = 0;

  /// Makes an empty file, in place of any of that name.
  virtual std::unique_ptr<WritableFile> create(const std::string& path) = 0;
  /// Makes a file if there is none, and adds to its end.
  virtual std::unique_ptr<WritableFile> extend(const std::string& path) = 0;
  /// Makes a directory and any above it that are missing.
  virtual void make_directory(const std::string& path) = 0;
  /// Null if another holder has the lock on this file, which is made if need be.
  virtual std::unique_ptr<FileLock> try_lock(const std::string& path) = 0;
  /// Atomic, and replaces any file at `to`.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Does nothing if there is no such file.
  virtual void remove(const std::string& path) = 0;
  /// Makes the directory's earlier creations, renames and removals survive a crash.
  virtual void sync_directory(const std::string& directory) = 0;
};

/// The operating system's files. Thread-safe.
FileSystem& local_file_system();

std::string join_path(const std::string& directory, const std::string& name);
/// "." for a path with no directory.
std::string directory_of(const std::string& path);
std::string base_name(const std::string& path);

/// Reads a whole file, or refuses one of more than `max_bytes` before allocating.
std::string read_file(FileSystem& files, const std::string& path, int64_t max_bytes);

/// Writes under a temporary name, syncs, renames and syncs the directory, so that `path` holds its
/// old content or all of the new, whatever fails.
void publish_file(FileSystem& files, const std::string& path,
                  const std::function<void(WritableFile&)>& write);

/// For tidying up after a failure, which stays the error to report. Returns whether it worked.
bool try_remove(FileSystem& files, const std::string& path);

}  // namespace tenterhook
