#include "io/tensor_archive.h"

#include <cstring>
#include <string_view>

#include "core/error.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Files are written in memory order.");

namespace tenterhook {
namespace {

constexpr std::string_view kMagic = "THKA";
constexpr uint32_t kVersion = 1;

/// Passes each run of bytes of the archive to `put(pointer, size)`, in order.
template <typename Put>
void encode(const NamedTensors& tensors, const Put& put) {
  const auto put_number = [&put](auto number) { put(&number, sizeof(number)); };
  put(kMagic.data(), kMagic.size());
  put_number(kVersion);
  put_number(static_cast<uint32_t>(tensors.size()));
  for (const auto& [name, tensor] : tensors) {
    put_number(static_cast<uint32_t>(name.size()));
    put(name.data(), name.size());
    put_number(static_cast<uint8_t>(tensor.dtype()));
    put_number(static_cast<uint8_t>(tensor.shape().rank()));
    for (const int64_t dim : tensor.shape()) put_number(dim);
    put(tensor.raw(), static_cast<size_t>(tensor.bytes()));
  }
}

void expect(bool condition, const char* problem) {
  if (!condition) fail(ErrorCode::kDataLoss, "The stored weights are damaged: ", problem, ".");
}

class Reader {
 public:
  Reader(const std::byte* bytes, int64_t size) : next_(bytes), left_(size) {}

  int64_t left() const { return left_; }

  const std::byte* take(int64_t size) {
    expect(size <= left_, "they end too soon");
    left_ -= size;
    next_ += size;
    return next_ - size;
  }

  std::string string(int64_t size) {
    return {reinterpret_cast<const char*>(take(size)), static_cast<size_t>(size)};
  }

  template <typename Number>
  Number number() {
    Number value{};
    std::memcpy(&value, take(sizeof(value)), sizeof(value));
    return value;
  }

 private:
  const std::byte* next_;
  int64_t left_;
};

Tensor read_tensor(Reader& reader) {
  const auto dtype = reader.number<uint8_t>();
  const auto rank = reader.number<uint8_t>();
  expect(dtype <= static_cast<uint8_t>(DType::kBool), "a dtype is unknown");
  expect(rank <= Shape::kMaxRank, "a rank is too large");
  TensorType type{static_cast<DType>(dtype), {}};
  double extent = 1;
  for (int axis = 0; axis < rank; ++axis) {
    const auto dim = reader.number<int64_t>();
    extent *= dim > 0 ? static_cast<double>(dim) : 1;
    expect(dim >= 0 && extent < 0x1p40, "a shape is impossible");
    type.shape.push_back(dim);
  }
  const std::byte* elements = reader.take(type.bytes());
  Tensor tensor(type);
  std::memcpy(tensor.raw(), elements, tensor.bytes());
  return tensor;
}

}  // namespace

int64_t archive_size(const NamedTensors& tensors) {
  size_t total = 0;
  encode(tensors, [&total](const void* /*bytes*/, size_t size) { total += size; });
  return static_cast<int64_t>(total);
}

void write_archive(const NamedTensors& tensors, std::byte* out) noexcept {
  encode(tensors, [&out](const void* bytes, size_t size) {
    std::memcpy(out, bytes, size);
    out += size;
  });
}

NamedTensors read_archive(const std::byte* bytes, int64_t size) {
  Reader reader(bytes, size);
  expect(reader.string(kMagic.size()) == kMagic, "their header is wrong");
  const auto version = reader.number<uint32_t>();
  if (version != kVersion) {
    fail(ErrorCode::kDataLoss, "The stored weights have format version ", version,
         ", which this tenterhook can't read.\nInstall a newer tenterhook.");
  }
  NamedTensors tensors;
  for (auto left = reader.number<uint32_t>(); left > 0; --left) {
    const std::string name = reader.string(reader.number<uint32_t>());
    expect(tensors.emplace(name, read_tensor(reader)).second, "a name appears twice");
  }
  expect(reader.left() == 0, "bytes follow the last tensor");
  return tensors;
}

}  // namespace tenterhook
