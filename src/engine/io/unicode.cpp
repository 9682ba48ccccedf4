#include "io/unicode.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "core/error.h"
#include "io/bytes.h"

namespace tenterhook {
namespace {

// No character or escape sequence of any encoding has more bytes.
constexpr size_t kLongestSequence = 16;

class Converter {
 public:
  explicit Converter(const char* from, const char* to = "UTF-8") : handle_(iconv_open(to, from)) {
    if (reinterpret_cast<intptr_t>(handle_) != -1) return;
    fail(ErrorCode::kInvalidArgument, "This system can't read text in the `encoding` \"", from,
         "\".\n`iconvlist()` gives the names that it knows.");
  }
  ~Converter() { iconv_close(handle_); }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;

  /// Converts the whole, valid characters at the start of `bytes`, and removes them from it.
  /// No bytes stand for the end of the text, and give any letter that was waiting for an accent.
  std::string convert(std::string_view& bytes) {
    char* from = const_cast<char*>(bytes.data());
    size_t unread = bytes.size();
    std::string out(3 * unread + kLongestSequence, '\0');
    char* to = out.data();
    size_t room = out.size();
    iconv(handle_, bytes.empty() ? nullptr : &from, &unread, &to, &room);
    bytes.remove_prefix(bytes.size() - unread);
    out.resize(out.size() - room);
    return out;
  }

 private:
  iconv_t handle_;
};

/// Gives the text of its input in UTF-8.
class DecodedStream final : public ByteStream {
 public:
  /// Throws the error for invalid bytes on a line, which is counted from 1.
  using Refuse = std::function<void(int64_t line)>;

  DecodedStream(StreamBuffer input, const char* encoding, Refuse refuse)
      : input_(std::move(input)), converter_(encoding), refuse_(std::move(refuse)) {}

  size_t read(char* out, size_t count) override {
    // A byte-order mark or an escape sequence gives no text, so one round may not be enough.
    while (unread_.empty()) {
      const std::string_view bytes = input_.peek(kLongestSequence);
      std::string_view rest = bytes;
      unread_ = decoded_ = converter_.convert(rest);
      if (bytes.empty()) break;
      if (rest.size() == bytes.size()) refuse_(1 + std::max(line_feeds_, returns_));
      input_.consume(bytes.size() - rest.size());
      line_feeds_ += std::count(decoded_.begin(), decoded_.end(), '\n');
      returns_ += std::count(decoded_.begin(), decoded_.end(), '\r');
    }
    count = unread_.copy(out, count);
    unread_.remove_prefix(count);
    return count;
  }

 private:
  StreamBuffer input_;
  Converter converter_;
  Refuse refuse_;
  std::string decoded_;
  std::string_view unread_;
  int64_t line_feeds_ = 0;
  int64_t returns_ = 0;
};

}  // namespace

bool is_utf8(std::string_view bytes) {
  if (std::all_of(bytes.begin(), bytes.end(), [](char byte) { return (byte & 0x80) == 0; }))
    return true;
  thread_local Converter converter("UTF-8", "UTF-16LE");
  converter.convert(bytes);
  return bytes.empty();
}

std::string latin1_to_utf8(std::string_view bytes) {
  thread_local Converter converter("CP1252");
  std::string decoded;
  for (const char& byte : bytes) {
    std::string_view letter(&byte, 1);
    decoded += converter.convert(letter);
    // Five bytes have no letter in Windows-1252, and stand for Latin-1's control characters.
    if (!letter.empty()) decoded += {'\xc2', byte};
  }
  return decoded;
}

StreamBuffer open_text(std::unique_ptr<ByteStream> stream, const std::string& path,
                       const std::string& encoding) {
  StreamBuffer input(std::move(stream));
  const std::string_view start = input.peek(4).substr(0, 4);
  const size_t zero = start.find('\0');
  const bool has_mark = start.substr(0, 2) == "\xff\xfe" || start.substr(0, 2) == "\xfe\xff";
  if (!encoding.empty()) {
    const auto refuse = [path, encoding](int64_t line) {
      fail(ErrorCode::kBadData, "Line ", line, " of `", path, "` is not text in ", encoding,
           ".\nGive the `encoding` that the file was saved in.");
    };
    input =
        StreamBuffer(std::make_unique<DecodedStream>(std::move(input), encoding.c_str(), refuse));
  } else if (has_mark || zero < 2) {
    const bool is_big_endian = has_mark ? start[0] == '\xfe' : zero == 0;
    const auto refuse = [](int64_t /*line*/) {
      expect_intact(false, "its UTF-16 has half a character");
    };
    input = StreamBuffer(std::make_unique<DecodedStream>(
        std::move(input), is_big_endian ? "UTF-16BE" : "UTF-16LE", refuse));
  }
  if (input.peek(3).substr(0, 3) == "\xef\xbb\xbf") input.consume(3);
  return input;
}

std::string excerpt(std::string_view bytes) {
  constexpr size_t kMostBytes = 40;
  size_t end = std::min(bytes.size(), kMostBytes);
  while (end > 0 && end < bytes.size() && (bytes[end] & 0xc0) == 0x80) --end;
  const std::string_view kept = bytes.substr(0, end);
  std::string shown = is_utf8(kept) ? std::string(kept) : latin1_to_utf8(kept);
  std::replace_if(
      shown.begin(), shown.end(), [](char letter) { return (letter & 0xe0) == 0; }, ' ');
  return end < bytes.size() ? shown + "..." : shown;
}

}  // namespace tenterhook
