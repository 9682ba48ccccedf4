#include <gtest/gtest.h>

#include "core/random.h"
#include "io/tensor_archive.h"
#include "support/support.h"

namespace tenterhook {
namespace {

using Bytes = std::vector<std::byte>;

Bytes encode(const NamedTensors& tensors) {
  Bytes bytes(archive_size(tensors));
  write_archive(tensors, bytes.data());
  return bytes;
}

NamedTensors decode(const Bytes& bytes) {
  return read_archive(bytes.data(), static_cast<int64_t>(bytes.size()));
}

NamedTensors sample() {
  return {{"caf\xc3\xa9/kernel", floats({2, 3}, {1, 2, 3, 4, 5, 6})},
          {"empty", Tensor({DType::kFloat64, {0, 4}})},
          {"global_step", Tensor::scalar(DType::kInt64, 25)}};
}

TEST(TensorArchive, RoundTrips) {
  const NamedTensors decoded = decode(encode(sample()));
  ASSERT_EQ(decoded.size(), 3U);
  for (const auto& [name, tensor] : sample()) EXPECT_TRUE(decoded.at(name).is_identical_to(tensor));
}

TEST(TensorArchive, ReadsAndWritesVersionOne) {
  Bytes fixture;
  for (const int byte :
       {0x54, 0x48, 0x4b, 0x41, 1,    0, 0, 0,   1, 0, 0, 0,           // header
        1,    0,    0,    0,    0x77, 0, 1, 2,   0, 0, 0, 0, 0, 0, 0,  // "w", float32 (2)
        0,    0,    0x80, 0x3f, 0,    0, 0, 0xc0}) {
    fixture.push_back(static_cast<std::byte>(byte));
  }
  EXPECT_TRUE(decode(fixture).at("w").is_identical_to(floats({2}, {1, -2})));
  EXPECT_EQ(encode(decode(fixture)), fixture);
  fixture[4] = std::byte{2};
  EXPECT_ERROR(kDataLoss, "format version 2", decode(fixture));
}

TEST(TensorArchive, ReportsEveryTruncation) {
  for (Bytes bytes = encode(sample()); !bytes.empty();) {
    bytes.pop_back();
    EXPECT_ERROR(kDataLoss, "end too soon", decode(bytes));
  }
}

TEST(TensorArchive, GivesOnlyCleanErrorsForMutatedBytes) {
  for (uint64_t round = 0; round < 3000; ++round) {
    const RandomStream random(1, 0, round);
    Bytes bytes = encode(sample());
    bytes[random.below(0, bytes.size())] = static_cast<std::byte>(random.bits(1));
    try {
      EXPECT_EQ(archive_size(decode(bytes)), static_cast<int64_t>(bytes.size()));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kDataLoss) << error.what();
    }
  }
}

}  // namespace
}  // namespace tenterhook
