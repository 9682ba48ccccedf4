#include "streams/example.h"

#include <utility>

#include "io/bytes.h"
#include "io/protobuf.h"

namespace tenterhook {
namespace {

constexpr int kFirst = 1;
constexpr int kEntryValue = 2;

/// Calls `visit` with the bytes of each field of that number.
template <typename Visit>
void each_message(std::string_view message, uint64_t number, const Visit& visit) {
  for (ByteReader reader(message); !reader.at_end();) {
    const ProtoField field = read_field(reader);
    if (field.number != number) continue;
    expect_intact(field.type == WireType::kDelimited, "it is not a tf.train.Example");
    visit(field.bytes);
  }
}

// Numbers may be packed into one field, or have one each.
void add_values(const ProtoField& values, ExampleFeature& feature) {
  const bool is_packed = values.type == WireType::kDelimited;
  if (feature.kind == ExampleKind::kBytes) {
    expect_intact(is_packed, "it is not a tf.train.Example");
    feature.words.push_back(values.bytes);
  } else if (feature.kind == ExampleKind::kFloats) {
    expect_intact(is_packed || values.type == WireType::kFixed32, "it is not a tf.train.Example");
    for (ByteReader reader(values.bytes); !reader.at_end();) {
      feature.floats.push_back(reader.fixed<float>());
    }
  } else if (is_packed) {
    for (ByteReader reader(values.bytes); !reader.at_end();) {
      feature.integers.push_back(static_cast<int64_t>(reader.varint()));
    }
  } else {
    expect_intact(values.type == WireType::kVarint, "it is not a tf.train.Example");
    feature.integers.push_back(static_cast<int64_t>(values.bits));
  }
}

}  // namespace

void ExampleFeature::clear() {
  kind = ExampleKind::kNone;
  words.clear();
  floats.clear();
  integers.clear();
}

void split_example(std::string_view record, std::vector<ExampleEntry>& entries) {
  entries.clear();
  each_message(record, kFirst, [&](std::string_view features) {
    each_message(features, kFirst, [&](std::string_view encoded) {
      ExampleEntry& entry = entries.emplace_back();
      each_message(encoded, kFirst, [&](std::string_view name) { entry.name = name; });
      each_message(encoded, kEntryValue, [&](std::string_view value) { entry.encoded = value; });
    });
  });
}

void decode_feature(std::string_view encoded, ExampleFeature& feature) {
  feature.clear();
  for (ByteReader lists(encoded); !lists.at_end();) {
    const ProtoField list = read_field(lists);
    if (list.number == 0 || list.number > static_cast<uint64_t>(ExampleKind::kIntegers)) continue;
    expect_intact(list.type == WireType::kDelimited, "it is not a tf.train.Example");
    const auto kind = static_cast<ExampleKind>(list.number);
    if (kind != feature.kind) feature.clear();
    feature.kind = kind;
    for (ByteReader reader(list.bytes); !reader.at_end();) {
      const ProtoField values = read_field(reader);
      if (values.number == kFirst) add_values(values, feature);
    }
  }
}

void ExampleWriter::add(std::string_view name, const ExampleFeature& feature) {
  ProtoWriter list;
  for (const std::string_view word : feature.words) list.bytes(kFirst, word);
  std::string packed;
  for (const float number : feature.floats) append_fixed(packed, number);
  for (const int64_t integer : feature.integers) append_varint(packed, integer);
  if (!packed.empty()) list.bytes(kFirst, packed);
  ProtoWriter entry;
  entry.bytes(kFirst, name)
      .message(kEntryValue, ProtoWriter().message(static_cast<int>(feature.kind), list));
  features_ += ProtoWriter().message(kFirst, entry).encoded();
}

std::string ExampleWriter::take() {
  return ProtoWriter().bytes(kFirst, std::exchange(features_, {})).encoded();
}

}  // namespace tenterhook
