#include "taut/pose_history.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "solver/history/tracks.h"
#include "solver/history/trail_index.h"
#include "solver/queries/batch_runner.h"
#include "solver/queries/query_checks.h"
#include "solver/queries/search.h"
#include "solver/world/world_impl.h"
#include "taut/embed/checks.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

Position Between(const Position& a, const Position& b, double share) {
  return {a.x + share * (b.x - a.x), a.y + share * (b.y - a.y), a.z + share * (b.z - a.z)};
}

Quat Between(const Quat& a, const Quat& b, double share) {
  if (a == b) return a;
  const Vec3 turn = ToRotationVector(b * Conjugate(a));
  return Normalized(FromRotationVector(static_cast<float>(share) * turn) * a);
}

struct PastScene {
  void Walk(auto make_probe, const float& limit, auto visit) const {
    const auto probe = make_probe(0.0F);
    index.Walk(probe, limit, [&](uint32_t track) {
      const auto [from, next] = tracks.LegAt(track, blend.from);
      if (!from.present()) return;
      const Sample& to = blend.to == blend.from + 1 ? next : tracks.LegAt(track, blend.to).from;
      const double fraction = blend.fraction;
      const PastProperties& past_properties = tracks.PropertiesOf(from);
      if (fraction == 0 || !to.present() || &from == &to)
        return visit(past_properties, from, past_properties);
      // Origins are what a client is sent, and so what it draws between.
      const Position origin =
          Between(Origin(past_properties, from), Origin(tracks.PropertiesOf(to), to), fraction);
      // Most bodies are elsewhere on their trails, and turning one costs more than this test.
      const Aabb box = BoxAround(origin, past_properties.reach);
      if (!(EntryOf(probe, Splat4(box.min), Splat4(box.max))[0] <= limit)) return;
      const Quat rotation = Between(from.rotation, to.rotation, fraction);
      visit(past_properties,
            Sample{origin + Rotate(rotation, past_properties.local_center), rotation},
            past_properties);
    });
  }

  const Tracks& tracks;
  const TrailIndex& index;
  PoseHistory::Blend blend;
};

absl::Status CheckTick(const Tracks& tracks, std::span<const double> ticks, size_t query) {
  if (query >= ticks.size()) return FieldError("at_tick", "each query needs one");
  if (std::isnan(ticks[query])) return FieldError("at_tick", "must be a number");
  if (ticks[query] >= static_cast<double>(tracks.oldest_tick()) &&
      ticks[query] <= static_cast<double>(tracks.latest_tick())) {
    return absl::OkStatus();
  }
  return FieldError(
      "at_tick",
      absl::StrCat("the history holds ticks ", tracks.oldest_tick(), " to ", tracks.latest_tick()),
      absl::StatusCode::kOutOfRange);
}

}  // namespace

struct PoseHistory::Impl {
  explicit Impl(const State& state) : tracks(state) {}
  Impl(const Impl& other) : tracks(other.tracks), index(other.index) {}

  // blend_of(i) gives a query's Blend, or its error.
  void Ask(auto blend_of, std::span<const Query> queries, Answers& answers) {
    const StandardFloatEnvironment environment;
    index.Refresh(tracks);
    const auto answer_one = [&](size_t i, std::vector<Hit>& hits) {
      const absl::StatusOr<Blend> blend = blend_of(i);
      TAUT_RETURN_IF_ERROR(blend.status());
      TAUT_RETURN_IF_ERROR(CheckQuery(queries[i]));
      AppendHits(PastScene{tracks, index, *blend}, queries[i], hits);
      return absl::OkStatus();
    };
    runner.Run(queries.size(), answer_one, answers);
  }

  BatchRunner runner;
  Tracks tracks;
  TrailIndex index;
};

PoseHistory::PoseHistory(const World& world) {
  const StandardFloatEnvironment environment;
  impl_ = std::make_unique<Impl>(WorldAccess::ImplOf(world).state);
  impl_->index.Refresh(impl_->tracks);  // or the first query would wait for the whole level
}

PoseHistory::PoseHistory(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
PoseHistory::PoseHistory(PoseHistory&&) noexcept = default;
PoseHistory& PoseHistory::operator=(PoseHistory&&) noexcept = default;
PoseHistory::~PoseHistory() = default;

void PoseHistory::Note(const World& world, const Changes& changes) {
  const StandardFloatEnvironment environment;
  impl_->tracks.Note(WorldAccess::ImplOf(world).state, changes);
}

void PoseHistory::ForgetBefore(uint64_t tick) { impl_->tracks.ForgetBefore(tick); }
void PoseHistory::Rewind(uint64_t tick) { impl_->tracks.Rewind(tick); }

void PoseHistory::Ask(std::span<const double> ticks, std::span<const Query> queries,
                      Answers& answers) const {
  const auto blend_of = [&](size_t i) -> absl::StatusOr<Blend> {
    TAUT_RETURN_IF_ERROR(CheckTick(impl_->tracks, ticks, i));
    const auto whole = static_cast<uint64_t>(ticks[i]);
    return Blend{whole, whole + 1, ticks[i] - static_cast<double>(whole)};
  };
  impl_->Ask(blend_of, queries, answers);
}

void PoseHistory::AskBetween(std::span<const Blend> blends, std::span<const Query> queries,
                             Answers& answers) const {
  TAUT_ASSERT(blends.size() == queries.size());
  impl_->Ask([&](size_t i) { return blends[i]; }, queries, answers);
}

void PoseHistory::Splice(std::span<const BodyId> bodies, const PoseLog& log) {
  impl_->tracks.Splice(bodies, *log.samples_);
}

PoseHistory PoseHistory::Copy() const { return PoseHistory(std::make_unique<Impl>(*impl_)); }

uint64_t PoseHistory::NoteFrame(const World& world, const Changes& changes) {
  const StandardFloatEnvironment environment;
  impl_->tracks.NoteFrame(WorldAccess::ImplOf(world).state, changes);
  return impl_->tracks.latest_tick();
}

PoseLog::PoseLog() : samples_(std::make_shared<SampleLog>()) {}

void PoseLog::Note(const World& world, const Changes& changes) {
  const StandardFloatEnvironment environment;
  samples_->Note(WorldAccess::ImplOf(world).state, changes);
}

}  // namespace taut
