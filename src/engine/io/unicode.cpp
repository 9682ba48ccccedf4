#include "io/unicode.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/error.h"
#include "io/bytes.h"

namespace tenterhook {
namespace {

class Converter {
 public:
  explicit Converter(const char* from, const char* to = "UTF-8") : handle_(iconv_open(to, from)) {
    if (reinterpret_cast<intptr_t>(handle_) != -1) return;
    fail(ErrorCode::kUnavailable, "This system can't read text in ", from, ".");
  }
  ~Converter() { iconv_close(handle_); }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;

  /// Converts the whole, valid characters at the start of `bytes`, and removes them from it.
  std::string convert(std::string_view& bytes) {
    char* from = const_cast<char*>(bytes.data());
    size_t unread = bytes.size();
    std::string out(3 * unread, '\0');
    char* to = out.data();
    size_t room = out.size();
    iconv(handle_, &from, &unread, &to, &room);
    bytes.remove_prefix(bytes.size() - unread);
    out.resize(out.size() - room);
    return out;
  }

 private:
  iconv_t handle_;
};

class Utf16Stream final : public ByteStream {
 public:
  Utf16Stream(StreamBuffer input, const char* encoding)
      : input_(std::move(input)), converter_(encoding) {}

  size_t read(char* out, size_t count) override {
    if (unread_.empty()) {
      constexpr size_t kLongestCharacter = 4;
      const std::string_view bytes = input_.peek(kLongestCharacter);
      std::string_view rest = bytes;
      unread_ = decoded_ = converter_.convert(rest);
      expect_intact(!unread_.empty() || bytes.empty(), "its UTF-16 has half a character");
      input_.consume(bytes.size() - rest.size());
    }
    count = unread_.copy(out, count);
    unread_.remove_prefix(count);
    return count;
  }

 private:
  StreamBuffer input_;
  Converter converter_;
  std::string decoded_;
  std::string_view unread_;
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

StreamBuffer open_text(std::unique_ptr<ByteStream> stream) {
  StreamBuffer input(std::move(stream));
  const std::string_view start = input.peek(4).substr(0, 4);
  const size_t zero = start.find('\0');
  const bool has_mark = start.substr(0, 2) == "\xff\xfe" || start.substr(0, 2) == "\xfe\xff";
  if (has_mark || zero < 2) {
    const bool is_big_endian = has_mark ? start[0] == '\xfe' : zero == 0;
    input = StreamBuffer(
        std::make_unique<Utf16Stream>(std::move(input), is_big_endian ? "UTF-16BE" : "UTF-16LE"));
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
