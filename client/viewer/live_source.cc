// A world on a server. The viewer sets its clock only if nobody else moves it. Otherwise pausing
// holds the picture, and the world goes on.
#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/viewer/mouse_joint.h"
#include "client/viewer/source.h"
#include "client/viewer/world_past.h"
#include "server/base/errors.h"
#include "taut/client/mirror.h"

namespace taut::viewer {
namespace {

using client::Client;

constexpr absl::Duration kCallTimeout = absl::Seconds(30);
constexpr absl::Duration kSnapshotWait = absl::Seconds(1);
constexpr double kSnapshotRate = 60;
constexpr double kMaxLagSeconds = 0.5;
// A world that keeps changing is not listed again until this many times as long has passed as the
// last listing took.
constexpr int kListingBackoff = 10;
constexpr absl::Duration kQuietListingInterval = absl::Milliseconds(500);

class LiveSource final : public Source {
 public:
  LiveSource(const Client& client, v1::World world, SceneLoader load_scene)
      : streams_(client.RoutedTo(world.name())),
        client_(streams_.WithTimeout(kCallTimeout)),
        name_(world.name()),
        load_scene_(std::move(load_scene)),
        mouse_joint_(client_, name_),
        world_(std::move(world)),
        moved_by_others_(IsRealTime()) {}

  absl::StatusOr<WorldView> CurrentView() override {
    TAUT_RETURN_IF_ERROR(Refresh());
    if (!past_) TAUT_RETURN_IF_ERROR(CatchUp());
    WorldView view = past_ ? ViewOf(past_->simulation()) : Present();
    TAUT_RETURN_IF_ERROR(ListIfChanged(view));
    view.layout = &layout_;
    return view;
  }

  Timeline timeline() const override {
    const uint64_t now = world_.version().tick();
    return {.first = past_ ? past_->first() : world_.oldest_tick(),
            .last = past_ ? past_->last() : now,
            .at = past_ ? past_->at() : now,
            .playing = !past_ && IsMoving(),
            .live = true,
            .starts_clock = !past_ && !IsMoving() && !load_scene_,
            .editable = !past_,
            .rewindable = past_ && past_->at() >= world_.oldest_tick(),
            .restartable = load_scene_ != nullptr,
            .notice = Notice()};
  }

  absl::StatusOr<v1::Shape> GetShape(const std::string& key) override {
    const auto found = shapes_.find(key);
    if (found == shapes_.end()) return absl::NotFoundError("the world no longer has the shape");
    if (!found->second.has_upload()) return found->second;
    return client_.DownloadShape(found->second.upload());
  }

  absl::Status Play(bool playing) override {
    TAUT_RETURN_IF_ERROR(Refresh());
    if (!playing) return Pause();
    const bool only_returns = past_ && !load_scene_;
    past_.reset();
    return only_returns || moved_by_others_ ? absl::OkStatus() : SetClock(v1::CLOCK_REAL_TIME);
  }

  absl::Status Step() override {
    if (past_) return Seek(past_->at() + 1);
    TAUT_RETURN_IF_ERROR(Play(false));
    if (past_) return absl::OkStatus();
    TAUT_RETURN_IF_ERROR(client_.Step(name_, 1).status());
    return Refresh(/*own_change=*/true);
  }

  absl::Status Back() override {
    TAUT_RETURN_IF_ERROR(Play(false));
    return Seek(std::max<uint64_t>(timeline().at, 1) - 1);
  }

  absl::Status Seek(uint64_t tick) override {
    TAUT_RETURN_IF_ERROR(mouse_joint_.Release());
    TAUT_RETURN_IF_ERROR(Play(false));
    if (tick >= world_.version().tick() && !moved_by_others_) {
      past_.reset();
      return absl::OkStatus();
    }
    if (!past_ || tick > past_->last()) TAUT_RETURN_IF_ERROR(CopyPresent());
    return past_->Seek(tick);
  }

  absl::Status Rewind() override {
    if (!past_) return absl::FailedPreconditionError("the present is already shown");
    TAUT_RETURN_IF_ERROR(client_.Rewind(name_, past_->at()).status());
    return GoOnAfterReset();
  }

  absl::Status Restart() override {
    if (!load_scene_) return absl::FailedPreconditionError("only a scene file can start again");
    absl::StatusOr<v1::Scene> scene = load_scene_();
    TAUT_RETURN_IF_ERROR(scene.status());
    TAUT_RETURN_IF_ERROR(mouse_joint_.Release());
    TAUT_RETURN_IF_ERROR(Refresh());
    mirror_.reset();
    TAUT_RETURN_IF_ERROR(client_.DeleteWorld(name_));
    const v1::Clock clock = world_.clock();
    TAUT_RETURN_IF_ERROR(
        client_.CreateWorld(name_, *std::move(scene), v1::CLOCK_MANUAL, world_.history_ticks())
            .status());
    TAUT_RETURN_IF_ERROR(GoOnAfterReset());
    return SetClock(clock);
  }

  absl::Status UpdateGroup(const v1::UpdateGroup& update) override {
    TAUT_RETURN_IF_ERROR(CheckPresent());
    TAUT_RETURN_IF_ERROR(Send(update));
    for (const std::string& path : update.update_mask().paths())
      qualities_[{update.group().id(), path}] = update;
    return absl::OkStatus();
  }

  absl::Status Drag(const DragTarget& drag) override {
    TAUT_RETURN_IF_ERROR(CheckPresent());
    return IsMoving() ? mouse_joint_.Pull(drag) : mouse_joint_.Place(drag, layout_);
  }

  absl::Status Release() override { return mouse_joint_.Release(); }

  // A stream that nobody reads fills with old snapshots.
  void Rest() override { mirror_.reset(); }

 private:
  bool IsRealTime() const { return world_.clock() == v1::CLOCK_REAL_TIME; }
  bool IsMoving() const { return IsRealTime() || moved_by_others_; }

  std::string Notice() const {
    const uint64_t now = world_.version().tick();
    if (past_ && moved_by_others_)
      return absl::StrCat("This is the past. The world goes on, and is at tick ", now,
                          ". Play returns to it.");
    if (!past_ && lags_)
      return absl::StrCat("This picture is behind: the world is at tick ", now, ".");
    return world_.halted();
  }

  absl::Status CheckPresent() const {
    return past_ ? absl::FailedPreconditionError("the past cannot be changed; rewind to it first")
                 : absl::OkStatus();
  }

  absl::Status Refresh(bool own_change = false) {
    absl::StatusOr<v1::World> world = client_.GetWorld(name_);
    TAUT_RETURN_IF_ERROR(world.status());
    const v1::World before = std::exchange(world_, *std::move(world));
    const bool rewound = before.version().epoch() != world_.version().epoch();
    if (!own_change && before.clock() != world_.clock()) {
      moved_by_others_ = IsRealTime();
    } else if (!own_change && !rewound && !IsRealTime() &&
               world_.version().tick() > before.version().tick()) {
      moved_by_others_ = true;
    }
    if (!rewound) return absl::OkStatus();
    past_.reset();
    return mouse_joint_.ReleaseAfterRewind();
  }

  absl::Status Pause() {
    if (!moved_by_others_) return SetClock(v1::CLOCK_MANUAL);
    return past_ ? absl::OkStatus() : CopyPresent();
  }

  absl::Status SetClock(v1::Clock clock) {
    if (clock == world_.clock()) return absl::OkStatus();
    v1::UpdateWorldRequest request;
    request.set_world(name_);
    request.set_clock(clock);
    TAUT_RETURN_IF_ERROR(client_.Call(request).status());
    return Refresh(/*own_change=*/true);
  }

  absl::Status Send(const v1::UpdateGroup& update) {
    v1::Batch batch;
    *batch.add_commands()->mutable_update_group() = update;
    return client_.Apply(name_, std::move(batch)).status();
  }

  // The groups keep the quality that the page gave them, so that two runs can be compared.
  absl::Status GoOnAfterReset() {
    past_.reset();
    for (const auto& [setting, update] : qualities_) {
      if (absl::Status status = Send(update); !status.ok() && !absl::IsNotFound(status))
        return status;
    }
    return Refresh(/*own_change=*/true);
  }

  absl::Status CopyPresent() {
    absl::StatusOr<v1::SaveWorldResponse> save = streams_.SaveWorld(name_, true);
    TAUT_RETURN_IF_ERROR(save.status());
    absl::StatusOr<WorldPast> past = WorldPast::Open(std::move(*save->mutable_data()));
    TAUT_RETURN_IF_ERROR(past.status());
    past_ = *std::move(past);
    mirror_.reset();
    return absl::OkStatus();
  }

  // A still world is shown exactly as it is, and a moving one as of a recent snapshot.
  absl::Status CatchUp() {
    const auto is_behind = [&] {
      const std::optional<v1::Version>& held = mirror_->world().version();
      const v1::Version& now = world_.version();
      if (!held || held->epoch() != now.epoch()) return true;
      if (!IsRealTime()) return held->revision() < now.revision();
      return static_cast<double>(held->tick()) +
                 std::max(2.0, kMaxLagSeconds * world_.settings().tick_rate()) <
             static_cast<double>(now.tick());
    };
    // With a rate, the last tick before a pause comes late.
    const client::WatchOptions watch = {.rate = IsRealTime() ? kSnapshotRate : 0};
    if (!mirror_) mirror_.emplace(streams_, name_, client::MirrorOptions{.watch = watch});
    if (std::exchange(rate_, watch.rate) != watch.rate) mirror_->Change(watch);

    const absl::Time deadline = absl::Now() + kSnapshotWait;
    do {
      const absl::StatusOr<bool> alive =
          mirror_->Update(nullptr, is_behind() ? deadline - absl::Now() : absl::ZeroDuration());
      if (!alive.value_or(false)) {
        mirror_.reset();
        return alive.ok() ? absl::NotFoundError("the world was deleted") : alive.status();
      }
    } while (is_behind() && absl::Now() < deadline);
    lags_ = is_behind();
    if (mirror_->world().version()) return absl::OkStatus();
    return absl::UnavailableError("the server has not sent the world yet");
  }

  WorldView Present() const {
    const auto state_of = [&bodies = mirror_->world().bodies()](uint32_t id) {
      const auto body = bodies.find(id);
      return body != bodies.end() ? std::optional(body->second) : std::nullopt;
    };
    return {.version = *mirror_->world().version(),
            .state_of = state_of,
            .reads = WorldReader(client_, name_)};
  }

  // An edit raises the revision and not the tick, so it is seen at once. A batch that was stamped
  // ahead, or a fracture, changes bodies within a tick, so any tick makes a listing due in time.
  absl::Status ListIfChanged(const WorldView& view) {
    const v1::Version& version = view.version;
    const absl::Time start = absl::Now();
    if (listed_ && listed_->epoch() == version.epoch() && listed_past_ == past_.has_value()) {
      if (listed_->revision() == version.revision() && listed_->tick() == version.tick())
        return absl::OkStatus();
      const bool edited =
          past_ || version.revision() - version.tick() != listed_->revision() - listed_->tick() ||
          mirror_->world().bodies().size() != layout_.bodies.size();
      const absl::Duration wait = edited
                                      ? (timeline().playing ? listing_rest_ : absl::ZeroDuration())
                                      : std::max(listing_rest_, kQuietListingInterval);
      if (start < listed_at_ + wait) return absl::OkStatus();
    }
    absl::StatusOr<Layout> layout = ReadLayout(*view.reads, shapes_);
    TAUT_RETURN_IF_ERROR(layout.status());
    layout_ = *std::move(layout);
    listed_ = version;
    listed_past_ = past_.has_value();
    listed_at_ = absl::Now();
    listing_rest_ = kListingBackoff * (listed_at_ - start);
    return absl::OkStatus();
  }

  const Client streams_, client_;  // without a timeout, and with one
  const std::string name_;
  const SceneLoader load_scene_;
  MouseJoint mouse_joint_;
  v1::World world_;
  bool moved_by_others_;  // another client steps it, or has set it going
  std::map<std::pair<uint32_t, std::string>, v1::UpdateGroup> qualities_;  // by group and field

  std::optional<client::Mirror> mirror_;
  double rate_ = 0;
  bool lags_ = false;
  std::optional<WorldPast> past_;

  Layout layout_;
  ShapesByKey shapes_;
  std::optional<v1::Version> listed_;
  bool listed_past_ = false;
  absl::Time listed_at_;
  absl::Duration listing_rest_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Source>> OpenLiveWorld(const Client& client,
                                                      const std::string& world,
                                                      SceneLoader load_scene) {
  TAUT_ASSIGN_OR_RETURN(found, client.WithTimeout(kCallTimeout).GetWorld(world));
  return std::make_unique<LiveSource>(client, found, std::move(load_scene));
}

}  // namespace taut::viewer
