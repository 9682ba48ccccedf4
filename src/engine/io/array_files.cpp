#include "io/array_files.h"

#include <algorithm>

#include "core/memory.h"
#include "io/bytes.h"
#include "io/unicode.h"

namespace tenterhook {

void check_array_file(const std::string& path, std::vector<std::string> names, double bytes) {
  for (const std::string& name : names) {
    expect_intact(is_utf8(name) && name.find('\0') == std::string::npos,
                  "a name is not UTF-8 text");
  }
  std::sort(names.begin(), names.end());
  expect_intact(std::adjacent_find(names.begin(), names.end()) == names.end(),
                "it has a name twice");
  try {
    check_host_room(static_cast<int64_t>(std::min(bytes, 0x1p60)));
  } catch (const Error& error) {
    fail(error.code(), "`", path, "` is too large to read.\n", error.what());
  }
}

}  // namespace tenterhook
