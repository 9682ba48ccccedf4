#include "io/protobuf.h"

#include <algorithm>

#include "io/bytes.h"

namespace tenterhook {
namespace {

void append_key(std::string& encoded, int field, WireType type) {
  append_varint(encoded, static_cast<uint64_t>(field) << 3 | static_cast<uint64_t>(type));
}

}  // namespace

ProtoField read_field(ByteReader& reader) {
  const uint64_t key = reader.varint();
  ProtoField field{key >> 3, static_cast<WireType>(key & 7), 0, {}};
  if (field.type == WireType::kVarint) {
    field.bits = reader.varint();
  } else if (field.type == WireType::kDelimited) {
    field.bytes = reader.take(reader.varint());
  } else {
    expect_intact(field.type == WireType::kFixed32 || field.type == WireType::kFixed64,
                  "a field is of no known type");
    field.bytes = reader.take(field.type == WireType::kFixed32 ? 4 : 8);
    std::memcpy(&field.bits, field.bytes.data(), field.bytes.size());
  }
  return field;
}

ProtoReader::ProtoReader(std::string_view message) {
  for (ByteReader reader(message); !reader.at_end();) fields_.push_back(read_field(reader));
}

const ProtoField* ProtoReader::find(int field) const {
  const auto found = std::find_if(
      fields_.rbegin(), fields_.rend(),
      [field](const ProtoField& each) { return each.number == static_cast<uint64_t>(field); });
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
  for (const ProtoField& each : fields_) {
    if (each.number == static_cast<uint64_t>(field)) nested.emplace_back(each.bytes);
  }
  return nested;
}

ProtoWriter& ProtoWriter::integer(int field, int64_t value) {
  if (value == 0) return *this;
  append_key(encoded_, field, WireType::kVarint);
  append_varint(encoded_, static_cast<uint64_t>(value));
  return *this;
}

ProtoWriter& ProtoWriter::fixed32(int field, uint32_t value) {
  append_key(encoded_, field, WireType::kFixed32);
  append_fixed(encoded_, value);
  return *this;
}

ProtoWriter& ProtoWriter::float32(int field, float value) {
  append_key(encoded_, field, WireType::kFixed32);
  append_fixed(encoded_, value);
  return *this;
}

ProtoWriter& ProtoWriter::float64(int field, double value) {
  append_key(encoded_, field, WireType::kFixed64);
  append_fixed(encoded_, value);
  return *this;
}

ProtoWriter& ProtoWriter::bytes(int field, std::string_view content) {
  append_key(encoded_, field, WireType::kDelimited);
  append_varint(encoded_, content.size());
  encoded_ += content;
  return *this;
}

ProtoWriter& ProtoWriter::message(int field, const ProtoWriter& nested) {
  return bytes(field, nested.encoded_);
}

}  // namespace tenterhook
