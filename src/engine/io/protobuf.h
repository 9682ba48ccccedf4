#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The protocol buffer wire format, without schemas: callers know their field numbers.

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

class ProtoWriter {
 public:
  /// A varint. Zero is left out, as in proto3.
  ProtoWriter& integer(int field, int64_t value);
  ProtoWriter& fixed32(int field, uint32_t value);
  ProtoWriter& float32(int field, float value);
  ProtoWriter& float64(int field, double value);
  ProtoWriter& bytes(int field, std::string_view content);
  ProtoWriter& message(int field, const ProtoWriter& nested);

  const std::string& encoded() const { return encoded_; }

 private:
  std::string encoded_;
};

}  // namespace tenterhook
