#include <cstring>
#include <memory>
#include <vector>

#include "bridge/values/entry-points.h"
#include "core/convert.h"
#include "io/gzip.h"
#include "io/records.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-calls.h"
#include "bridge/values/r-values.h"
#include "streams/example.h"
#include "streams/example_reader.h"

using namespace tenterhook;

namespace {

/// One column, from what R's feature_to_write() makes.
class FeatureColumn {
 public:
  explicit FeatureColumn(SEXP list)
      : name_(as_string(field(list, "name"))),
        kind_(as_string(field(list, "kind"))),
        counts_(as_integers(field(list, "counts"))) {
    SEXP values = field(list, "values");
    if (kind_ == "bytes") {
      words_ = as_strings(values);
    } else {
      require(TYPEOF(values) == REALSXP, "Expected doubles.");
      numbers_.resize(XLENGTH(values));
      REAL_GET_REGION(values, 0, XLENGTH(values), numbers_.data());
    }
  }

  /// Adds the next row's values, unless the row has none to write.
  void add_row(ExampleWriter& example) {
    const int64_t count = counts_.at(row_++);
    if (count == kUnknown) return;
    feature_.clear();
    feature_.kind = kind_ == "bytes"   ? ExampleKind::kBytes
                    : kind_ == "float" ? ExampleKind::kFloats
                                       : ExampleKind::kIntegers;
    for (int64_t i = 0; i < count; ++i, ++next_) {
      if (feature_.kind == ExampleKind::kBytes) {
        feature_.words.emplace_back(words_.at(next_));
      } else if (feature_.kind == ExampleKind::kFloats) {
        feature_.floats.push_back(static_cast<float>(numbers_.at(next_)));
      } else {
        feature_.integers.push_back(as_int64(numbers_.at(next_)));
      }
    }
    example.add(name_, feature_);
  }

 private:
  int64_t as_int64(double number) const {
    if (kind_ != "integer64") return convert<int64_t>(number);
    int64_t bits = 0;
    std::memcpy(&bits, &number, sizeof bits);
    return bits;
  }

  std::string name_;
  std::string kind_;
  Integers counts_;
  Strings words_;
  std::vector<double> numbers_;
  ExampleFeature feature_;
  size_t row_ = 0;
  size_t next_ = 0;
};

/// `first_row` is what messages call the first of them.
std::string records_of(SEXP features, int64_t rows, int64_t first_row) {
  std::vector<FeatureColumn> columns;
  for (SEXP feature : as_elements(features)) columns.emplace_back(feature);
  ExampleWriter example;
  std::string records;
  for (int64_t row = 0; row < rows; ++row) {
    for (FeatureColumn& column : columns) column.add_row(example);
    const std::string record = example.take();
    if (record.size() > kMaxExampleMegabytes << 20) {
      fail(ErrorCode::kResourceExhausted, "Row ", first_row + row, " is larger than the ",
           kMaxExampleMegabytes, " MB that a record may have.");
    }
    append_record(records, record);
  }
  return records;
}

}  // namespace

// `next_rows()` gives a list of `features` and `rows`, or NULL at the end.
void cpp_write_examples(SEXP path, bool compresses, SEXP next_rows) {
  publish_file(local_file_system(), as_string(path), [&](WritableFile& file) {
    const std::unique_ptr<WritableFile> compressed = compresses ? gzip_into(file) : nullptr;
    WritableFile& sink = compressed ? *compressed : file;
    int64_t written = 0;
    for (RObject part; !Rf_isNull(part = r_call(next_rows));) {
      const int64_t rows = as_integer(field(part, "rows"));
      sink.append(records_of(field(part, "features"), rows, written + 1));
      written += rows;
    }
    if (compressed) compressed->sync();
  });
}

const EntryPoints kTfrecordEntries{ENTRY(cpp_write_examples)};
