#include "io/tensor_archive.h"

#include <cstring>
#include <string_view>

#include "io/bytes.h"
#include "io/crc32c.h"

namespace tenterhook {
namespace {

constexpr std::string_view kArchiveMagic = "THKA";
constexpr uint32_t kVersion = 1;

/// Passes each run of bytes before the checksum to `put(pointer, size)`, in order.
/// `elements_of(name)` points to a tensor's elements.
template <typename ElementsOf, typename Put>
void encode(const NamedTypes& types, const ElementsOf& elements_of, const Put& put) {
  const auto put_number = [&put](auto number) { put(&number, sizeof(number)); };
  put(kArchiveMagic.data(), kArchiveMagic.size());
  put_number(kVersion);
  put_number(static_cast<uint32_t>(types.size()));
  for (const auto& [name, type] : types) {
    put_number(static_cast<uint32_t>(name.size()));
    put(name.data(), name.size());
    put_number(static_cast<uint8_t>(type.dtype));
    put_number(static_cast<uint8_t>(type.shape.rank()));
    for (const int64_t dim : type.shape) put_number(dim);
    put(elements_of(name), static_cast<size_t>(type.bytes()));
  }
}

Tensor read_tensor(ByteReader& reader) {
  const auto dtype = reader.fixed<uint8_t>();
  expect_intact(dtype <= static_cast<uint8_t>(DType::kBool), "a dtype is unknown");
  TensorType type{static_cast<DType>(dtype), {}};
  for (auto rank = reader.fixed<uint8_t>(); rank > 0; --rank) {
    push_stored_dim(type.shape, reader.fixed<int64_t>());
  }
  const std::string_view elements = reader.take(type.bytes());
  Tensor tensor(type);
  std::memcpy(tensor.raw(), elements.data(), elements.size());
  return tensor;
}

NamedTensors decode(std::string_view bytes) {
  ByteReader reader(bytes);
  expect_intact(reader.take(kArchiveMagic.size()) == kArchiveMagic, "its header is wrong");
  const auto version = reader.fixed<uint32_t>();
  if (version != kVersion) {
    fail(ErrorCode::kDataLoss, "The stored weights have format version ", version,
         ", which this tenterhook can't read.\nInstall a newer tenterhook.");
  }
  NamedTensors tensors;
  for (auto left = reader.fixed<uint32_t>(); left > 0; --left) {
    const std::string name(reader.take(reader.fixed<uint32_t>()));
    expect_intact(tensors.emplace(name, read_tensor(reader)).second, "a name appears twice");
  }
  const uint32_t crc = crc32c(bytes.substr(0, bytes.size() - reader.rest().size()));
  expect_intact(reader.fixed<uint32_t>() == crc && reader.at_end(), "its checksum is wrong");
  return tensors;
}

}  // namespace

NamedTypes types_of(const NamedTensors& tensors) {
  NamedTypes types;
  for (const auto& [name, tensor] : tensors) types.emplace(name, tensor.type());
  return types;
}

int64_t archive_size(const NamedTypes& types) {
  size_t total = sizeof(uint32_t);
  encode(
      types, [](const std::string& /*name*/) { return nullptr; },
      [&total](const void* /*bytes*/, size_t size) { total += size; });
  return static_cast<int64_t>(total);
}

void write_archive(const NamedTensors& tensors, std::byte* out) {
  uint32_t crc = 0;
  const auto elements_of = [&tensors](const std::string& name) { return tensors.at(name).raw(); };
  encode(types_of(tensors), elements_of, [&](const void* bytes, size_t size) {
    crc = crc32c({static_cast<const char*>(bytes), size}, crc);
    std::memcpy(out, bytes, size);
    out += size;
  });
  std::memcpy(out, &crc, sizeof(crc));
}

NamedTensors read_archive(const std::byte* bytes, int64_t size) {
  const std::string_view all(reinterpret_cast<const char*>(bytes), size);
  return describing_damage("The stored copy of the weights", [all] { return decode(all); });
}

}  // namespace tenterhook
