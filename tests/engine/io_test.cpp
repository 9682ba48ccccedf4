#include <gtest/gtest.h>

#include <numeric>

#include "io/crc32c.h"
#include "io/tensor_archive.h"
#include "support/support.h"

namespace tenterhook {
namespace {

using Bytes = std::vector<std::byte>;

Bytes encode(const NamedTensors& tensors) {
  Bytes bytes(archive_size(types_of(tensors)));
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
  const std::string hex =
      "54484b4101000000010000000100000077000102000000000000000000803f000000c021c980b4";
  Bytes fixture;
  for (size_t i = 0; i < hex.size(); i += 2) {
    fixture.push_back(static_cast<std::byte>(std::stoi(hex.substr(i, 2), nullptr, 16)));
  }
  EXPECT_TRUE(decode(fixture).at("w").is_identical_to(floats({2}, {1, -2})));
  EXPECT_EQ(encode(decode(fixture)), fixture);
  fixture[4] = std::byte{2};
  EXPECT_ERROR(kDataLoss, "format version 2", decode(fixture));
}

TEST(TensorArchive, ReportsEveryTruncation) {
  for (Bytes bytes = encode(sample()); !bytes.empty();) {
    bytes.pop_back();
    EXPECT_ERROR(kDataLoss, "ends too soon", decode(bytes));
  }
}

TEST(TensorArchive, NoticesEveryFlippedBit) {
  const Bytes intact = encode(sample());
  for (size_t bit = 0; bit < 8 * intact.size(); ++bit) {
    Bytes bytes = intact;
    bytes[bit / 8] ^= static_cast<std::byte>(1 << bit % 8);
    EXPECT_ERROR(kDataLoss, "The stored", decode(bytes));
  }
}

TEST(Crc32c, MatchesRfc3720InAnyPieces) {
  std::string ascending(32, 0);
  std::iota(ascending.begin(), ascending.end(), 0);
  EXPECT_EQ(crc32c(std::string(32, 0)), 0x8a9136aaU);
  for (size_t cut = 0; cut <= ascending.size(); ++cut) {
    EXPECT_EQ(crc32c(ascending.substr(cut), crc32c(ascending.substr(0, cut))), 0x46dd794eU);
  }
}

}  // namespace
}  // namespace tenterhook
