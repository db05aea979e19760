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
      const auto [from, to] = tracks.LegAt(track, tick);
      if (!from.present()) return;
      const PastProperties& past_properties = tracks.PropertiesOf(from);
      if (fraction == 0 || !to.present() || &from == &to)
        return visit(past_properties, from, past_properties);
      // Origins are what a client is sent, and so what it draws between.
      const Position origin =
          Between(Origin(past_properties, from), Origin(tracks.PropertiesOf(to), to), fraction);
      // Most bodies are elsewhere on their trails, and turning one costs more than this test.
      const Aabb box = BoxAround(origin, past_properties.reach);
      if (probe.Entry(Splat4(box.min), Splat4(box.max))[0] > limit) return;
      const Quat rotation = Between(from.rotation, to.rotation, fraction);
      visit(past_properties,
            Sample{origin + Rotate(rotation, past_properties.local_center), rotation},
            past_properties);
    });
  }

  const Tracks& tracks;
  const TrailIndex& index;
  uint64_t tick;
  double fraction;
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

  BatchRunner runner;
  Tracks tracks;
  TrailIndex index;
};

PoseHistory::PoseHistory(const World& world) {
  const StandardFloatEnvironment environment;
  impl_ = std::make_unique<Impl>(WorldAccess::ImplOf(world).state);
  impl_->index.Refresh(impl_->tracks);  // or the first query would wait for the whole level
}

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
  const StandardFloatEnvironment environment;
  impl_->index.Refresh(impl_->tracks);
  const auto answer_one = [&](size_t i, std::vector<Hit>& hits) {
    TAUT_RETURN_IF_ERROR(CheckTick(impl_->tracks, ticks, i));
    TAUT_RETURN_IF_ERROR(CheckQuery(queries[i]));
    const double whole = std::floor(ticks[i]);
    const PastScene scene = {impl_->tracks, impl_->index, static_cast<uint64_t>(whole),
                             ticks[i] - whole};
    AppendHits(scene, queries[i], hits);
    return absl::OkStatus();
  };
  impl_->runner.Run(queries.size(), answer_one, answers);
}

}  // namespace taut
