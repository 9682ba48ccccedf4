#include "io/file_system.h"

#include "core/error.h"
#include "core/platform.h"

namespace tenterhook {

std::string join_path(const std::string& directory, const std::string& name) {
  return directory.empty() || directory.back() == '/' ? directory + name : directory + "/" + name;
}

std::string directory_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string read_file(FileSystem& files, const std::string& path, int64_t max_bytes) {
  const auto file = files.open(path);
  if (file->size() > max_bytes) {
    fail(ErrorCode::kResourceExhausted, "`", path, "` has ", file->size(),
         " bytes, and a file of its kind can have at most ", max_bytes, ".");
  }
  std::string bytes(file->size(), '\0');
  file->read(0, file->size(), bytes.data());
  return bytes;
}

void publish_file(FileSystem& files, const std::string& path,
                  const std::function<void(WritableFile&)>& write) {
  const std::string temporary = text(path, ".", process_id(), ".tmp");
  try {
    {
      const auto file = files.create(temporary);
      write(*file);
      file->sync();
    }
    files.rename(temporary, path);
  } catch (...) {
    try_remove(files, temporary);
    throw;
  }
  files.sync_directory(directory_of(path));
}

bool try_remove(FileSystem& files, const std::string& path) {
  try {
    files.remove(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tenterhook
