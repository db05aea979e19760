// One query against a whole world. A body's hit depends on that body and the query alone, and the
// nearest are kept under a total order, so it does not matter in which order bodies are found.
#ifndef TAUT_SOLVER_QUERIES_SEARCH_H_
#define TAUT_SOLVER_QUERIES_SEARCH_H_

#include <algorithm>
#include <tuple>
#include <vector>

#include "solver/core/prefetch.h"
#include "solver/geometry/materials.h"
#include "solver/queries/probes.h"
#include "solver/queries/shape_queries.h"
#include "taut/body.h"
#include "taut/query.h"

namespace taut {

// A Scene is the bodies of one moment. Its Walk(make_probe, limit, visit) finds them as
// BodyIndex::Walk does, and calls visit(body, motion, properties) with what a query reads of a
// Body, a BodyMotion and BodyProperties.
template <typename Scene>
class Search {
 public:
  Search(const Scene& scene, const Query& query, std::vector<Hit>& hits)
      : scene_(scene), query_(query), hits_(hits), first_(hits.size()) {}

  void operator()(const RayQuery& ray) {
    const WideVec direction = Normalized(Widen(ray.direction));
    Run(
        {ray.origin, direction, ray.max_distance},
        [&](float room) { return SweepProbe(AsVector(ray.origin), Splat(room), direction); },
        [&](const Placement& body) { return CastRay(direction, limit_, body); });
  }

  void operator()(const CastQuery& cast) {
    const WideVec direction = Normalized(Widen(cast.direction));
    const Placement shape(&cast.shape->geometry(), {}, cast.rotation);
    const Course course = {cast.position, direction, cast.max_distance};
    bool touches = false;
    Sweep(shape, course, [&](const Placement& body) {
      return CastShape(shape, direction, limit_, body, {.starts_touching = &touches});
    });
    if (!touches || hits_.size() == first_) return;
    const WideVec lift = LiftOff(shape, cast.position);
    if (Length(lift) == 0) return;
    hits_.resize(first_);
    Sweep(shape, course, [&](const Placement& body) {
      return CastShapeAcrossSeams(shape, lift, direction, limit_, body);
    });
  }

  void operator()(const OverlapQuery& overlap) {
    const Placement shape(&overlap.shape->geometry(), {}, overlap.rotation);
    Sweep(shape, {overlap.position},
          [&](const Placement& body) { return DeepestOverlap(shape, body); });
  }

  void operator()(const ClosestQuery& closest) {
    Run(
        {closest.point, {}, closest.max_distance, closest.max_distance},
        [&](float room) { return NearnessProbe(AsVector(closest.point), Splat(room)); },
        [&](const Placement& body) { return ClosestPoint(limit_, body); });
  }

 private:
  // All that a query can touch: a ball that starts at `origin`, and may move.
  struct Course {
    bool moves() const { return Dot(direction, direction) > 0; }

    Position origin;
    WideVec direction = {};
    float max_distance = 0;
    double radius = 0;
  };

  static WideVec AsVector(const Position& p) { return {p.x, p.y, p.z}; }

  static bool IsBefore(const Hit& a, const Hit& b) {
    return std::tie(a.distance, a.body) < std::tie(b.distance, b.body);
  }

  // The move that takes a shape just clear of the bodies that it touches, but is not inside.
  WideVec LiftOff(Placement shape, const Position& origin) {
    std::vector<Hit> touched;
    const Query nearest = {.filter = query_.filter};
    for (int round = 0; round < kMaxCastLifts; ++round) {
      touched.clear();
      Search(scene_, nearest, touched)
          .Sweep(shape, {origin, {}, kCastTouch}, [&](const Placement& body) {
            const auto hit =
                DeepestOverlap(shape, body, {.margin = kCastTouch, .front_only = true});
            return hit && hit->distance >= -kCastTouch ? hit : std::nullopt;
          });
      if (touched.empty()) break;
      shape.position =
          shape.position + (kCastLift - touched[0].distance) * Widen(touched[0].normal);
    }
    return shape.position;
  }

  void Sweep(const Placement& shape, Course course, auto test) {
    const Geometry& geometry = *shape.geometry;
    course.radius = geometry.outer_radius + Length(geometry.centroid);
    const Aabb bounds = RotatedBounds(geometry, Normalized(shape.rotation));
    const WideVec center = AsVector(course.origin) + Widen(Center(bounds));
    const Vec3 half = 0.5F * Size(bounds) + Splat(1e-5F * static_cast<float>(course.radius));
    Run(
        course,
        [&](float room) { return SweepProbe(center, half + Splat(room), course.direction); }, test);
  }

  void Run(const Course& course, auto make_probe, auto test) {
    limit_ = course.max_distance;
    const auto visit = [&](const auto& body, const auto& motion, const auto& properties) {
      if (course.moves() && LosesTie(body.id)) return;
      Prefetch(properties.tag);  // for Keep
      Prefetch(properties.material);
      WideVec position = AsVector(motion.center) - AsVector(course.origin);
      if (PassesBy(course, position, body.outer_radius) || !Accepts(body)) return;
      if (!IsZero(body.local_center)) {
        position = position - Widen(Rotate(motion.rotation, body.local_center));
      }
      if (const auto hit = test(Placement{body.geometry, position, motion.rotation})) {
        Keep(body, properties, course.origin, *hit);
      }
    };
    scene_.Walk(make_probe, limit_, visit);
    std::sort_heap(hits_.begin() + first_, hits_.end(), IsBefore);
  }

  bool PassesBy(const Course& course, const WideVec& center, float radius) const {
    const double along = Dot(center, course.direction);
    const WideVec miss = center - std::max(along, 0.0) * course.direction;
    const double reach = 1.001 * (course.radius + radius) + kProbeSlack;
    return Dot(miss, miss) > reach * reach || along - reach > limit_ * (1 + 1e-6);
  }

  bool Accepts(const auto& body) const {
    const QueryFilter& filter = query_.filter;
    // One that has lost its shape stays in its tree until the next tick.
    if (body.geometry == nullptr || (body.layers & filter.mask) == 0) return false;
    if (filter.ignore_group != 0 && filter.ignore_group == body.no_collide_group) return false;
    const Presence presence = body.presence;
    const bool wanted = presence == Presence::kSolid    ? filter.solids
                        : presence == Presence::kSensor ? filter.sensors
                                                        : filter.query_only;
    return wanted && std::ranges::find(filter.ignore, body.id) == filter.ignore.end();
  }

  // The hits are a heap, with the furthest on top.
  void Keep(const auto& body, const auto& properties, const Position& origin,
            const ShapeHit& found) {
    const WideVec point = AsVector(origin) + found.point;
    const Hit hit = {
        .body = body.id,
        .part = found.part,
        .tag = properties.tag,
        .point = {point.x, point.y, point.z},
        .normal = found.normal,
        .distance = found.distance,
        .material = MaterialOf(*body.geometry, found.part).id.value_or(properties.material)};
    if (IsFull()) {
      if (!IsBefore(hit, hits_[first_])) return;
      std::pop_heap(hits_.begin() + first_, hits_.end(), IsBefore);
      hits_.pop_back();
    }
    hits_.push_back(hit);
    std::push_heap(hits_.begin() + first_, hits_.end(), IsBefore);
    if (IsFull()) limit_ = Max(hits_[first_].distance, 0);
  }

  // Nothing that moves can hit sooner than at its start.
  bool LosesTie(BodyId id) const {
    return IsFull() && hits_[first_].distance == 0 && id > hits_[first_].body;
  }

  bool IsFull() const { return hits_.size() - first_ == query_.max_hits; }

  const Scene& scene_;
  const Query& query_;
  std::vector<Hit>& hits_;
  const size_t first_;
  float limit_ = 0;  // no hit beyond this would be kept
};

// Appends the hits of a valid query, in their order.
template <typename Scene>
void AppendHits(const Scene& scene, const Query& query, std::vector<Hit>& hits) {
  std::visit(Search<Scene>(scene, query, hits), query.kind);
}

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_SEARCH_H_
