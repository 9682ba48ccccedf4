#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "io/file_system.h"

namespace tenterhook {

/// Bytes that are read once, in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// Reads up to `count` bytes, and gives their number, which is 0 only at the end.
  virtual size_t read(char* out, size_t count) = 0;
};

/// Once another thread sets `is_cancelled`, which may be null, reading throws.
std::unique_ptr<ByteStream> stream_of(std::unique_ptr<ReadableFile> file,
                                      const std::atomic<bool>* is_cancelled = nullptr);

/// The unread part of a stream, as far as it has been asked for.
class StreamBuffer {
 public:
  explicit StreamBuffer(std::unique_ptr<ByteStream> stream) : stream_(std::move(stream)) {}

  /// All that is buffered: at least `count` bytes, unless the stream ends first. Memory grows only
  /// as bytes arrive. Valid until a later call has to read more.
  std::string_view peek(size_t count) {
    if (end_ - begin_ < count) fill(count);
    return {buffer_.data() + begin_, end_ - begin_};
  }
  void consume(size_t count) { begin_ += count; }
  /// Whether all that is left is buffered.
  bool has_ended() const { return has_ended_; }

 private:
  void fill(size_t count);

  std::unique_ptr<ByteStream> stream_;
  std::string buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool has_ended_ = false;
};

/// Up to `count` bytes from the start of a file.
std::string first_bytes(ReadableFile& file, int64_t count);

}  // namespace tenterhook
