#include "io/file_system.h"

#if defined(_WIN32)

#include <windows.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

std::wstring widen(const std::string& utf8) {
  const auto size = static_cast<int>(utf8.size());
  std::wstring wide(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, nullptr, 0), L'\0');
  MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, wide.data(), static_cast<int>(wide.size()));
  return wide;
}

std::string narrow(std::wstring_view wide) {
  const auto convert = [wide](char* out, size_t room) {
    return WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), out,
                               static_cast<int>(room), nullptr, nullptr);
  };
  std::string utf8(convert(nullptr, 0), '\0');
  convert(utf8.data(), utf8.size());
  return utf8;
}

/// The absolute form with a prefix that lifts the limit of 260 characters.
std::wstring system_path(const std::string& path) {
  const std::wstring given = widen(path);
  std::wstring full(GetFullPathNameW(given.c_str(), 0, nullptr, nullptr), L'\0');
  full.resize(
      GetFullPathNameW(given.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr));
  if (full.empty() || full.rfind(LR"(\\?\)", 0) == 0 || full.rfind(LR"(\\.\)", 0) == 0) return full;
  return full.rfind(LR"(\\)", 0) == 0 ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

bool is_missing(DWORD code) { return code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND; }

[[noreturn]] void fail_with_last_error(const char* action, const std::string& path,
                                       bool is_reading) {
  const DWORD code = GetLastError();
  std::array<wchar_t, 512> words{};
  const DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS,
                                      nullptr, code, 0, words.data(), words.size(), nullptr);
  std::string reason = length == 0 ? text("error ", code) : narrow({words.data(), length});
  reason.erase(reason.find_last_not_of(". \r\n") + 1);
  fail(is_reading && is_missing(code) ? ErrorCode::kNotFound : ErrorCode::kIo, "Can't ", action,
       " `", path, "`: ", reason, ".");
}

/// Virus scanners and indexers hold new files for a moment, and so does a reader of ours.
template <class Change>
bool keep_trying(const Change& change) {
  constexpr DWORD kLongestPauseMilliseconds = 512;
  for (DWORD pause = 1;; pause *= 2) {
    if (change()) return true;
    const DWORD code = GetLastError();
    const bool may_pass = code == ERROR_SHARING_VIOLATION || code == ERROR_ACCESS_DENIED;
    if (!may_pass || pause > kLongestPauseMilliseconds) return false;
    Sleep(pause);
  }
}

class Handle {
 public:
  Handle(std::string path, DWORD access, DWORD disposition)
      : path_(std::move(path)),
        handle_(CreateFileW(system_path(path_).c_str(), access,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            disposition, FILE_ATTRIBUTE_NORMAL, nullptr)) {
    if (handle_ != INVALID_HANDLE_VALUE) return;
    const bool is_reading = access == GENERIC_READ;
    fail_with_last_error(is_reading ? "open" : "create", path_, is_reading);
  }
  ~Handle() { CloseHandle(handle_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  const std::string& path() const { return path_; }
  HANDLE get() const { return handle_; }

 private:
  std::string path_;
  HANDLE handle_;
};

DWORD bytes_for_one_call(uint64_t wanted) {
  return static_cast<DWORD>(std::min(wanted, uint64_t{1} << 24));
}

OVERLAPPED at_offset(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

class WindowsReadableFile final : public ReadableFile {
 public:
  explicit WindowsReadableFile(const std::string& path) : file_(path, GENERIC_READ, OPEN_EXISTING) {
    if (GetFileType(file_.get()) != FILE_TYPE_DISK) {
      fail(ErrorCode::kIo, "`", path, "` is not a regular file.");
    }
    if (GetFileSizeEx(file_.get(), &size_) == 0) fail_with_last_error("read", path, true);
  }

  int64_t size() const override { return size_.QuadPart; }

  void read(int64_t offset, int64_t count, void* out) override {
    for (int64_t done = 0; done < count;) {
      OVERLAPPED place = at_offset(offset + done);
      DWORD got = 0;
      if (ReadFile(file_.get(), static_cast<char*>(out) + done, bytes_for_one_call(count - done),
                   &got, &place) == 0 &&
          GetLastError() != ERROR_HANDLE_EOF) {
        fail_with_last_error("read", file_.path(), true);
      }
      if (got == 0) fail(ErrorCode::kDataLoss, "`", file_.path(), "` ends too soon.");
      done += got;
    }
  }

 private:
  Handle file_;
  LARGE_INTEGER size_{};
};

class WindowsWritableFile final : public WritableFile {
 public:
  WindowsWritableFile(const std::string& path, DWORD disposition)
      : file_(path, GENERIC_WRITE, disposition) {}

  void append(std::string_view bytes) override {
    constexpr uint64_t kEndOfFile = ~uint64_t{0};
    while (!bytes.empty()) {
      OVERLAPPED place = at_offset(kEndOfFile);
      DWORD written = 0;
      if (WriteFile(file_.get(), bytes.data(), bytes_for_one_call(bytes.size()), &written,
                    &place) == 0) {
        fail_with_last_error("write", file_.path(), false);
      }
      bytes.remove_prefix(written);
    }
  }

  void sync() override {
    if (FlushFileBuffers(file_.get()) == 0) fail_with_last_error("write", file_.path(), false);
  }

 private:
  Handle file_;
};

class WindowsFileLock final : public FileLock {
 public:
  explicit WindowsFileLock(const std::string& path) : file_(path, GENERIC_WRITE, OPEN_ALWAYS) {}
  // Closing alone releases it only when the system finds time.
  ~WindowsFileLock() override { UnlockFileEx(file_.get(), 0, 1, 0, &place_); }

  // A file system that has no locks can't refuse anyone.
  bool acquire() {
    return LockFileEx(file_.get(), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                      &place_) != 0 ||
           GetLastError() != ERROR_LOCK_VIOLATION;
  }

  // Any other failure, such as a network's, says nothing about the file.
  bool is_in_place() const override {
    try {
      const Handle file(file_.path(), GENERIC_READ, OPEN_EXISTING);
      BY_HANDLE_FILE_INFORMATION held{};
      BY_HANDLE_FILE_INFORMATION named{};
      if (GetFileInformationByHandle(file_.get(), &held) == 0 ||
          GetFileInformationByHandle(file.get(), &named) == 0) {
        return true;
      }
      return held.nFileIndexHigh == named.nFileIndexHigh &&
             held.nFileIndexLow == named.nFileIndexLow;
    } catch (const Error& error) {
      return error.code() != ErrorCode::kNotFound;
    }
  }

 private:
  Handle file_;
  // Past the end, because a locked byte can't be read, as when the directory is copied.
  OVERLAPPED place_ = at_offset(uint64_t{1} << 62);
};

class WindowsFileSystem final : public FileSystem {
 public:
  bool exists(const std::string& path) override {
    return GetFileAttributesW(system_path(path).c_str()) != INVALID_FILE_ATTRIBUTES;
  }

  std::vector<std::string> list(const std::string& directory) override {
    WIN32_FIND_DATAW entry{};
    HANDLE first = FindFirstFileW(system_path(join_path(directory, "*")).c_str(), &entry);
    // The root of a drive has no "." and "..", so it may have no entry at all.
    if (first == INVALID_HANDLE_VALUE && GetLastError() == ERROR_FILE_NOT_FOUND) return {};
    if (first == INVALID_HANDLE_VALUE) fail_with_last_error("list", directory, true);
    const std::unique_ptr<void, decltype(&FindClose)> search(first, &FindClose);
    std::vector<std::string> names;
    for (bool has_entry = true; has_entry; has_entry = FindNextFileW(first, &entry) != 0) {
      std::string name = narrow(entry.cFileName);
      if (name != "." && name != "..") names.push_back(std::move(name));
    }
    std::sort(names.begin(), names.end());
    return names;
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    return std::make_unique<WindowsReadableFile>(path);
  }

  std::unique_ptr<WritableFile> create(const std::string& path) override {
    return std::make_unique<WindowsWritableFile>(path, CREATE_ALWAYS);
  }

  std::unique_ptr<WritableFile> extend(const std::string& path) override {
    return std::make_unique<WindowsWritableFile>(path, OPEN_ALWAYS);
  }

  void make_directory(const std::string& path) override {
    if (exists(path)) return;
    if (directory_of(path) != path) make_directory(directory_of(path));
    if (CreateDirectoryW(system_path(path).c_str(), nullptr) == 0 &&
        GetLastError() != ERROR_ALREADY_EXISTS) {
      fail_with_last_error("create", path, false);
    }
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    auto lock = std::make_unique<WindowsFileLock>(path);
    return lock->acquire() ? std::move(lock) : nullptr;
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::wstring source = system_path(from);
    const std::wstring target = system_path(to);
    const auto move = [&] {
      return MoveFileExW(source.c_str(), target.c_str(),
                         MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0;
    };
    if (!keep_trying(move)) fail_with_last_error("write", to, false);
  }

  void remove(const std::string& path) override {
    const std::wstring target = system_path(path);
    const auto erase = [&] { return DeleteFileW(target.c_str()) != 0; };
    if (!keep_trying(erase) && !is_missing(GetLastError())) {
      fail_with_last_error("remove", path, false);
    }
  }

  // Windows has no such call: a rename is written through instead.
  void sync_directory(const std::string& /*directory*/) override {}
};

}  // namespace

FileSystem& local_file_system() {
  static WindowsFileSystem files;
  return files;
}

}  // namespace tenterhook

#endif
