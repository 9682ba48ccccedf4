#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Protocol buffers, without schemas: callers know their field numbers.

namespace tenterhook {

class ByteReader;

enum class WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

struct ProtoField {
  uint64_t number;
  WireType type;
  uint64_t bits;
  std::string_view bytes;
};

/// Takes the next field of a message. Throws a data-loss clause (see bytes.h) unless it is whole.
ProtoField read_field(ByteReader& reader);

/// One message's fields, pointing into bytes that it does not own. As in proto3, a field that is
/// absent reads as zero or empty, and the last of a repeated one wins.
class ProtoReader {
 public:
  /// Throws a data-loss clause (see bytes.h) unless the bytes are a whole message.
  explicit ProtoReader(std::string_view message);

  bool has(int field) const { return find(field) != nullptr; }
  /// A varint, or the bits of a fixed-width number.
  int64_t integer(int field) const;
  float float32(int field) const;
  double float64(int field) const;
  /// The content of a string or a packed list, or the bytes of a fixed-width number.
  std::string_view bytes(int field) const;
  ProtoReader message(int field) const { return ProtoReader(bytes(field)); }
  std::vector<ProtoReader> messages(int field) const;

 private:
  const ProtoField* find(int field) const;

  std::vector<ProtoField> fields_;
};

/// Writes every field that it is given, zero or not. Flags and enums are integers.
class ProtoWriter {
 public:
  struct Field {
    Field(int its_number, const char* its_name = nullptr) : number(its_number), name(its_name) {}

    int number;
    /// Only text() needs the name.
    const char* name;
  };

  ProtoWriter& integer(Field field, int64_t value);
  ProtoWriter& fixed32(Field field, uint32_t value);
  ProtoWriter& float32(Field field, float value);
  ProtoWriter& float64(Field field, double value);
  ProtoWriter& bytes(Field field, std::string_view content);
  ProtoWriter& message(Field field, const ProtoWriter& nested);
  /// Adds one entry of a map from strings.
  ProtoWriter& entry(Field field, std::string_view key, const ProtoWriter& value);

  const std::string& encoded() const { return encoded_; }
  /// The text format of a message whose fields all have names, and are integers, bytes or messages.
  std::string text() const;

 private:
  struct Label {
    const char* name;
    bool is_message = false;
    std::vector<Label> nested = {};
  };

  std::string& start(Field field, WireType type);
  static void append_text(std::string_view encoded, const std::vector<Label>& labels, size_t indent,
                          std::string& to);

  std::string encoded_;
  std::vector<Label> labels_;
};

/// Bytes as a string of the text format.
std::string proto_quoted(std::string_view bytes);

}  // namespace tenterhook
