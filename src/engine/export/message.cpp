#include "export/message.h"

#include <array>
#include <cstdio>
#include <limits>
#include <utility>

#include "core/error.h"
#include "io/bytes.h"
#include "io/protobuf.h"

namespace tenterhook {
namespace {

using Bytes = std::shared_ptr<const std::string>;
using Nested = std::shared_ptr<const Message>;

void append_quoted(std::string& to, std::string_view bytes) {
  to += '"';
  for (const char letter : bytes) {
    const auto byte = static_cast<uint8_t>(letter);
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      to += letter;
    } else {
      to += '\\';
      for (const int shift : {6, 3, 0}) to += static_cast<char>('0' + (byte >> shift & 7));
    }
  }
  to += '"';
}

}  // namespace

Message& Message::integer(Field field, int64_t value) {
  entries_.push_back({field, value});
  return *this;
}

Message& Message::real(Field field, float value) {
  entries_.push_back({field, value});
  return *this;
}

Message& Message::bytes(Field field, std::string value) {
  entries_.push_back({field, std::make_shared<const std::string>(std::move(value))});
  return *this;
}

Message& Message::message(Field field, Message value) {
  entries_.push_back({field, std::make_shared<const Message>(std::move(value))});
  return *this;
}

Message& Message::entry(Field field, std::string key, Message value) {
  return message(
      field, Message().bytes({1, "key"}, std::move(key)).message({2, "value"}, std::move(value)));
}

std::string Message::binary() const {
  std::string encoded;
  for (const auto& [field, value] : entries_) {
    const auto start = [&encoded, number = static_cast<uint64_t>(field.number)](WireType type) {
      append_varint(encoded, number << 3 | static_cast<uint64_t>(type));
    };
    const auto delimit = [&](const std::string& content) {
      if (encoded.size() + content.size() > std::numeric_limits<int32_t>::max()) {
        fail(ErrorCode::kResourceExhausted,
             "The model is too large to export.\nA file can hold 2 GB.");
      }
      start(WireType::kDelimited);
      append_varint(encoded, content.size());
      encoded += content;
    };
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      start(WireType::kVarint);
      append_varint(encoded, static_cast<uint64_t>(*integer));
    } else if (const auto* real = std::get_if<float>(&value)) {
      start(WireType::kFixed32);
      append_fixed(encoded, *real);
    } else if (const auto* content = std::get_if<Bytes>(&value)) {
      delimit(**content);
    } else {
      delimit(std::get<Nested>(value)->binary());
    }
  }
  return encoded;
}

std::string Message::text() const {
  std::string written;
  append_text(written, 0);
  return written;
}

void Message::append_text(std::string& to, size_t indent) const {
  for (const auto& [field, value] : entries_) {
    to.append(indent, ' ').append(field.name);
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      to.append(": ").append(std::to_string(*integer));
    } else if (const auto* real = std::get_if<float>(&value)) {
      std::array<char, 32> digits{};
      std::snprintf(digits.data(), digits.size(), "%.9g", double{*real});
      to.append(": ").append(digits.data());
    } else if (const auto* content = std::get_if<Bytes>(&value)) {
      append_quoted(to.append(": "), **content);
    } else {
      std::get<Nested>(value)->append_text(to.append(" {\n"), indent + 2);
      to.append(indent, ' ').append("}");
    }
    to += '\n';
  }
}

}  // namespace tenterhook
