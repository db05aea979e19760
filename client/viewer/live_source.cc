// A world on a server. Its past is simulated here, from a save, so that looking back changes
// nothing.
#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "client/viewer/mouse_joint.h"
#include "client/viewer/source.h"
#include "server/base/errors.h"
#include "server/simulation/save/save_file.h"
#include "taut/client/mirror.h"

namespace taut::viewer {
namespace {

using client::Client;
using simulation::Simulation;

constexpr absl::Duration kCallTimeout = absl::Seconds(30);
constexpr absl::Duration kSnapshotWait = absl::Seconds(2);
constexpr double kSnapshotRate = 60;
// A world that is edited at every tick is not listed again until this many times as long has passed
// as the last listing took.
constexpr int kListingBackoff = 10;

class LiveSource final : public Source {
 public:
  LiveSource(const Client& client, const std::string& name, std::optional<v1::Scene> scene)
      : streams_(client.RoutedTo(name)),
        client_(streams_.WithTimeout(kCallTimeout)),
        name_(name),
        scene_(std::move(scene)),
        mouse_joint_(client_, name) {}

  absl::StatusOr<WorldView> CurrentView() override {
    TAUT_RETURN_IF_ERROR(Refresh());
    if (past_ && world_.version().revision() != past_->revision) past_.reset();
    TAUT_RETURN_IF_ERROR(CatchUp());
    WorldView view = past_ ? ViewOf(past_->simulation) : Present();
    TAUT_RETURN_IF_ERROR(ListIfEdited(view));
    view.layout = &layout_;
    return view;
  }

  Timeline timeline() const override {
    const uint64_t now = world_.version().tick();
    return {.first = world_.oldest_tick(),
            .last = now,
            .at = past_ ? past_->simulation.version().tick() : now,
            .playing = IsPlaying(),
            .editable = !past_,
            .rewindable = past_.has_value(),
            .restartable = scene_.has_value(),
            .notice = world_.halted()};
  }

  absl::StatusOr<v1::Shape> GetShape(const std::string& key) override {
    const auto found = shapes_.find(key);
    if (found == shapes_.end()) return absl::NotFoundError("the world no longer has the shape");
    if (!found->second.has_upload()) return found->second;
    return client_.DownloadShape(found->second.upload());
  }

  absl::Status Play(bool playing) override {
    TAUT_RETURN_IF_ERROR(Refresh());
    if (playing) past_.reset();
    if (playing == IsPlaying()) return absl::OkStatus();
    v1::UpdateWorldRequest request;
    request.set_world(name_);
    request.set_clock(playing ? v1::CLOCK_REAL_TIME : v1::CLOCK_MANUAL);
    TAUT_RETURN_IF_ERROR(client_.Call(request).status());
    return Refresh();
  }

  absl::Status Step() override {
    if (past_) return Seek(timeline().at + 1);
    TAUT_RETURN_IF_ERROR(Play(false));
    return client_.Step(name_, 1).status();
  }

  absl::Status Seek(uint64_t tick) override {
    TAUT_RETURN_IF_ERROR(mouse_joint_.Release());
    TAUT_RETURN_IF_ERROR(Play(false));
    tick = std::max(tick, world_.oldest_tick());
    if (tick >= world_.version().tick()) {
      past_.reset();
      return absl::OkStatus();
    }
    // A rewind forgets what came after it, so going forwards begins again from the present.
    if (!past_ || past_->simulation.version().tick() < tick) TAUT_RETURN_IF_ERROR(CopyPresent());
    v1::Rewind rewind;
    rewind.set_tick(tick);
    return past_->simulation.Rewind(rewind, ++rewinds_);
  }

  absl::Status Rewind() override {
    if (!past_) return absl::FailedPreconditionError("the present is already shown");
    TAUT_RETURN_IF_ERROR(client_.Rewind(name_, timeline().at).status());
    past_.reset();
    return Refresh();
  }

  // The groups keep the quality that they were given, so that two runs can be compared.
  absl::Status Restart() override {
    if (!scene_) return absl::FailedPreconditionError("only a scene file can start again");
    TAUT_RETURN_IF_ERROR(mouse_joint_.Release());
    TAUT_RETURN_IF_ERROR(Refresh());
    for (v1::Group& group : *scene_->mutable_groups()) {
      v1::GetGroupRequest request;
      request.set_id(group.id());
      if (const auto now = WorldReader(client_, name_).Call(request); now.ok())
        group = now->group();
    }
    mirror_.reset();
    past_.reset();
    TAUT_RETURN_IF_ERROR(client_.DeleteWorld(name_));
    return client_.CreateWorld(name_, *scene_, world_.clock(), world_.history_ticks()).status();
  }

  absl::Status UpdateGroup(const v1::UpdateGroup& update) override {
    TAUT_RETURN_IF_ERROR(CheckPresent());
    v1::Batch batch;
    *batch.add_commands()->mutable_update_group() = update;
    return client_.Apply(name_, std::move(batch)).status();
  }

  absl::Status Drag(const DragTarget& drag) override {
    TAUT_RETURN_IF_ERROR(CheckPresent());
    return IsPlaying() ? mouse_joint_.Pull(drag) : mouse_joint_.Place(drag);
  }

  absl::Status Release() override { return mouse_joint_.Release(); }

 private:
  struct Past {
    Simulation simulation;
    uint64_t revision = 0;  // of the present that it was copied from
  };

  bool IsPlaying() const { return world_.clock() == v1::CLOCK_REAL_TIME; }

  absl::Status CheckPresent() const {
    return past_ ? absl::FailedPreconditionError("the past cannot be changed; rewind to it first")
                 : absl::OkStatus();
  }

  absl::Status Refresh() {
    absl::StatusOr<v1::World> world = client_.GetWorld(name_);
    TAUT_RETURN_IF_ERROR(world.status());
    const bool rewound = world->version().epoch() != world_.version().epoch();
    world_ = *std::move(world);
    return rewound ? mouse_joint_.ReleaseAfterRewind() : absl::OkStatus();
  }

  absl::Status CopyPresent() {
    const absl::StatusOr<v1::SaveWorldResponse> save = streams_.SaveWorld(name_, true);
    TAUT_RETURN_IF_ERROR(save.status());
    absl::StatusOr<Simulation> copy = save::Load(save->data());
    TAUT_RETURN_IF_ERROR(copy.status());
    const uint64_t revision = copy->version().revision();
    past_.emplace(Past{*std::move(copy), revision});
    return absl::OkStatus();
  }

  // A paused world is shown exactly as it is, and a running one as of the latest snapshot.
  absl::Status CatchUp() {
    const auto is_behind = [&] {
      const std::optional<v1::Version>& held = mirror_->world().version();
      return !held || held->epoch() != world_.version().epoch() ||
             (!IsPlaying() && held->revision() < world_.version().revision());
    };
    // With a rate, the last tick before a pause might never be sent.
    const client::WatchOptions watch = {.rate = IsPlaying() ? kSnapshotRate : 0};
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

  // A tick raises both the revision and the tick, and an edit only the revision. A tick that sheds
  // children makes bodies.
  absl::Status ListIfEdited(const WorldView& view) {
    const v1::Version& version = view.version;
    const std::pair edits(version.epoch(), version.revision() - version.tick());
    const absl::Time start = absl::Now();
    const bool same_bodies = mirror_->world().bodies().size() <= layout_.bodies.size();
    if ((edits == listed_ && same_bodies) || (IsPlaying() && start < next_listing_))
      return absl::OkStatus();
    absl::StatusOr<Layout> layout = ReadLayout(*view.reads, shapes_);
    TAUT_RETURN_IF_ERROR(layout.status());
    layout_ = *std::move(layout);
    listed_ = edits;
    next_listing_ = absl::Now() + kListingBackoff * (absl::Now() - start);
    return absl::OkStatus();
  }

  const Client streams_, client_;  // without a timeout, and with one
  const std::string name_;
  std::optional<v1::Scene> scene_;
  MouseJoint mouse_joint_;
  v1::World world_;

  std::optional<client::Mirror> mirror_;
  double rate_ = 0;
  std::optional<Past> past_;
  uint64_t rewinds_ = 0;

  Layout layout_;
  ShapesByKey shapes_;
  std::optional<std::pair<uint64_t, uint64_t>> listed_;
  absl::Time next_listing_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Source>> OpenLiveWorld(const Client& client,
                                                      const std::string& world,
                                                      std::optional<v1::Scene> scene) {
  TAUT_RETURN_IF_ERROR(client.WithTimeout(kCallTimeout).GetWorld(world).status());
  return std::make_unique<LiveSource>(client, world, std::move(scene));
}

}  // namespace taut::viewer
