#include "io/file_system.h"

#if !defined(_WIN32)

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

[[noreturn]] void fail_with_errno(const char* action, const std::string& path, bool is_reading) {
  const int number = errno;
  fail(is_reading && number == ENOENT ? ErrorCode::kNotFound : ErrorCode::kIo, "Can't ", action,
       " `", path, "`: ", std::generic_category().message(number), ".");
}

class Descriptor {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  Descriptor(std::string path, int flags)
      : path_(std::move(path)),
        number_(::open(path_.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {
    const bool is_reading = flags == O_RDONLY;
    if (number_ < 0) fail_with_errno(is_reading ? "open" : "create", path_, is_reading);
  }
  ~Descriptor() { ::close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  const std::string& path() const { return path_; }
  int number() const { return number_; }

  // Some file systems can't sync, and say so with EINVAL.
  void sync() const {
#if defined(F_FULLFSYNC)
    // On macOS, fsync() leaves the data in the drive's cache.
    if (::fcntl(number_, F_FULLFSYNC) == 0) return;
#endif
    if (::fsync(number_) != 0 && errno != EINVAL) fail_with_errno("write", path_, false);
  }

 private:
  std::string path_;
  int number_;
};

constexpr int64_t kBytesPerCall = int64_t{1} << 30;

class PosixReadableFile final : public ReadableFile {
 public:
  explicit PosixReadableFile(const std::string& path) : file_(path, O_RDONLY) {
    struct stat status {};
    if (::fstat(file_.number(), &status) != 0) fail_with_errno("read", path, true);
    if (!S_ISREG(status.st_mode)) fail(ErrorCode::kIo, "`", path, "` is not a regular file.");
    size_ = status.st_size;
  }

  int64_t size() const override { return size_; }

  void read(int64_t offset, int64_t count, void* out) override {
    for (int64_t done = 0; done < count;) {
      const ssize_t got = ::pread(file_.number(), static_cast<char*>(out) + done,
                                  std::min(count - done, kBytesPerCall), offset + done);
      if (got == 0) fail(ErrorCode::kDataLoss, "`", file_.path(), "` ends too soon.");
      if (got < 0 && errno != EINTR) fail_with_errno("read", file_.path(), true);
      done += std::max<ssize_t>(got, 0);
    }
  }

 private:
  Descriptor file_;
  int64_t size_ = 0;
};

class PosixWritableFile final : public WritableFile {
 public:
  PosixWritableFile(const std::string& path, int flags) : file_(path, O_WRONLY | O_CREAT | flags) {}

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written =
          ::write(file_.number(), bytes.data(), std::min<size_t>(bytes.size(), kBytesPerCall));
      if (written < 0 && errno != EINTR) fail_with_errno("write", file_.path(), false);
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }

  void sync() override { file_.sync(); }

 private:
  Descriptor file_;
};

class PosixFileLock final : public FileLock {
 public:
  explicit PosixFileLock(const std::string& path) : file_(path, O_WRONLY | O_CREAT) {}
  // Closing would not be enough while a forked child still has the descriptor.
  ~PosixFileLock() override {
    if (::getpid() == owner_) ::flock(file_.number(), LOCK_UN);
  }

  // A file system that has no locks can't refuse anyone.
  bool acquire() { return ::flock(file_.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

  // Any other failure, such as a network's, says nothing about the file.
  bool is_in_place() const override {
    struct stat held {};
    struct stat named {};
    if (::fstat(file_.number(), &held) != 0 || ::stat(file_.path().c_str(), &named) != 0) {
      return errno != ENOENT && errno != ENOTDIR && errno != ESTALE;
    }
    return held.st_dev == named.st_dev && held.st_ino == named.st_ino;
  }

 private:
  Descriptor file_;
  pid_t owner_ = ::getpid();
};

class PosixFileSystem final : public FileSystem {
 public:
  bool exists(const std::string& path) override { return ::access(path.c_str(), F_OK) == 0; }

  std::vector<std::string> list(const std::string& directory) override {
    const auto close = [](DIR* opened) { ::closedir(opened); };
    const std::unique_ptr<DIR, decltype(close)> entries(::opendir(directory.c_str()), close);
    if (!entries) fail_with_errno("list", directory, true);
    std::vector<std::string> names;
    while (const dirent* entry = ::readdir(entries.get())) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    std::sort(names.begin(), names.end());
    return names;
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    return std::make_unique<PosixReadableFile>(path);
  }

  std::unique_ptr<WritableFile> create(const std::string& path) override {
    return std::make_unique<PosixWritableFile>(path, O_TRUNC);
  }

  std::unique_ptr<WritableFile> extend(const std::string& path) override {
    return std::make_unique<PosixWritableFile>(path, O_APPEND);
  }

  void make_directory(const std::string& path) override {
    if (exists(path)) return;
    if (directory_of(path) != path) make_directory(directory_of(path));
    if (::mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) fail_with_errno("create", path, false);
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    auto lock = std::make_unique<PosixFileLock>(path);
    return lock->acquire() ? std::move(lock) : nullptr;
  }

  void rename(const std::string& from, const std::string& to) override {
    if (std::rename(from.c_str(), to.c_str()) != 0) fail_with_errno("write", to, false);
  }

  void remove(const std::string& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_with_errno("remove", path, false);
  }

  void sync_directory(const std::string& directory) override {
    Descriptor(directory, O_RDONLY).sync();
  }
};

}  // namespace

FileSystem& local_file_system() {
  static PosixFileSystem files;
  return files;
}

}  // namespace tenterhook

#endif
