#include "support/memory_file_system.h"

#include <stdexcept>
#include <utility>

#include "core/error.h"

namespace tenterhook {

class MemoryFileSystem::Reader final : public ReadableFile {
 public:
  explicit Reader(std::string bytes) : bytes_(std::move(bytes)) {}
  int64_t size() const override { return static_cast<int64_t>(bytes_.size()); }
  void read(int64_t offset, int64_t count, void* out) override {
    // Not an engine error: a reader must check each length before it uses it.
    if (offset < 0 || count < 0 || offset + count > size()) throw std::out_of_range("read");
    bytes_.copy(static_cast<char*>(out), count, offset);
  }

 private:
  std::string bytes_;
};

class MemoryFileSystem::Writer final : public WritableFile {
 public:
  Writer(MemoryFileSystem& owner, std::shared_ptr<File> file)
      : owner_(owner), file_(std::move(file)) {}
  // A write that fails leaves half of its bytes.
  void append(std::string_view bytes) override {
    file_->bytes += bytes.substr(0, bytes.size() / 2);
    owner_.count_change();
    file_->bytes += bytes.substr(bytes.size() / 2);
  }
  void sync() override {
    owner_.count_change();
    file_->synced = file_->bytes;
  }

 private:
  MemoryFileSystem& owner_;
  std::shared_ptr<File> file_;
};

void MemoryFileSystem::fail_change(int64_t number, Failure failure) {
  changes_left_ = number;
  failure_ = failure;
}

bool MemoryFileSystem::recover() {
  return std::exchange(changes_left_, std::nullopt).value_or(0) < 0;
}

void MemoryFileSystem::count_change() {
  if (!changes_left_) return;
  const int64_t left = (*changes_left_)--;
  if (left == 0 || (left < 0 && failure_ == Failure::kForever)) fail(ErrorCode::kIo, "Injected.");
}

void MemoryFileSystem::lose_power() {
  files_ = synced_files_;
  for (const auto& entry : files_) entry.second->bytes = entry.second->synced;
}

void MemoryFileSystem::put(const std::string& path, const std::string& bytes) {
  files_[path] = std::make_shared<File>(File{bytes, bytes});
}

void MemoryFileSystem::load(const std::string& directory) {
  for (const std::string& name : local_file_system().list(directory)) {
    put(in_model(name), read_file(local_file_system(), join_path(directory, name), 1 << 20));
  }
}

std::map<std::string, std::string> MemoryFileSystem::snapshot() const {
  std::map<std::string, std::string> contents;
  for (const auto& [path, file] : files_) contents[path] = file->bytes;
  return contents;
}

bool MemoryFileSystem::exists(const std::string& path) {
  return path == kDirectory || files_.count(path) > 0;
}

std::vector<std::string> MemoryFileSystem::list(const std::string& /*directory*/) {
  std::vector<std::string> names;
  names.reserve(files_.size());
  for (const auto& entry : files_) names.push_back(base_name(entry.first));
  return names;
}

std::unique_ptr<ReadableFile> MemoryFileSystem::open(const std::string& path) {
  if (files_.count(path) == 0) fail(ErrorCode::kNotFound, "No `", path, "`.");
  return std::make_unique<Reader>(content(path));
}

std::unique_ptr<WritableFile> MemoryFileSystem::create(const std::string& path) {
  count_change();
  put(path, "");
  return std::make_unique<Writer>(*this, files_[path]);
}

std::unique_ptr<WritableFile> MemoryFileSystem::extend(const std::string& path) {
  return files_.count(path) == 0 ? create(path) : std::make_unique<Writer>(*this, files_[path]);
}

void MemoryFileSystem::rename(const std::string& from, const std::string& to) {
  count_change();
  files_[to] = files_.at(from);
  files_.erase(from);
}

void MemoryFileSystem::remove(const std::string& path) {
  count_change();
  files_.erase(path);
}

void MemoryFileSystem::sync_directory(const std::string& /*directory*/) {
  count_change();
  synced_files_ = files_;
}

}  // namespace tenterhook
