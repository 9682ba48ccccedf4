#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/host.h"
#include "io/tensor_bundle.h"

namespace tenterhook {

struct Checkpoint {
  std::string prefix;
  NamedTensors tensors;
};

/// A checkpoint's name without its step.
std::string series_of(const std::string& name);
/// The prefix of a checkpoint, given that prefix or the path of one of the checkpoint's files.
std::string prefix_of(const std::string& path);

/// One run's right to write to a directory, which lasts until this is destroyed.
class DirectoryClaim {
 public:
  /// Throws an unavailable error if another run has the directory.
  DirectoryClaim(FileSystem& files, std::string path);

  const std::string& path() const { return path_; }

  /// Deleting a directory deletes its lock. This claims such a directory again, or throws an
  /// unavailable error if another run has claimed it since, even one that has ended.
  void renew();

 private:
  void acquire();

  FileSystem& files_;
  std::string path_;
  std::unique_ptr<FileLock> lock_;
};

/// The bundles in one directory, and TensorFlow's text file `checkpoint`, which lists them oldest
/// first and names the newest:
///
///   model_checkpoint_path: "model.ckpt-20"
///   all_model_checkpoint_paths: "model.ckpt-10"
///   all_model_checkpoint_paths: "model.ckpt-20"
///
/// Only the last part of each path is used, so a directory that was moved or copied finds its own.
/// The checkpoints whose names differ only in their steps are a series; `model.ckpt` is one.
///
/// A save adds its two lines to the end of a long list, so that its cost does not grow with the
/// checkpoints that are kept. Readers, TensorFlow's too, take the last line that names the newest,
/// and pass over checkpoints that are gone. tidy_list() restores the form above.
class CheckpointDirectory {
 public:
  /// While `claim` lives, each save renews it first.
  CheckpointDirectory(FileSystem& files, std::string path, std::weak_ptr<DirectoryClaim> claim = {})
      : files_(files), path_(std::move(path)), claim_(std::move(claim)) {}

  /// The prefixes of the checkpoints that exist, oldest first. If the list is lost or names none of
  /// them, every `<name>-<step>` bundle in the directory, by step. Here and below, an empty
  /// `series` stands for all.
  std::vector<std::string> prefixes(const std::string& series = "") const;

  /// The names of the files of the series' checkpoints that are past `step`, listed or not.
  std::vector<std::string> files_after(const std::string& series, int64_t step) const;

  /// The newest checkpoint that is intact, with a warning for each newer one that is not; nothing
  /// if there is none at all. Throws a data-loss error if all are damaged. Changes no file.
  std::optional<Checkpoint> restore(Host& host, const std::string& series = "") const;

  /// Shows `check` the newest checkpoint of the series that is past step 0 and whose index is
  /// intact.
  void check_newest(
      const std::string& series,
      const std::function<void(const std::string& prefix, const NamedTypes& types)>& check) const;

  /// Writes a bundle, lists it as the newest, and only then deletes all but the last `keep` of its
  /// series. A `keep` of 0 deletes nothing, and a bundle that `is_spared` only leaves the list.
  void save(const std::string& name, const NamedTensors& tensors, size_t keep,
            const std::function<bool(const std::string& name)>& is_spared = nullptr);
  /// Rewrites the list if saves have added to its end.
  void tidy_list();

  /// The step in the name of the newest checkpoint, if there is one.
  std::optional<int64_t> latest_step() const;

  bool is_claimed() const { return !claim_.expired(); }
  /// See DirectoryClaim::renew().
  void renew_claim() const;

 private:
  /// What the last rewrite of a long list found, and what saves have changed since.
  struct LongList {
    std::string series;
    /// The checkpoints of that series, oldest first, and the same for looking up.
    std::deque<std::string> order;
    std::set<std::string> members;
    size_t appends_left;
    bool is_tidy = true;
  };

  bool can_append(const std::string& name) const;
  void append_to_list(const std::string& name) const;
  void publish_list(const std::vector<std::string>& all) const;
  /// Calls `visit` on the checkpoints that exist, newest first, until it returns true.
  void visit_newest_first(const std::function<bool(const std::string& name)>& visit) const;
  std::vector<std::string> names() const;
  std::vector<std::string> listed_names() const;
  std::vector<std::string> names_by_step() const;
  void remove_bundle(const std::string& name) const;
  void remove_without_listing(const std::string& name) const;

  FileSystem& files_;
  std::string path_;
  std::weak_ptr<DirectoryClaim> claim_;
  std::optional<LongList> long_list_;
};

}  // namespace tenterhook
