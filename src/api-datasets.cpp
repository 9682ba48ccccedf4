#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/handles.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-values.h"
#include "io/bytes.h"
#include "io/unicode.h"
#include "streams/chunk_reader.h"
#include "streams/csv_reader.h"
#include "streams/example_reader.h"

// Files of rows, as R/dataset-files.R reads them.

using namespace tenterhook;

namespace {

struct ChunksHandle {
  static constexpr const char* kName = "file reader";
  std::vector<Field> fields;
  std::unique_ptr<ChunkReader> reader;
};

std::optional<char> as_optional_letter(SEXP x) {
  return Rf_isNull(x) ? std::nullopt : std::optional(as_string(x).at(0));
}

CsvOptions as_csv_options(SEXP list) {
  SEXP has_header = field(list, "has_header");
  SEXP encoding = field(list, "encoding");
  return {as_optional_letter(field(list, "delimiter")),
          as_optional_letter(field(list, "decimal_mark")),
          as_optional_integer(field(list, "skip")),
          Rf_isNull(has_header) ? std::nullopt : std::optional(as_flag(has_header)),
          as_strings(field(list, "names")),
          as_strings(field(list, "na")),
          Rf_isNull(encoding) ? "" : as_string(encoding),
          as_strings(field(list, "number_columns"))};
}

std::vector<Field> as_fields(SEXP list) {
  std::vector<Field> fields;
  for (SEXP each : as_elements(list)) {
    Field& made = fields.emplace_back(Field{as_string(field(each, "name")),
                                            parse_field_type(as_string(field(each, "type"))),
                                            as_optional_integer(field(each, "width"))});
    SEXP may_hold_codes = field(each, "may_hold_codes");
    made.may_hold_codes = !Rf_isNull(may_hold_codes) && as_flag(may_hold_codes);
    SEXP defaults = field(each, "default");
    if (Rf_isNull(defaults)) continue;
    if (made.type == FieldType::kText) {
      made.default_words = as_strings(defaults);
    } else {
      made.default_numbers = as_tensor(defaults, DType::kFloat64).values();
    }
  }
  return fields;
}

RObject r_fields(const std::vector<Field>& fields) {
  RList list;
  for (const Field& each : fields) {
    list.add(
        RList()
            .add("name", r_string(each.name))
            .add("type", r_string(to_string(each.type)))
            .add("width", each.width ? r_number(static_cast<double>(*each.width)) : RObject())
            .add("may_hold_codes", r_protect([&] { return Rf_ScalarLogical(each.may_hold_codes); }))
            .finish());
  }
  return list.finish();
}

template <typename From, typename Convert>
RObject r_vector(SEXPTYPE type, const std::vector<From>& values, const Convert& convert) {
  return r_protect([&] {
    SEXP result = Rf_allocVector(type, static_cast<R_xlen_t>(values.size()));
    if constexpr (std::is_same_v<decltype(convert(From())), double>) {
      std::transform(values.begin(), values.end(), REAL(result), convert);
    } else {
      std::transform(values.begin(), values.end(), INTEGER(result), convert);
    }
    return result;
  });
}

RObject r_words(const ChunkColumn& column) {
  const RObject words = r_strings({column.words().begin(), column.words().end()});
  return r_protect([&] {
    SEXP result = Rf_allocVector(STRSXP, static_cast<R_xlen_t>(column.codes.size()));
    R_xlen_t i = 0;
    for (const int32_t code : column.codes) {
      SET_STRING_ELT(result, i++, code == kMissingCode ? NA_STRING : STRING_ELT(words, code));
    }
    return result;
  });
}

RObject r_values(const ChunkColumn& column, FieldType type) {
  if (holds_words(type)) return r_words(column);
  if (type == FieldType::kInteger || type == FieldType::kLogical) {
    const bool is_logical = type == FieldType::kLogical;
    return r_vector(is_logical ? LGLSXP : INTSXP, column.numbers, [is_logical](double x) {
      if (std::isnan(x)) return NA_INTEGER;
      return is_logical ? static_cast<int>(x != 0) : static_cast<int>(x);
    });
  }
  return r_vector(REALSXP, column.numbers,
                  [missing = NA_REAL](double x) { return std::isnan(x) ? missing : x; });
}

}  // namespace

// The `name`, `type` and `width` of each column, and whether it `may_hold_codes`. `csv` is the
// options of CSV files, or NULL for TFRecord files.
SEXP cpp_find_fields(SEXP paths, SEXP csv) {
  FileSystem& files = local_file_system();
  return r_fields(Rf_isNull(csv) ? find_example_fields(files, as_strings(paths))
                                 : find_csv_fields(files, as_strings(paths), as_csv_options(csv)));
}

// Reads the `paths` at the positions `order`, from 0.
SEXP cpp_chunks_open(SEXP paths, SEXP order, SEXP csv, SEXP fields, double rows, double bytes) {
  const std::vector<Field> wanted = as_fields(fields);
  const std::optional<CsvOptions> options =
      Rf_isNull(csv) ? std::nullopt : std::optional(as_csv_options(csv));
  OpenRows open = [names = as_strings(paths), wanted, options](
                      int32_t file, const std::atomic<bool>& is_cancelled) {
    FileSystem& files = local_file_system();
    return options ? open_csv(files, names.at(file), *options, wanted, &is_cancelled)
                   : open_examples(files, names.at(file), wanted, &is_cancelled);
  };
  const Integers positions = as_integers(order);
  const ChunkSize size{static_cast<int64_t>(rows), static_cast<int64_t>(bytes)};
  return make_handle(ChunksHandle{
      wanted, std::make_unique<ChunkReader>(
                  std::move(open), std::vector<int32_t>(positions.begin(), positions.end()),
                  wanted.size(), size)});
}

// For each field its `values`, row after row, and their `counts`; and for each row its file, from
// 1, and its line; and the reader's `notes`. NULL at the end.
SEXP cpp_chunks_next(SEXP handle, bool reads_ahead) {
  const ChunksHandle& chunks = from_handle<ChunksHandle>(handle);
  if (!chunks.reader) return R_NilValue;
  RHost host;
  const std::shared_ptr<const Chunk> chunk = chunks.reader->next(host, reads_ahead);
  if (chunk->rows() == 0) return R_NilValue;
  RList values;
  RList counts;
  for (size_t i = 0; i < chunks.fields.size(); ++i) {
    values.add(r_values(chunk->columns[i], chunks.fields[i].type));
    counts.add(r_vector(INTSXP, chunk->columns[i].counts, [](int32_t count) { return count; }));
  }
  RList notes;
  for (const auto& [option, note] : chunk->notes) notes.add(option, r_string(note));
  return RList()
      .add("notes", notes.finish())
      .add("values", values.finish())
      .add("counts", counts.finish())
      .add("files", r_vector(INTSXP, chunk->files, [](int32_t file) { return file + 1; }))
      .add("lines",
           r_vector(REALSXP, chunk->lines, [](int64_t line) { return static_cast<double>(line); }))
      .finish();
}

void cpp_chunks_close(SEXP handle) { from_handle<ChunksHandle>(handle).reader.reset(); }

// Returns a whole file of text as a raw vector. See open_text() for how it is decoded.
SEXP cpp_read_text(SEXP path) {
  const std::string name = as_string(path);
  return describing_damage(text("`", name, "`"), [&] {
    StreamBuffer input = open_text(stream_of(local_file_system().open(name)), name);
    std::string_view bytes = input.peek(1);
    while (!input.has_ended()) bytes = input.peek(2 * bytes.size() + 1);
    return r_protect([&] {
      SEXP result = Rf_allocVector(RAWSXP, static_cast<R_xlen_t>(bytes.size()));
      std::copy(bytes.begin(), bytes.end(), RAW(result));
      return result;
    });
  });
}

const EntryPoints kDatasetsEntries{ENTRY(cpp_find_fields), ENTRY(cpp_chunks_open),
                                   ENTRY(cpp_chunks_next), ENTRY(cpp_chunks_close),
                                   ENTRY(cpp_read_text)};
