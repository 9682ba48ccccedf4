#include "io/protobuf.h"

#include <algorithm>

#include "io/bytes.h"

namespace tenterhook {
namespace {

enum WireType : uint64_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

void append_key(std::string& encoded, int field, WireType type) {
  append_varint(encoded, static_cast<uint64_t>(field) << 3 | type);
}

}  // namespace

ProtoReader::ProtoReader(std::string_view message) {
  ByteReader reader(message);
  while (!reader.at_end()) {
    const uint64_t key = reader.varint();
    const uint64_t type = key & 7;
    Field field{key >> 3, 0, {}};
    if (type == kVarint) {
      field.bits = reader.varint();
    } else if (type == kDelimited) {
      field.bytes = reader.take(reader.varint());
    } else {
      expect_intact(type == kFixed32 || type == kFixed64, "a field is of no known type");
      field.bytes = reader.take(type == kFixed32 ? 4 : 8);
      std::memcpy(&field.bits, field.bytes.data(), field.bytes.size());
    }
    fields_.push_back(field);
  }
}

const ProtoReader::Field* ProtoReader::find(int field) const {
  const auto found = std::find_if(fields_.rbegin(), fields_.rend(), [field](const Field& each) {
    return each.number == static_cast<uint64_t>(field);
  });
  return found == fields_.rend() ? nullptr : &*found;
}

int64_t ProtoReader::integer(int field) const {
  return has(field) ? static_cast<int64_t>(find(field)->bits) : 0;
}

float ProtoReader::float32(int field) const {
  return has(field) ? ByteReader(bytes(field)).fixed<float>() : 0;
}

double ProtoReader::float64(int field) const {
  return has(field) ? ByteReader(bytes(field)).fixed<double>() : 0;
}

std::string_view ProtoReader::bytes(int field) const {
  return has(field) ? find(field)->bytes : std::string_view();
}

std::vector<ProtoReader> ProtoReader::messages(int field) const {
  std::vector<ProtoReader> nested;
  for (const Field& each : fields_) {
    if (each.number == static_cast<uint64_t>(field)) nested.emplace_back(each.bytes);
  }
  return nested;
}

ProtoWriter& ProtoWriter::integer(int field, int64_t value) {
  if (value == 0) return *this;
  append_key(encoded_, field, kVarint);
  append_varint(encoded_, static_cast<uint64_t>(value));
  return *this;
}

ProtoWriter& ProtoWriter::fixed32(int field, uint32_t value) {
  append_key(encoded_, field, kFixed32);
  append_fixed(encoded_, value);
  return *this;
}

ProtoWriter& ProtoWriter::float32(int field, float value) {
  append_key(encoded_, field, kFixed32);
  append_fixed(encoded_, value);
  return *this;
}

ProtoWriter& ProtoWriter::float64(int field, double value) {
  append_key(encoded_, field, kFixed64);
  append_fixed(encoded_, value);
  return *this;
}

ProtoWriter& ProtoWriter::bytes(int field, std::string_view content) {
  append_key(encoded_, field, kDelimited);
  append_varint(encoded_, content.size());
  encoded_ += content;
  return *this;
}

ProtoWriter& ProtoWriter::message(int field, const ProtoWriter& nested) {
  return bytes(field, nested.encoded_);
}

}  // namespace tenterhook
