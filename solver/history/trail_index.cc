#include "solver/history/trail_index.h"

#include <algorithm>

#include "solver/broad_phase/bounds.h"

namespace taut {
namespace {

// Of a body's reach. It spares the tree a move for each tremor of a pile.
constexpr float kTrailRoom = 0.1F;

Aabb TrailBox(const Aabb& origins, float reach) {
  return Union(BoxAround(Position{} + origins.min, reach),
               BoxAround(Position{} + origins.max, reach));
}

}  // namespace

Aabb BoxAround(const Position& point, float reach) {
  const Vec3 half = Splat((1 + kBoundsError) * reach);
  return ToWorld({-half, half}, point);
}

void TrailIndex::Refresh(Tracks& tracks) {
  trails_.resize(tracks.size());
  tracks.TakeAltered([&](uint32_t index) { Update(tracks, index); });
  for (const Tree tree : {kMoving, kResting}) {
    trees_[tree].Insert(added_[tree]);
    trees_[tree].Tidy(added_[tree]);
    added_[tree].clear();
  }
}

// By the track's latest so many samples.
void TrailIndex::Extend(const Tracks& tracks, const Track& track, uint32_t samples, Trail& trail) {
  for (uint32_t i = track.samples() - std::min(samples, track.samples()); i < track.samples();
       ++i) {
    if (!track[i].present()) continue;
    const PastProperties& past_properties = tracks.PropertiesOf(track[i]);
    trail.origins = Union(trail.origins, Origin(past_properties, track[i]) - Position{});
    trail.reach = Max(trail.reach, past_properties.reach);
  }
}

TrailIndex::Trail TrailIndex::Trace(const Tracks& tracks, const Track& track) {
  Trail trail;
  const Sample* only = nullptr;
  for (uint32_t i = 0; i < track.samples(); ++i) {
    if (!track[i].present()) continue;
    if (only != nullptr) {
      Extend(tracks, track, track.samples(), trail);
      trail.box = TrailBox(trail.origins, (1 + kTrailRoom) * trail.reach);
      trail.tree = kMoving;
      return trail;
    }
    only = &track[i];
  }
  if (only == nullptr) return trail;
  const PastProperties& past_properties = tracks.PropertiesOf(*only);
  const Aabb bounds = RotatedBounds(*past_properties.geometry, only->rotation);
  trail.box =
      ToWorld(Grown(bounds, kBoundsError * past_properties.reach), Origin(past_properties, *only));
  trail.tree = kResting;
  return trail;
}

void TrailIndex::Update(const Tracks& tracks, uint32_t index) {
  const Track& track = tracks[index];
  Trail& trail = trails_[index];
  trail.stale_samples += track.lost;
  // Tracing reads every sample. Tracks that began together take turns at it.
  const uint32_t patience = track.earlier.size() * (16 + index % 16) / 32;
  if (trail.tree == kMoving && trail.stale_samples < patience) {
    Extend(tracks, track, track.gained, trail);
    if (Contains(trail.box, TrailBox(trail.origins, trail.reach))) return;
    trail.box = TrailBox(trail.origins, (1 + kTrailRoom) * trail.reach);
    return trees_[kMoving].Move(index, trail.box);
  }
  const Tree old = trail.tree;
  trail = Trace(tracks, track);
  if (old != kNeither && old == trail.tree) return trees_[old].Move(index, trail.box);
  if (old != kNeither) trees_[old].Remove(index);
  if (trail.tree != kNeither) added_[trail.tree].push_back({trail.box, index});
}

}  // namespace taut
