#include "hooks/csv_logger.h"

#include <algorithm>

#include "core/error.h"

namespace tenterhook {
namespace {

constexpr std::string_view kHeader = "step,source,name,value";

// The apostrophe keeps a spreadsheet from running a name as a formula.
std::string csv_text(const std::string& name) {
  std::string quoted = name.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

/// What must come before a new row: the header in a new file, a line's end after a crash.
std::string lead_in(FileSystem& files, const std::string& path) {
  const auto file = files.exists(path) ? files.open(path) : nullptr;
  if (!file || file->size() == 0) return text(kHeader, "\n");
  std::string start(std::min<int64_t>(file->size(), 64), '\0');
  file->read(0, static_cast<int64_t>(start.size()), start.data());
  require(start.find(kHeader) != std::string::npos, "Can't add to `", path,
          "`, which does not start with the header `", kHeader, "`.");
  char last = 0;
  file->read(file->size() - 1, 1, &last);
  return last == '\n' ? "" : "\n";
}

}  // namespace

void CsvLoggerHook::begin(RunSetup& setup) {
  require(setup.mode == Mode::kTrain && setup.loss,
          "A CSV logger works only in training, with a loss.");
  timer_.reset();
  logged_after_ = 0;
  loss_ = setup.watch(setup.loss);
  const std::string start = lead_in(files_, path_);
  files_.make_directory(directory_of(path_));
  file_ = files_.extend(path_);
  file_->append(start);
}

void CsvLoggerHook::add_row(RunContext& context, const char* source, const std::string& name,
                            double value) {
  file_->append(text(context.global_step(), ",", source, ",", csv_text(name), ",", value, "\n"));
}

void CsvLoggerHook::after_step(RunContext& context) {
  timer_.fire(context);
  logged_after_ = context.steps_run();
  if (context.has_loss()) add_row(context, "train", "loss", context.watched(loss_));
}

void CsvLoggerHook::on_scalar(RunContext& context, const std::string& name, double value) {
  add_row(context, "hook", name, value);
}

void CsvLoggerHook::after_evaluate(RunContext& context, const Metrics& metrics) {
  for (const auto& [name, value] : metrics) add_row(context, "eval", name, value);
}

void CsvLoggerHook::end(RunContext& context) {
  if (timer_.has_interval() && logged_after_ != context.steps_run()) after_step(context);
}

}  // namespace tenterhook
