#include "io/protobuf.h"

#include <algorithm>

#include "io/bytes.h"

namespace tenterhook {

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

std::string& ProtoWriter::start(Field field, WireType type) {
  if (field.name != nullptr) labels_.push_back({field.name});
  append_varint(encoded_, static_cast<uint64_t>(field.number) << 3 | static_cast<uint64_t>(type));
  return encoded_;
}

ProtoWriter& ProtoWriter::integer(Field field, int64_t value) {
  append_varint(start(field, WireType::kVarint), static_cast<uint64_t>(value));
  return *this;
}

ProtoWriter& ProtoWriter::fixed32(Field field, uint32_t value) {
  append_fixed(start(field, WireType::kFixed32), value);
  return *this;
}

ProtoWriter& ProtoWriter::float32(Field field, float value) {
  append_fixed(start(field, WireType::kFixed32), value);
  return *this;
}

ProtoWriter& ProtoWriter::float64(Field field, double value) {
  append_fixed(start(field, WireType::kFixed64), value);
  return *this;
}

ProtoWriter& ProtoWriter::bytes(Field field, std::string_view content) {
  append_varint(start(field, WireType::kDelimited), content.size());
  encoded_ += content;
  return *this;
}

ProtoWriter& ProtoWriter::message(Field field, const ProtoWriter& nested) {
  bytes(field, nested.encoded_);
  if (field.name != nullptr) labels_.back() = {field.name, true, nested.labels_};
  return *this;
}

ProtoWriter& ProtoWriter::entry(Field field, std::string_view key, const ProtoWriter& value) {
  return message(field, ProtoWriter().bytes({1, "key"}, key).message({2, "value"}, value));
}

std::string ProtoWriter::text() const {
  std::string written;
  append_text(encoded_, labels_, 0, written);
  return written;
}

void ProtoWriter::append_text(std::string_view encoded, const std::vector<Label>& labels,
                              size_t indent, std::string& to) {
  ByteReader reader(encoded);
  for (const Label& label : labels) {
    const ProtoField field = read_field(reader);
    to.append(indent, ' ').append(label.name);
    if (label.is_message) {
      append_text(field.bytes, label.nested, indent + 2, to.append(" {\n"));
      to.append(indent, ' ').append("}\n");
    } else if (field.type == WireType::kVarint) {
      to.append(": ").append(std::to_string(static_cast<int64_t>(field.bits))).append("\n");
    } else {
      to.append(": ").append(proto_quoted(field.bytes)).append("\n");
    }
  }
}

std::string proto_quoted(std::string_view bytes) {
  std::string quoted = "\"";
  for (const char letter : bytes) {
    const auto byte = static_cast<uint8_t>(letter);
    const bool is_printable = byte >= ' ' && byte <= '~';
    if (!is_printable || byte == '"' || byte == '\\') quoted += '\\';
    if (is_printable) {
      quoted += letter;
    } else {
      for (const int shift : {6, 3, 0}) quoted += static_cast<char>('0' + (byte >> shift & 7));
    }
  }
  return quoted + '"';
}

}  // namespace tenterhook
