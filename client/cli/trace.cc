#include "client/cli/trace.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/output.h"
#include "client/cli/support.h"

namespace taut::cli {
namespace {

void PrintRefusal(uint64_t tick, const store::v1::RefusedBatch& refused) {
  PrintResult(absl::StrCat("tick ", tick, ": ", Shortened(DescribeRefusal(refused)), "\n"),
              {{"tick", tick},
               {"refused", ToJson(ParseBatch(refused.batch()))},
               {"error", ToJson(refused.error())},
               {"left_out", refused.left_out()}});
}

std::string LinesOf(uint64_t tick, const v1::Batch& batch) {
  std::string heading = absl::StrCat("tick ", tick, ": ");
  if (!batch.source().empty())
    absl::StrAppend(&heading, "batch ", batch.sequence(), " from \"", Printable(batch.source()),
                    "\"", batch.has_tick() ? absl::StrCat(" for tick ", batch.tick()) : "", ": ");
  std::string text = batch.commands().empty() ? heading + "no commands\n" : "";
  for (const std::string& command : DescribeCommands(batch))
    absl::StrAppend(&text, heading, Shortened(command), "\n");
  return text;
}

}  // namespace

v1::Batch ParseBatch(const std::string& bytes) {
  v1::Batch batch;
  return batch.ParseFromString(bytes) ? batch : v1::Batch();
}

std::vector<std::string> DescribeCommands(const v1::Batch& batch) {
  std::vector<std::string> lines;
  for (const v1::Command& command : batch.commands()) lines.push_back(command.ShortDebugString());
  return lines;
}

std::string DescribeRefusal(const store::v1::RefusedBatch& refused) {
  return absl::StrCat(
      "refused (", refused.error().message(), ")",
      refused.left_out() > 0 ? absl::StrCat(", as were ", refused.left_out(), " more") : "", ": ",
      absl::StrJoin(DescribeCommands(ParseBatch(refused.batch())), "; "));
}

std::string Shortened(const std::string& text) {
  constexpr size_t kLongest = 400;
  return Printable(text.size() <= kLongest ? text : text.substr(0, kLongest) + "...");
}

void PrintChange(const simulation::JournalEntry& change) {
  const store::v1::Entry& entry = change.entry;
  for (const store::v1::RefusedBatch& refused : change.refused)
    PrintRefusal(entry.tick() - (entry.ticked() ? 1 : 0), refused);
  Json json = {{"tick", entry.tick()}, {"revision", entry.revision()}, {"hash", Hex(entry.hash())}};
  if (entry.has_batch()) {
    const v1::Batch batch = ParseBatch(entry.batch());
    json["batch"] = ToJson(batch);
    return PrintResult(LinesOf(entry.tick(), batch), json);
  }
  if (entry.has_history_ticks()) return;
  const char* what = entry.ticked() ? "ticked" : (entry.corrected() ? "corrected" : "rewound");
  json[what] = true;
  PrintResult(
      absl::StrCat("tick ", entry.tick(), ": ", entry.ticked() ? "" : absl::StrCat(what, ", "),
                   "hash ", Hex(entry.hash()), "\n"),
      json);
}

}  // namespace taut::cli
