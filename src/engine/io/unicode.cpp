#include "io/unicode.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "io/bytes.h"

namespace tenterhook {
namespace {

char* put_utf8(char* out, uint32_t code) {
  const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  constexpr std::array<uint32_t, 4> kLeads = {0, 0xc0, 0xe0, 0xf0};
  *out++ = static_cast<char>(kLeads[more] | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) *out++ = static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
  return out;
}

bool is_surrogate(uint32_t code) { return code >= 0xd800 && code < 0xe000; }

class Utf16Stream final : public ByteStream {
 public:
  Utf16Stream(StreamBuffer input, bool is_big_endian)
      : input_(std::move(input)), high_byte_(is_big_endian ? 0 : 1) {}

  size_t read(char* out, size_t count) override {
    if (taken_ == decoded_.size()) decode();
    count = std::min(count, decoded_.size() - taken_);
    std::memcpy(out, decoded_.data() + taken_, count);
    taken_ += count;
    return count;
  }

 private:
  void decode() {
    const std::string_view bytes = input_.peek(4);
    const auto unit = [&](size_t at) -> uint32_t {
      expect_intact(at + 2 <= bytes.size(), "its UTF-16 ends within a character");
      return static_cast<uint8_t>(bytes[at + high_byte_]) << 8 |
             static_cast<uint8_t>(bytes[at + 1 - high_byte_]);
    };
    decoded_.resize(2 * bytes.size());
    char* out = decoded_.data();
    size_t at = 0;
    for (; at + 4 <= bytes.size() || (at == 0 && !bytes.empty()); at += 2) {
      uint32_t code = unit(at);
      if (is_surrogate(code)) {
        const uint32_t low = unit(at += 2);
        expect_intact(code < 0xdc00 && low >> 10 == 0x37, "its UTF-16 has half a character");
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
      }
      out = put_utf8(out, code);
    }
    input_.consume(at);
    decoded_.resize(out - decoded_.data());
    taken_ = 0;
  }

  StreamBuffer input_;
  size_t high_byte_;
  std::string decoded_;
  size_t taken_ = 0;
};

}  // namespace

bool is_utf8(std::string_view bytes) {
  constexpr std::array<uint32_t, 4> kLeast = {0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < bytes.size();) {
    const uint32_t lead = static_cast<uint8_t>(bytes[at++]);
    if (lead < 0x80) continue;
    const size_t more = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    if (more == 0 || lead > 0xf4 || more > bytes.size() - at) return false;
    uint32_t code = lead & (0x3f >> more);
    for (const char byte : bytes.substr(at, more)) {
      if ((byte & 0xc0) != 0x80) return false;
      code = code << 6 | (byte & 0x3f);
    }
    if (code < kLeast[more] || code > 0x10ffff || is_surrogate(code)) return false;
    at += more;
  }
  return true;
}

std::string latin1_to_utf8(std::string_view bytes) {
  constexpr std::array<uint16_t, 32> kFrom0x80 = {
      0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
      0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
      0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178};
  std::string decoded(3 * bytes.size(), '\0');
  char* out = decoded.data();
  for (const char byte : bytes) {
    const auto code = static_cast<uint8_t>(byte);
    out = put_utf8(out, code >> 5 == 4 ? kFrom0x80[code - 0x80] : code);
  }
  decoded.resize(out - decoded.data());
  return decoded;
}

StreamBuffer open_text(std::unique_ptr<ByteStream> stream) {
  StreamBuffer input(std::move(stream));
  const std::string_view start = input.peek(4).substr(0, 4);
  const size_t zero = start.find('\0');
  const bool has_mark = start.substr(0, 2) == "\xff\xfe" || start.substr(0, 2) == "\xfe\xff";
  if (has_mark || zero < 2) {
    const bool is_big_endian = has_mark ? start[0] == '\xfe' : zero == 0;
    input = StreamBuffer(std::make_unique<Utf16Stream>(std::move(input), is_big_endian));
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
