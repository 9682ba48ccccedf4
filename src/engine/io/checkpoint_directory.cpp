#include "io/checkpoint_directory.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <string_view>
#include <utility>

#include "core/error.h"
#include "io/protobuf.h"

namespace tenterhook {
namespace {

constexpr const char* kListFile = "checkpoint";
constexpr const char* kLockFile = ".lock";
constexpr int64_t kMaxListBytes = int64_t{16} << 20;
constexpr std::string_view kNewestKey = "model_checkpoint_path";
constexpr std::string_view kEachKey = "all_model_checkpoint_paths";

/// The last part of the quoted path in a line, whichever system wrote it.
std::string name_in(std::string_view line) {
  const size_t open = line.find_first_of("\"'");
  std::string path;
  for (size_t i = open + 1; open != std::string_view::npos && i < line.size(); ++i) {
    if (line[i] == line[open]) return path.substr(path.find_last_of("/\\") + 1);
    if (line[i] != '\\' || i + 1 == line.size()) {
      path += line[i];
      continue;
    }
    const std::string_view digits = line.substr(++i, 3);
    unsigned byte = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), byte, 8).ptr;
    path += end == digits.data() ? line[i] : static_cast<char>(byte);
    i += std::max<size_t>(end - digits.data(), 1) - 1;
  }
  return "";
}

std::optional<int64_t> step_in(const std::string& name) {
  const char* end = name.data() + name.size();
  int64_t step = -1;
  const bool is_whole = std::from_chars(name.data() + (name.rfind('-') + 1), end, step).ptr == end;
  return is_whole && step >= 0 ? std::optional(step) : std::nullopt;
}

/// The checkpoint that a file is part of, or nothing for any other file.
std::optional<std::string> checkpoint_of(const std::string& file) {
  const size_t dot = file.rfind('.');
  const std::string suffix = dot == std::string::npos ? "" : file.substr(dot);
  const bool is_part = suffix == ".index" || suffix == ".meta" || suffix.rfind(".data-", 0) == 0;
  return is_part ? std::optional(file.substr(0, dot)) : std::nullopt;
}

void move_to_end(std::vector<std::string>& names, const std::string& name) {
  names.erase(std::remove(names.begin(), names.end(), name), names.end());
  names.push_back(name);
}

}  // namespace

std::string series_of(const std::string& name) {
  return step_in(name) ? name.substr(0, name.rfind('-')) : name;
}

std::string prefix_of(const std::string& path) { return checkpoint_of(path).value_or(path); }

std::vector<std::string> CheckpointDirectory::files_after(const std::string& series,
                                                          int64_t step) const {
  std::vector<std::string> found;
  for (const std::string& file : files_.exists(path_) ? files_.list(path_) : Strings()) {
    const std::optional<std::string> name = checkpoint_of(file);
    if (name && series_of(*name) == series && step_in(*name) > step) found.push_back(file);
  }
  return found;
}

std::vector<std::string> CheckpointDirectory::listed_names() const {
  const std::string path = join_path(path_, kListFile);
  if (!files_.exists(path)) return {};
  const std::string content = read_file(files_, path, kMaxListBytes);
  std::vector<std::string> listed;
  std::set<std::string> seen;
  std::string newest;
  for (std::string_view rest = content; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const std::string_view key = line.substr(0, line.find(':'));
    const std::string name = name_in(line);
    if (name.empty() || key.find('#') != std::string_view::npos) continue;
    if (key.find(kEachKey) != std::string_view::npos) {
      if (seen.insert(name).second) listed.push_back(name);
    } else if (key.find(kNewestKey) != std::string_view::npos) {
      newest = name;
    }
  }
  if (!newest.empty()) move_to_end(listed, newest);
  return listed;
}

std::vector<std::string> CheckpointDirectory::names_by_step() const {
  std::set<std::pair<int64_t, std::string>> found;
  for (const std::string& file : files_.list(path_)) {
    const std::string name = file.substr(0, file.rfind(".index"));
    const std::optional<int64_t> step = step_in(name);
    if (name != file && step) found.emplace(*step, name);
  }
  std::vector<std::string> sorted;
  sorted.reserve(found.size());
  for (const auto& entry : found) sorted.push_back(entry.second);
  return sorted;
}

std::vector<std::string> CheckpointDirectory::names() const {
  if (!files_.exists(path_)) return {};
  const auto existing = [this](std::vector<std::string> all) {
    const auto is_gone = [this](const std::string& name) {
      return !bundle_exists(files_, join_path(path_, name));
    };
    all.erase(std::remove_if(all.begin(), all.end(), is_gone), all.end());
    return all;
  };
  const std::vector<std::string> listed = existing(listed_names());
  return listed.empty() ? existing(names_by_step()) : listed;
}

std::vector<std::string> CheckpointDirectory::prefixes(const std::string& series) const {
  std::vector<std::string> paths;
  for (const std::string& name : names()) {
    if (series.empty() || series_of(name) == series) paths.push_back(join_path(path_, name));
  }
  return paths;
}

std::optional<Checkpoint> CheckpointDirectory::restore(Host& host,
                                                       const std::string& series) const {
  const std::vector<std::string> all = prefixes(series);
  std::vector<std::string> problems;
  for (auto prefix = all.rbegin(); prefix != all.rend(); ++prefix) {
    Checkpoint checkpoint{*prefix, {}};
    try {
      checkpoint.tensors = read_bundle(files_, *prefix);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDataLoss) throw;
      problems.emplace_back(error.what());
      continue;
    }
    for (const std::string& problem : problems) {
      host.log(LogLevel::kWarning, text(problem, "\nUsing `", *prefix, "` instead."));
    }
    return checkpoint;
  }
  if (all.empty()) return std::nullopt;
  fail(ErrorCode::kDataLoss, "No checkpoint in `", path_, "` is intact.\n", join(problems, "\n"));
}

void CheckpointDirectory::check_newest(
    const std::string& series,
    const std::function<void(const std::string&, const NamedTypes&)>& check) const {
  const std::vector<std::string> all = prefixes(series);
  for (auto prefix = all.rbegin(); prefix != all.rend(); ++prefix) {
    if (step_in(*prefix) == 0) continue;
    try {
      return check(*prefix, read_bundle_types(files_, *prefix));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDataLoss) throw;
    }
  }
}

// The index goes first, so that what a failure leaves is never taken for a checkpoint.
void CheckpointDirectory::remove_bundle(const std::string& name) const {
  const std::vector<std::string> all = files_.list(path_);
  for (const std::string& start : {name + ".index", name + ".data-", name + ".meta"}) {
    for (const std::string& file : all) {
      if (file.compare(0, start.size(), start) == 0) files_.remove(join_path(path_, file));
    }
  }
}

void CheckpointDirectory::save(const std::string& name, const NamedTensors& tensors, size_t keep,
                               const std::function<bool(const std::string&)>& is_spared) const {
  require(!name.empty() && name.find_first_of("/\\") == std::string::npos,
          "A checkpoint's name can't be empty or hold a slash.");
  files_.make_directory(path_);
  std::vector<std::string> all = names();
  write_bundle(files_, join_path(path_, name), tensors);

  move_to_end(all, name);
  const auto is_in_series = [&name](const std::string& other) {
    return series_of(other) == series_of(name);
  };
  auto left = static_cast<size_t>(std::count_if(all.begin(), all.end(), is_in_series));
  std::vector<std::string> dropped;
  std::string list = text(kNewestKey, ": ", proto_quoted(name), "\n");
  for (const std::string& each : all) {
    if (keep > 0 && is_in_series(each) && left-- > keep) {
      dropped.push_back(each);
    } else {
      list += text(kEachKey, ": ", proto_quoted(each), "\n");
    }
  }
  publish_file(files_, join_path(path_, kListFile),
               [&list](WritableFile& file) { file.append(list); });
  for (const std::string& old : dropped) {
    if (!is_spared || !is_spared(old)) remove_bundle(old);
  }
}

std::optional<int64_t> CheckpointDirectory::latest_step() const {
  const std::vector<std::string> all = names();
  return all.empty() ? std::nullopt : step_in(all.back());
}

std::unique_ptr<FileLock> CheckpointDirectory::lock() const {
  files_.make_directory(path_);
  std::unique_ptr<FileLock> held = files_.try_lock(join_path(path_, kLockFile));
  if (!held) {
    fail(ErrorCode::kUnavailable, "Another run is training into `", path_,
         "`.\nWait for it to end, or give this model a `model_dir` of its own.");
  }
  return held;
}

}  // namespace tenterhook
