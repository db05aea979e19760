// `taut replay`, which reads a file and needs no server.
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/events.h"
#include "client/cli/names.h"
#include "client/cli/output.h"
#include "client/cli/pose_file.h"
#include "client/cli/save_files.h"
#include "client/cli/support.h"
#include "client/cli/trace.h"
#include "server/simulation/changes/encode_changes.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/recording/player.h"
#include "server/simulation/save/save_file.h"

namespace taut::cli {
namespace {

using recording::Playback;
using recording::RecordedFrame;

void PrintEvents(const store::v1::RecordedView& view, const RecordedFrame& picture) {
  const std::vector<std::string> lines = DescribeEvents(view.changes());
  if (lines.empty()) return;
  PrintResult(absl::StrJoin(lines, "\n") + "\n", EventsToJson(picture.version, view.changes()));
}

std::string DescribeBody(const RecordedFrame& picture, uint32_t id, Json& json) {
  const auto found = picture.bodies.find(id);
  if (found == picture.bodies.end()) return absl::StrCat("body ", id, " does not exist\n");
  json = ToJson(recording::InfoOf(found->second));
  const BodyState& state = found->second.state;
  const Position& p = state.position;
  const Vec3& v = state.linear_velocity;
  return absl::StrFormat(
      "body %d: %s, shape %d, at %.3f %.3f %.3f, moving at %.3f %.3f %.3f\n", id,
      EnumWords(v1::Activity_Name(simulation::Encode(state.activity)), "ACTIVITY_"),
      found->second.definition.shape(), p.x, p.y, p.z, v.x, v.y, v.z);
}

absl::Status WritePoses(const std::string& path, const RecordedFrame& picture) {
  std::vector<uint32_t> ids;
  std::vector<BodyState> states;
  for (const auto& [id, body] : picture.bodies) {
    ids.push_back(id);
    states.push_back(body.state);
  }
  absl::StatusOr<PoseFile> file = PoseFile::Create(path, std::move(ids));
  TAUT_RETURN_IF_ERROR(file.status());
  return file->Write(picture.version.tick(),
                     simulation::Encode(simulation::ChangeLists{.bodies = states}).bodies());
}

absl::Status WriteState(const std::string& path, Playback& playback) {
  if (!playback.simulation) {
    return absl::FailedPreconditionError(
        "--save needs the simulation version that made the recording; --poses does not");
  }
  const absl::StatusOr<std::string> save = save::Save(*playback.simulation);
  TAUT_RETURN_IF_ERROR(save.status());
  return WriteSave(path, *save);
}

Verdict CompareHashes(const Playback& playback, const recording::Segment& stretch, bool to_end,
                      std::string& text, Json& json) {
  json = {{"verdict", playback.simulation ? "verified" : "unverified"},
          {"first", ToJson(playback.first)},
          {"version", ToJson(playback.frame.version)},
          {"bodies", playback.frame.bodies.size()},
          {"stray_bytes", stretch.stray_bytes},
          {"damage", stretch.damage},
          {"simulation_version", stretch.simulation_version}};
  if (const auto& mismatch = playback.mismatch) {
    text = absl::StrFormat("MISMATCH at tick %d, revision %d\n  %s\n  %s\n", mismatch->tick,
                           mismatch->revision, Printable(mismatch->reason),
                           mismatch->body.empty() ? "no body's state differs" : mismatch->body);
    json["verdict"] = "mismatch";
    json["mismatch"] = {{"tick", mismatch->tick},
                        {"revision", mismatch->revision},
                        {"reason", mismatch->reason},
                        {"body", mismatch->body}};
    return Verdict::kDifferent;
  }
  text = absl::StrFormat("%s from tick %d to %s, bodies %d\n",
                         playback.simulation ? "verified" : "shown", playback.first.tick(),
                         Describe(playback.frame.version), playback.frame.bodies.size());
  if (!stretch.damage.empty()) {
    absl::StrAppend(&text, Printable(stretch.damage), "\n");
  } else if (stretch.stray_bytes > 0) {
    absl::StrAppend(&text, "the file was cut short: its last ", stretch.stray_bytes,
                    " bytes are not a whole frame\n");
  } else if (to_end) {
    absl::StrAppend(&text, "the file ends at tick ", playback.frame.version.tick(),
                    "; it does not say whether the recording was stopped there or broken off\n");
  }
  if (playback.simulation) return Verdict::kSame;
  absl::StrAppendFormat(&text,
                        "NOT VERIFIED: simulation version %d made it, and this is version %d\n",
                        stretch.simulation_version, kSimulationVersion);
  return Verdict::kUnverified;
}

}  // namespace

absl::StatusOr<Verdict> Replay(const ReplayOptions& options) {
  TAUT_RETURN_IF_ERROR(CheckNotSameFile("--save", options.save, options.file, "the recording"));
  TAUT_RETURN_IF_ERROR(CheckNotSameFile("--poses", options.poses, options.file, "the recording"));
  if (options.poses)
    TAUT_RETURN_IF_ERROR(CheckNotSameFile("--save", options.save, *options.poses, "the poses"));
  if (IsJsonOutput())
    TAUT_RETURN_IF_ERROR(CheckNotSameFile("--poses", options.poses, "/dev/stdout", "the JSON"));
  auto reader = recording::Reader::Open(options.file, {options.tick, options.revision});
  TAUT_RETURN_IF_ERROR(InFile(options.file, reader.status()));
  absl::StatusOr<Playback> playback =
      Play(*reader, {options.events || options.trace ? PrintEvents : nullptr,
                     options.trace ? PrintChange : nullptr});
  TAUT_RETURN_IF_ERROR(InFile(options.file, playback.status()));

  std::string text;
  Json json;
  const Verdict verdict =
      CompareHashes(*playback, reader->segment(), !options.tick && !options.revision, text, json);
  if (options.body) {
    NameSearch search("body", *options.body);
    for (const auto& [id, body] : playback->frame.bodies) search.Offer(body.definition);
    TAUT_ASSIGN_OR_RETURN(id, search.Result());
    text += DescribeBody(playback->frame, id, json["body"]);
  }
  PrintResult(text, json);
  if (options.poses) TAUT_RETURN_IF_ERROR(WritePoses(*options.poses, playback->frame));
  if (options.save) TAUT_RETURN_IF_ERROR(WriteState(*options.save, *playback));
  return verdict;
}

}  // namespace taut::cli
