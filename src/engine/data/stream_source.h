#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/table_source.h"

namespace tenterhook {

/// Some consecutive rows of a stream, as a table.
struct StreamWindow {
  std::vector<ColumnData> data;
  /// For each column, what its codes index, if it holds strings.
  std::vector<Dictionary> dictionaries;
  int64_t rows = 0;
};

/// Reads a stream, on the calling thread.
class WindowReader {
 public:
  virtual ~WindowReader() = default;
  /// Starts a pass. `order` is a random number, for anything that the reader itself shuffles.
  virtual void open(uint32_t order) = 0;
  /// Moves to the next window and gives its number of rows; 0 at the end of the pass.
  virtual int64_t advance() = 0;
  /// The window, which is valid until the next call of any method.
  virtual StreamWindow read() = 0;
};

struct StreamOptions {
  Batching batching;
  /// Each stretch of this many rows of a window is shuffled by itself.
  int64_t shuffle_rows = 1;
  /// Whether every pass has as many rows as the first.
  bool has_fixed_length = false;
  uint64_t fingerprint = 0;
};

/// Batches from a stream, of which it holds one window. They run on across windows and epochs, as
/// those of a table do. After a failure, it takes the stream up again where it was.
class StreamSource final : public Source {
 public:
  StreamSource(BatchLayout layout, std::unique_ptr<WindowReader> reader, StreamOptions options);

  void start(Host& host, uint64_t seed, uint64_t stream) override;
  void skip(int64_t batches) override;
  uint64_t fingerprint() override { return options_.fingerprint; }
  int64_t next() override;
  bool has_next() override;
  bool ends_epoch() override;
  const std::vector<Tensor>& blocks() const override { return blocks_; }
  int64_t revision() const override { return revision_; }
  int64_t epoch() const override { return batch_epoch_; }

 private:
  /// The strings of one column. Its dictionary changes only for a window with new words.
  struct Words {
    size_t column;
    size_t block;
    std::unordered_map<std::string_view, int32_t> code_of = {};
    /// From the window's codes, less kPaddingCode, to the block's.
    std::vector<int32_t> recoded = {};
  };

  void rewind();
  /// Runs `move`, after taking the stream up again if the last such run failed.
  template <typename Move>
  auto recovering(const Move& move);
  void pass_over(int64_t batches);
  /// Goes past one batch and, if it `fills`, copies it.
  int64_t advance(bool fills);
  bool has_row_in_epoch();
  bool has_row();
  void load_window(int64_t filled);
  void admit_words(Words& words, const Dictionary& incoming, int64_t filled);
  void copy_rows(int64_t count, int64_t filled);

  BatchLayout layout_;
  std::unique_ptr<WindowReader> reader_;
  StreamOptions options_;
  std::vector<Tensor> blocks_;
  std::vector<Words> words_;
  int64_t revision_ = 0;

  uint64_t seed_ = 0;
  uint64_t stream_ = 0;
  int64_t batches_ = 0;
  bool is_broken_ = false;
  int64_t batch_epoch_ = 0;
  int64_t epoch_ = 0;
  bool is_epoch_open_ = false;
  bool has_run_dry_ = false;
  int64_t rows_in_epoch_ = 0;
  std::optional<int64_t> epoch_length_;

  int64_t window_rows_ = 0;
  int64_t position_ = 0;
  /// The window is read when a row of it is first needed. It is then converted whole, unless it is
  /// ragged.
  std::optional<TableSource> table_;
  std::vector<Tensor> window_;
  std::vector<int32_t> order_;
};

}  // namespace tenterhook
