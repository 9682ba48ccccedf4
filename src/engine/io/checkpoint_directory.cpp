#include "io/checkpoint_directory.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "core/error.h"
#include "io/bundle_format.h"
#include "io/protobuf.h"

namespace tenterhook {
namespace {

constexpr const char* kListFile = "checkpoint";
constexpr const char* kLockFile = ".lock";
constexpr int64_t kMaxListBytes = int64_t{256} << 20;
constexpr size_t kLongList = 64;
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

std::string list_line(std::string_view key, const std::string& name) {
  return text(key, ": ", proto_quoted(name), "\n");
}

}  // namespace

DirectoryClaim::DirectoryClaim(FileSystem& files, std::string path)
    : files_(files), path_(std::move(path)) {
  acquire();
}

void DirectoryClaim::acquire() {
  files_.make_directory(path_);
  std::unique_ptr<FileLock> held = files_.try_lock(join_path(path_, kLockFile));
  if (!held) {
    fail(ErrorCode::kUnavailable, "Another run is training into `", path_,
         "`.\nWait for it to end, or give this model a `model_dir` of its own.");
  }
  lock_ = std::move(held);
}

void DirectoryClaim::renew() {
  if (lock_->is_in_place()) return;
  if (files_.exists(join_path(path_, kLockFile))) {
    fail(
        ErrorCode::kUnavailable, "Another run has taken over `", path_,
        "`, which was deleted or moved while this one trained.\nThis run has stopped, so as not to "
        "overwrite that run's checkpoints.\nGive each model a `model_dir` of its own.");
  }
  acquire();
}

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
  std::string newest;
  for (std::string_view rest = content; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const std::string_view key = line.substr(0, line.find(':'));
    const std::string name = name_in(line);
    if (name.empty() || key.find('#') != std::string_view::npos) continue;
    if (key.find(kEachKey) != std::string_view::npos) {
      listed.push_back(name);
    } else if (key.find(kNewestKey) != std::string_view::npos) {
      newest = name;
    }
  }
  if (!newest.empty()) listed.push_back(newest);
  // A checkpoint that was saved again has the place of its last line.
  std::vector<std::string> distinct;
  std::unordered_set<std::string_view> seen;
  for (auto name = listed.rbegin(); name != listed.rend(); ++name) {
    if (seen.insert(*name).second) distinct.push_back(*name);
  }
  std::reverse(distinct.begin(), distinct.end());
  return distinct;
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

void CheckpointDirectory::visit_newest_first(
    const std::function<bool(const std::string&)>& visit) const {
  const auto has_any = [&](const std::vector<std::string>& all) {
    bool found = false;
    for (auto name = all.rbegin(); name != all.rend(); ++name) {
      if (!bundle_exists(files_, join_path(path_, *name))) continue;
      found = true;
      if (visit(*name)) break;
    }
    return found;
  };
  if (files_.exists(path_) && !has_any(listed_names())) has_any(names_by_step());
}

std::vector<std::string> CheckpointDirectory::names() const {
  std::vector<std::string> all;
  visit_newest_first([&all](const std::string& name) {
    all.push_back(name);
    return false;
  });
  std::reverse(all.begin(), all.end());
  return all;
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
  visit_newest_first([&](const std::string& name) {
    if ((!series.empty() && series_of(name) != series) || step_in(name) == 0) return false;
    const std::string prefix = join_path(path_, name);
    try {
      check(prefix, read_bundle_types(files_, prefix));
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDataLoss) throw;
      return false;
    }
  });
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

// Only a bundle in several shards, or one that a failed save left, has files of other names.
void CheckpointDirectory::remove_without_listing(const std::string& name) const {
  const std::string prefix = join_path(path_, name);
  const std::string index = bundle::index_path(prefix);
  const std::string data = bundle::data_path(prefix);
  if (!files_.exists(data) || files_.exists(data + bundle::kNew) ||
      files_.exists(index + bundle::kNew)) {
    return remove_bundle(name);
  }
  for (const std::string& file : {index, data, prefix + ".meta"}) files_.remove(file);
}

void CheckpointDirectory::publish_list(const std::vector<std::string>& all) const {
  std::string list = list_line(kNewestKey, all.back());
  for (const std::string& name : all) list += list_line(kEachKey, name);
  publish_file(files_, join_path(path_, kListFile),
               [&list](WritableFile& file) { file.append(list); });
}

// A list that was deleted, or whose last line was cut short, is written anew.
bool CheckpointDirectory::can_append(const std::string& name) const {
  const std::string path = join_path(path_, kListFile);
  if (!long_list_ || long_list_->appends_left == 0 || long_list_->series != series_of(name) ||
      long_list_->members.count(name) > 0 || !files_.exists(path)) {
    return false;
  }
  const auto file = files_.open(path);
  char last = 0;
  if (file->size() > 0) file->read(file->size() - 1, 1, &last);
  return last == '\n';
}

// If this is cut short, the list still names an earlier checkpoint as the newest.
void CheckpointDirectory::append_to_list(const std::string& name) const {
  const auto file = files_.extend(join_path(path_, kListFile));
  file->append(list_line(kEachKey, name) + list_line(kNewestKey, name));
  file->sync();
}

void CheckpointDirectory::save(const std::string& name, const NamedTensors& tensors, size_t keep,
                               const std::function<bool(const std::string&)>& is_spared) {
  require(!name.empty() && name.find_first_of("/\\") == std::string::npos,
          "A checkpoint's name can't be empty or hold a slash.");
  renew_claim();
  files_.make_directory(path_);
  const bool appends = can_append(name);
  // After a failure, the next save starts from what the directory holds.
  std::optional<LongList> known = std::exchange(long_list_, std::nullopt);
  std::vector<std::string> all = appends ? Strings() : names();
  write_bundle(files_, join_path(path_, name), tensors);

  LongList list{series_of(name), {}, {}, all.size()};
  if (appends && known) {
    list = *std::move(known);
    --list.appends_left;
  }
  move_to_end(all, name);
  for (const std::string& each : all) {
    if (series_of(each) != list.series) continue;
    list.order.push_back(each);
    list.members.insert(each);
  }
  std::set<std::string> dropped;
  std::vector<std::string> to_remove;
  for (; keep > 0 && list.order.size() > keep; list.order.pop_front()) {
    const std::string& old = list.order.front();
    list.members.erase(old);
    dropped.insert(old);
    if (!is_spared || !is_spared(old)) to_remove.push_back(old);
  }

  // A checkpoint that is spared stays on disk, so only a rewrite takes it off the list.
  list.is_tidy = !appends || to_remove.size() < dropped.size();
  if (list.is_tidy) {
    if (appends) move_to_end(all = names(), name);
    const auto is_dropped = [&dropped](const std::string& each) { return dropped.count(each) > 0; };
    all.erase(std::remove_if(all.begin(), all.end(), is_dropped), all.end());
    publish_list(all);
  } else {
    append_to_list(name);
  }
  const bool is_long = appends || all.size() + dropped.size() >= kLongList;
  for (const std::string& old : to_remove) {
    is_long ? remove_without_listing(old) : remove_bundle(old);
  }
  if (is_long) long_list_ = std::move(list);
}

void CheckpointDirectory::tidy_list() {
  if (!long_list_ || long_list_->is_tidy) return;
  renew_claim();
  long_list_.reset();
  if (const std::vector<std::string> all = names(); !all.empty()) publish_list(all);
}

std::optional<int64_t> CheckpointDirectory::latest_step() const {
  std::optional<int64_t> step;
  visit_newest_first([&step](const std::string& name) {
    step = step_in(name);
    return true;
  });
  return step;
}

void CheckpointDirectory::renew_claim() const {
  if (const auto claim = claim_.lock()) claim->renew();
}

}  // namespace tenterhook
