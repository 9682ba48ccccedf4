#include "io/sorted_table.h"

#include "io/bytes.h"
#include "io/crc32c.h"

namespace tenterhook {
namespace {

constexpr uint64_t kTableMagic = 0xdb4775248b80fb57;
constexpr size_t kHandlesBytes = 40;
constexpr size_t kFooterBytes = kHandlesBytes + sizeof(kTableMagic);
// Shared prefixes could otherwise make a small file expand without bound.
constexpr size_t kMaxKeyBytes = 4096;

/// Appends one block in which no key shares a prefix, and returns its handle.
std::string append_block(std::string& file, const SortedTable& entries) {
  std::string block;
  std::string restarts;
  for (const auto& [key, value] : entries) {
    require(key.size() <= kMaxKeyBytes, "A name can have at most ", kMaxKeyBytes, " bytes.");
    append_fixed(restarts, static_cast<uint32_t>(block.size()));
    for (const size_t length : {size_t{0}, key.size(), value.size()}) append_varint(block, length);
    block += key;
    block += value;
  }
  if (entries.empty()) append_fixed(restarts, uint32_t{0});
  block += restarts;
  append_fixed(block, static_cast<uint32_t>(restarts.size() / sizeof(uint32_t)));

  std::string handle;
  append_varint(handle, file.size());
  append_varint(handle, block.size());
  block += '\0';
  file += block;
  append_fixed(file, mask_crc(crc32c(block)));
  return handle;
}

/// Adds the entries of the block whose handle is next in `handles`.
void read_block(std::string_view file, ByteReader& handles, SortedTable& table) {
  ByteReader reader(file);
  reader.take(handles.varint());
  const std::string_view block = reader.take(handles.varint());
  const std::string_view compression = reader.take(1);
  expect_intact(reader.fixed<uint32_t>() == mask_crc(crc32c(compression, crc32c(block))),
                "a checksum in its index is wrong");
  expect_intact(compression[0] == 0, "its index is compressed");

  expect_intact(block.size() >= sizeof(uint32_t), "a block is too short");
  const auto restarts = ByteReader(block.substr(block.size() - sizeof(uint32_t))).fixed<uint32_t>();
  const uint64_t tail = (uint64_t{restarts} + 1) * sizeof(uint32_t);
  expect_intact(tail <= block.size(), "a block is too short");

  std::string key;
  for (ByteReader entries(block.substr(0, block.size() - tail)); !entries.at_end();) {
    const uint64_t shared = entries.varint();
    const uint64_t unshared = entries.varint();
    const uint64_t value_length = entries.varint();
    expect_intact(shared <= key.size() && unshared <= kMaxKeyBytes - shared,
                  "a name is impossible");
    key.resize(shared);
    key += entries.take(unshared);
    expect_intact(table.emplace(key, entries.take(value_length)).second, "a name appears twice");
  }
}

}  // namespace

std::string encode_table(const SortedTable& table) {
  std::string file;
  SortedTable index;
  if (!table.empty()) index[table.rbegin()->first] = append_block(file, table);
  std::string footer = append_block(file, {});
  footer += append_block(file, index);
  footer.resize(kHandlesBytes);
  append_fixed(footer, kTableMagic);
  return file + footer;
}

SortedTable decode_table(std::string_view bytes) {
  expect_intact(bytes.size() >= kFooterBytes, "its index ends too soon");
  ByteReader footer(bytes.substr(bytes.size() - kFooterBytes));
  ByteReader handles(footer.take(kHandlesBytes));
  expect_intact(footer.fixed<uint64_t>() == kTableMagic, "its index is cut short or is no index");
  SortedTable metaindex;
  SortedTable index;
  SortedTable table;
  read_block(bytes, handles, metaindex);
  read_block(bytes, handles, index);
  for (const auto& entry : index) {
    ByteReader handle(entry.second);
    read_block(bytes, handle, table);
  }
  return table;
}

}  // namespace tenterhook
