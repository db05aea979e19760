// `taut replay` and `taut diff`, which read files and need no server.
#include <iostream>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/events.h"
#include "client/cli/pose_file.h"
#include "client/cli/save_files.h"
#include "client/cli/support.h"
#include "server/recording/player.h"
#include "server/save/diff.h"
#include "server/save/save_file.h"
#include "server/simulation/encode.h"

namespace taut::cli {
namespace {

using recording::Picture;
using recording::Playback;

void PrintEvents(const store::v1::RecordedView& view, const Picture& /*picture*/) {
  for (const std::string& line : DescribeEvents(view.changes())) std::cout << line << '\n';
}

void PrintBody(const Picture& picture, uint32_t id) {
  const auto found = picture.bodies.find(id);
  if (found == picture.bodies.end()) {
    std::cout << "body " << id << " does not exist\n";
    return;
  }
  const BodyState& state = found->second.state;
  const Position& p = state.position;
  const Vec3& v = state.linear_velocity;
  std::cout << absl::StrFormat(
      "body %d: %s, shape %d, at %.3f %.3f %.3f, moving at %.3f %.3f %.3f\n", id,
      EnumWords(v1::Activity_Name(simulation::Encode(state.activity)), "ACTIVITY_"),
      found->second.definition.shape(), p.x, p.y, p.z, v.x, v.y, v.z);
}

absl::Status WritePoses(const std::string& path, const Picture& picture) {
  std::vector<uint32_t> ids;
  std::vector<BodyState> states;
  for (const auto& [id, body] : picture.bodies) {
    ids.push_back(id);
    states.push_back(body.state);
  }
  absl::StatusOr<PoseFile> file = PoseFile::Create(path, std::move(ids));
  TAUT_TRY(file.status());
  return file->Write(picture.version.tick(),
                     simulation::Encode(simulation::ChangeLists{.bodies = states}).bodies());
}

absl::Status WriteState(const std::string& path, Playback& playback) {
  if (!playback.simulation) {
    return absl::FailedPreconditionError(
        "--save needs the simulation version that made the recording; --poses does not");
  }
  const absl::StatusOr<std::string> save = save::Save(*playback.simulation);
  TAUT_TRY(save.status());
  return WriteSave(path, *save);
}

Verdict PrintVerdict(const Playback& playback, const recording::Stretch& stretch, bool to_end) {
  if (const auto& mismatch = playback.mismatch) {
    std::cout << absl::StrFormat(
        "MISMATCH at tick %d, revision %d\n  %s\n  %s\n", mismatch->tick, mismatch->revision,
        Printable(mismatch->reason),
        mismatch->body.empty() ? "no body's state differs" : mismatch->body);
    return Verdict::kDifferent;
  }
  std::cout << absl::StrFormat("%s from tick %d to %s, bodies %d\n",
                               playback.simulation ? "verified" : "shown", playback.first.tick(),
                               Describe(playback.picture.version), playback.picture.bodies.size());
  if (stretch.stray_bytes > 0) {
    std::cout << "the file was cut short: its last " << stretch.stray_bytes
              << " bytes are not a whole moment\n";
  } else if (to_end) {
    std::cout << "the file ends at tick " << playback.picture.version.tick()
              << "; it does not say whether the recording was stopped there or broken off\n";
  }
  if (playback.simulation) return Verdict::kSame;
  std::cout << absl::StrFormat(
      "NOT VERIFIED: simulation version %d made it, and this is version %d\n",
      stretch.simulation_version, kSimulationVersion);
  return Verdict::kUnverified;
}

}  // namespace

absl::StatusOr<Verdict> Replay(const ReplayOptions& options) {
  TAUT_TRY(CheckApart("--save", options.save, options.file, "the recording"));
  TAUT_TRY(CheckApart("--poses", options.poses, options.file, "the recording"));
  if (options.poses) TAUT_TRY(CheckApart("--save", options.save, *options.poses, "the poses"));
  auto reader = recording::Reader::Open(options.file, {options.tick, options.revision});
  TAUT_TRY(InFile(options.file, reader.status()));
  absl::StatusOr<Playback> playback = Play(*reader, options.events ? PrintEvents : nullptr);
  TAUT_TRY(InFile(options.file, playback.status()));

  const Verdict verdict =
      PrintVerdict(*playback, reader->stretch(), !options.tick && !options.revision);
  if (options.body) PrintBody(playback->picture, *options.body);
  if (options.poses) TAUT_TRY(WritePoses(*options.poses, playback->picture));
  if (options.save) TAUT_TRY(WriteState(*options.save, *playback));
  return verdict;
}

absl::StatusOr<Verdict> Diff(const DiffOptions& options) {
  const absl::StatusOr<std::string> a = ReadSave(options.a);
  TAUT_TRY(a.status());
  const absl::StatusOr<std::string> b = ReadSave(options.b);
  TAUT_TRY(b.status());
  const absl::StatusOr<save::Diff> diff = save::Compare(*a, *b, options.most);
  const bool is_a = absl::StartsWith(diff.status().message(), "a");
  TAUT_TRY(BlameFile(is_a ? options.a : options.b, is_a ? "a" : "b", diff.status()));

  for (const save::Difference& difference : diff->first) {
    std::cout << difference.object << ": " << difference.field
              << (difference.field.empty() ? "" : ": ") << difference.a << " != " << difference.b
              << '\n';
  }
  if (diff->count > diff->first.size()) std::cout << diff->count << " differences in all\n";
  return diff->count == 0 ? Verdict::kSame : Verdict::kDifferent;
}

}  // namespace taut::cli
