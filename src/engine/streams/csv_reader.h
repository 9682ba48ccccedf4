#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "io/file_system.h"
#include "streams/chunk.h"
#include "streams/csv_dialect.h"

namespace tenterhook {

/// The named columns of the first file that has any, with the types of the first rows.
std::vector<Field> find_csv_fields(FileSystem& files, const Strings& paths,
                                   const CsvOptions& options);

/// Reads the `fields`, which the file may have in any order. See stream_of() for the flag.
std::unique_ptr<RowReader> open_csv(FileSystem& files, const std::string& path,
                                    const CsvOptions& options, std::vector<Field> fields,
                                    const std::atomic<bool>* is_cancelled = nullptr);

}  // namespace tenterhook
