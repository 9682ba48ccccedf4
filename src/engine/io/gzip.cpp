#include "io/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>

#include "io/bytes.h"

namespace tenterhook {
namespace {

// zlib counts in 32 bits.
constexpr size_t kMostBytes = size_t{1} << 30;

class Inflater final : public ByteStream {
 public:
  explicit Inflater(std::unique_ptr<ByteStream> compressed) : input_(std::move(compressed)) {
    constexpr int kEitherHeader = 32;
    if (inflateInit2(&state_, MAX_WBITS + kEitherHeader) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() override { inflateEnd(&state_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  // What comes before any damage is handed out first, so that the reader can say where it is.
  size_t read(char* out, size_t count) override {
    const auto room = static_cast<uInt>(std::min(count, kMostBytes));
    state_.next_out = reinterpret_cast<Bytef*>(out);
    state_.avail_out = room;
    while (state_.avail_out == room) {
      if (status_ == Z_MEM_ERROR) throw std::bad_alloc();
      const std::string_view input = input_.peek(1);
      if (status_ == Z_STREAM_END) {
        if (input.empty()) return 0;
        inflateReset(&state_);
      } else {
        expect_intact(status_ != Z_BUF_ERROR, "its compressed data ends too soon");
        expect_intact(status_ == Z_OK, "its compressed data is corrupt");
      }
      state_.next_in = reinterpret_cast<const Bytef*>(input.data());
      state_.avail_in = static_cast<uInt>(input.size());
      status_ = inflate(&state_, Z_NO_FLUSH);
      input_.consume(input.size() - state_.avail_in);
    }
    return room - state_.avail_out;
  }

 private:
  StreamBuffer input_;
  z_stream state_{};
  int status_ = Z_OK;
};

class Deflater final : public WritableFile {
 public:
  explicit Deflater(WritableFile& file) : file_(file), output_(size_t{1} << 16, '\0') {
    constexpr int kGzipHeader = 16;
    constexpr int kMemoryLevel = 8;
    if (deflateInit2(&state_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kGzipHeader,
                     kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Deflater() override { deflateEnd(&state_); }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;

  void append(std::string_view bytes) override {
    for (size_t done = 0; done < bytes.size(); done += kMostBytes) {
      compress(bytes.substr(done, kMostBytes), Z_NO_FLUSH);
    }
  }
  void sync() override { compress({}, Z_FINISH); }

 private:
  void compress(std::string_view bytes, int flush) {
    state_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    state_.avail_in = static_cast<uInt>(bytes.size());
    do {
      state_.next_out = reinterpret_cast<Bytef*>(output_.data());
      state_.avail_out = static_cast<uInt>(output_.size());
      deflate(&state_, flush);
      file_.append({output_.data(), output_.size() - state_.avail_out});
    } while (state_.avail_out == 0);
  }

  WritableFile& file_;
  std::string output_;
  z_stream state_{};
};

}  // namespace

std::unique_ptr<ByteStream> inflated(std::unique_ptr<ByteStream> compressed) {
  return std::make_unique<Inflater>(std::move(compressed));
}

std::unique_ptr<WritableFile> gzip_into(WritableFile& file) {
  return std::make_unique<Deflater>(file);
}

}  // namespace tenterhook
