#include "io/byte_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

class FileStream final : public ByteStream {
 public:
  FileStream(std::unique_ptr<ReadableFile> file, const std::atomic<bool>* is_cancelled)
      : file_(std::move(file)), is_cancelled_(is_cancelled) {}

  size_t read(char* out, size_t count) override {
    if (is_cancelled_ != nullptr && *is_cancelled_) fail(ErrorCode::kIo, "Reading was cancelled.");
    const int64_t taken = std::min(static_cast<int64_t>(count), file_->size() - offset_);
    if (taken > 0) file_->read(offset_, taken, out);
    offset_ += taken;
    return taken;
  }

 private:
  std::unique_ptr<ReadableFile> file_;
  const std::atomic<bool>* is_cancelled_;
  int64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<ByteStream> stream_of(std::unique_ptr<ReadableFile> file,
                                      const std::atomic<bool>* is_cancelled) {
  return std::make_unique<FileStream>(std::move(file), is_cancelled);
}

void StreamBuffer::fill(size_t count) {
  constexpr size_t kLeastBytes = size_t{1} << 16;
  if (has_ended_) return;
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  while (end_ < count && !has_ended_) {
    if (end_ == buffer_.size()) buffer_.resize(std::max(kLeastBytes, 2 * end_));
    const size_t added = stream_->read(buffer_.data() + end_, buffer_.size() - end_);
    has_ended_ = added == 0;
    end_ += added;
  }
}

std::string first_bytes(ReadableFile& file, int64_t count) {
  std::string bytes(std::min(count, file.size()), '\0');
  file.read(0, static_cast<int64_t>(bytes.size()), bytes.data());
  return bytes;
}

}  // namespace tenterhook
