// A recording, played from its keyframes. It is simulated as well where that gives the recorded
// poses, which adds the joints, contacts and groups that the file does not show.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/viewer/source.h"
#include "server/base/errors.h"
#include "server/simulation/recording/player.h"

namespace taut::viewer {
namespace {

using recording::Keyframe;
using recording::Playback;

constexpr absl::Duration kMaxLag = absl::Milliseconds(100);  // past this it plays slower

class RecordedSource final : public Source {
 public:
  explicit RecordedSource(recording::Reader reader) : reader_(std::move(reader)) {}

  absl::StatusOr<WorldView> CurrentView() override {
    const absl::Time now = absl::Now();
    for (due_ = std::max(due_, now - kMaxLag); playing_ && due_ <= now;) {
      TAUT_RETURN_IF_ERROR(NextTick());
      due_ += absl::Seconds(1 / std::clamp(playback().frame.tick_rate, 1.0, 1e4));
      playing_ = at_ < last();
      if (absl::Now() > now + kMaxLag) break;
    }
    if (!player_) TAUT_RETURN_IF_ERROR(Seek(0));

    const Playback& shown = playback();
    WorldView view = shown.simulation ? ViewOf(*shown.simulation) : ViewOf(shown.frame);
    TAUT_RETURN_IF_ERROR(List(view));
    view.layout = &layout_;
    return view;
  }

  Timeline timeline() const override {
    const recording::Segment& segment = reader_.segment();
    std::string notice = notice_;
    if (!segment.damage.empty())
      notice = absl::StrCat("The file is damaged: ", segment.damage, ". ", notice);
    if (notice.empty() && segment.stray_bytes > 0 && at_ == last())
      notice = "The file was cut short here.";
    return {.last = last(), .at = at_, .playing = playing_, .notice = notice};
  }

  absl::StatusOr<v1::Shape> GetShape(const std::string& key) override {
    return reader_.ReadShape(key);
  }

  absl::Status Play(bool playing) override {
    if (!player_ || (playing && at_ == last())) TAUT_RETURN_IF_ERROR(Seek(0));
    playing_ = playing;
    due_ = absl::Now();
    return absl::OkStatus();
  }

  absl::Status Step() override {
    TAUT_RETURN_IF_ERROR(Play(false));
    return NextTick();
  }

  absl::Status Back() override {
    const auto own = std::ranges::upper_bound(reader_.tick_frames(), at_) - 1;
    return Seek(own == reader_.tick_frames().begin() ? 0 : own[-1]);
  }

  absl::Status Seek(uint64_t place) override {
    playing_ = false;
    place = std::min(place, last());
    const Keyframe& keyframe =
        *--std::ranges::upper_bound(reader_.keyframes(), place, {}, &Keyframe::frame);
    if (!player_ || place < at_ || at_ < keyframe.frame) {
      player_.emplace(reader_, keyframe.offset);
      listed_.reset();
      notice_.clear();
      TAUT_RETURN_IF_ERROR(NextFrame());
      at_ = keyframe.frame;
    }
    while (at_ < place) TAUT_RETURN_IF_ERROR(NextFrame());
    return absl::OkStatus();
  }

 private:
  uint64_t last() const { return reader_.frames() - 1; }
  Playback& playback() { return player_->playback(); }

  absl::Status NextFrame() {
    if (const absl::Status status = player_->Next().status(); !status.ok()) {
      player_.reset();
      playing_ = false;
      return status;
    }
    ++at_;
    Playback& shown = playback();
    if (shown.mismatch && shown.simulation) {
      shown.simulation.reset();
      notice_ = absl::StrCat("From tick ", shown.mismatch->tick, " the replay differs (",
                             shown.mismatch->reason, "), so only the recorded bodies are shown.");
    } else if (!shown.mismatch && !shown.simulation) {
      notice_ = "Another simulation version made this recording, so only its bodies are shown.";
    }
    return absl::OkStatus();
  }

  absl::Status NextTick() {
    const uint64_t tick = playback().frame.version.tick();
    while (at_ < last() && playback().frame.version.tick() == tick)
      TAUT_RETURN_IF_ERROR(NextFrame());
    return absl::OkStatus();
  }

  absl::Status List(const WorldView& view) {
    const Playback& shown = playback();
    if (!shown.simulation) {
      layout_ = LayoutOf(shown.frame);
    } else if (listed_ != shown.simulation->edits()) {
      ShapesByKey unused;
      absl::StatusOr<Layout> layout = ReadLayout(*view.reads, unused);
      TAUT_RETURN_IF_ERROR(layout.status());
      layout_ = {std::move(layout->bodies), shown.frame.shapes};
      listed_ = shown.simulation->edits();
    }
    return absl::OkStatus();
  }

  recording::Reader reader_;
  std::optional<recording::Player> player_;
  uint64_t at_ = 0;
  bool playing_ = false;
  absl::Time due_;  // of the next tick
  std::string notice_;
  Layout layout_;
  std::optional<uint64_t> listed_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Source>> OpenRecording(const std::string& path) {
  absl::StatusOr<recording::Reader> reader = recording::Reader::Open(path);
  TAUT_RETURN_IF_ERROR(reader.status());
  auto source = std::make_unique<RecordedSource>(*std::move(reader));
  TAUT_RETURN_IF_ERROR(source->Seek(0));
  return source;
}

}  // namespace taut::viewer
