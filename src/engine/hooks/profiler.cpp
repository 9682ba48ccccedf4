#include "hooks/profiler.h"

#include "core/text.h"

namespace tenterhook {
namespace {

std::string json_string(const std::string& string) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string quoted = "\"";
  for (const char letter : string) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || letter == '"' || letter == '\\') {
      quoted += text("\\u00", kHex.substr(byte >> 4, 1), kHex.substr(byte & 15, 1));
    } else {
      quoted += letter;
    }
  }
  return quoted + '"';
}

}  // namespace

void ProfilerHook::before_run(RunContext& context, RunRequest& request) {
  timer_.fire(context);
  request.trace = true;
}

void ProfilerHook::after_run(RunContext& context, const RunValues& values) {
  Strings events;
  for (const KernelTiming& kernel : *values.trace()) {
    events.push_back(text(R"({"ph": "X", "pid": 0, "tid": 0, "name": )", json_string(kernel.op),
                          R"(, "ts": )", kernel.start * 1e6, R"(, "dur": )", kernel.seconds * 1e6,
                          R"(, "args": {"node": )", json_string(kernel.node), "}}"));
  }
  const int64_t step = context.mode() == Mode::kTrain ? context.global_step() : context.steps_run();
  files_.make_directory(directory_);
  publish_file(files_, join_path(directory_, text("timeline-", step, ".json")),
               [&events](WritableFile& file) {
                 file.append(text("{\"traceEvents\": [\n", join(events, ",\n"), "\n]}\n"));
               });
}

}  // namespace tenterhook
