#pragma once

#include <optional>
#include <vector>

#include "data/source.h"

namespace tenterhook {

struct Shard {
  int64_t index = 0;
  int64_t count = 1;
};

/// A replica's rows in one step, the most that any has, and those of all.
struct Portion {
  int64_t own;
  int64_t most;
  int64_t total;
};

/// One replica's part of each batch of a source, which must outlive it. A batch is cut as evenly as
/// it can be. With `fills_in`, a replica that is left with no row gets the batch's first, which is
/// not in its portion; otherwise its input ends there.
class ShardedSource final : public Source {
 public:
  ShardedSource(Source& whole, Shard shard, bool fills_in);

  /// For a replica's own source, stands in for a fingerprint that the others would not share.
  void set_fingerprint(uint64_t fingerprint) { fingerprint_ = fingerprint; }

  const Shard& shard() const { return shard_; }
  Portion portion_of(int64_t index) const;
  /// Fills blocks like blocks() with any replica's part of the batch, and gives their rows.
  int64_t copy_part(int64_t index, std::vector<Tensor>& to) const;

  void start(Host& host, uint64_t seed, uint64_t stream) override;
  void skip(int64_t batches) override { whole_.skip(batches); }
  uint64_t fingerprint() override { return fingerprint_ ? *fingerprint_ : whole_.fingerprint(); }
  int64_t next() override;
  bool has_next() override { return whole_.has_next(); }
  bool ends_epoch() override { return whole_.ends_epoch(); }
  const std::vector<Tensor>& blocks() const override { return blocks_; }
  int64_t revision() const override { return whole_.revision(); }
  int64_t epoch() const override { return whole_.epoch(); }

 private:
  Source& whole_;
  Shard shard_;
  bool fills_in_;
  std::optional<uint64_t> fingerprint_;
  std::vector<Tensor> blocks_;
  int64_t whole_rows_ = 0;
  /// If the source has them, only this replica's rows need be copied.
  Tensor records_;
  std::vector<int32_t> row_numbers_;
};

}  // namespace tenterhook
