// The search of distance.cc, for cores whose furthest point in a direction need not be a vertex. It
// takes the few pairs that cylinder_features.cc cannot solve.
//
// On a curve GJK never ends by itself, and a gap that is off by e leaves the normal off by about
// sqrt(e). So all is in doubles, and the search goes on until a cylinder cannot feel the slope.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "solver/narrow_phase/cylinder.h"
#include "solver/narrow_phase/simplex.h"

namespace taut {
namespace {

constexpr int kMaxDescents = 64;
constexpr int kMaxLifts = 12;
// Shares of the pair's size.
constexpr double kPrecision = 1e-8;
constexpr double kRoughPrecision = 1e-4;
constexpr double kLiftedGap = 1e-3;
constexpr double kRestingDepth = 2e-3;
constexpr double kDeepInset = 0.95;
// As in distance.cc.
constexpr double kUsefulClearance = 0.75;
// A face within this cosine of the normal so far is worth a try.
constexpr double kNearlyFacing = 0.999;
constexpr double kEndless = std::numeric_limits<double>::infinity();

class PlacedCore {
 public:
  PlacedCore(const Polytope& core, const Vec3& origin, const Mat3& rotation)
      : core_(core),
        origin_(Widen(origin)),
        x_(Widen(rotation.x)),
        y_(core.disc_radius > 0 ? Normalized(Widen(rotation.y)) : Widen(rotation.y)),
        z_(Widen(rotation.z)) {}

  // Along a unit direction. A cylinder, but no other core, is first thinned all round by `inset`.
  WideVec Support(const WideVec& direction, double inset) const {
    if (core_.disc_radius == 0) return origin_ + Turned(SupportVertex(Unturned(direction)));
    const double along = Dot(direction, y_);
    const WideVec cap = origin_ + std::copysign(core_.vertices[1].y - inset, along) * y_;
    const WideVec across = direction - along * y_;
    const double length = Length(across);
    return length > 1e-10 ? cap + ((core_.disc_radius - inset) / length) * across : cap;
  }

  // The flat face that looks along `direction`, if any nearly does. Its `polygon` is null for a
  // cap.
  struct Face {
    WideVec normal;
    const PolytopeFace* polygon;
  };
  std::optional<Face> FaceAlong(const WideVec& direction) const {
    Face face = {std::copysign(1.0, Dot(direction, y_)) * y_, nullptr};
    if (core_.disc_radius == 0) {
      if (core_.faces.empty()) return std::nullopt;
      const Vec3 local = Narrow(Unturned(direction));
      face.polygon = &core_.faces[BestOfLanes(
          core_.plane_lanes, [&](const Planes4& planes) { return Dot(planes.normal, local); })];
      face.normal = Normalized(Turned(face.polygon->normal));
    }
    return Dot(face.normal, direction) > kNearlyFacing ? std::optional(face) : std::nullopt;
  }

  bool IsOver(const Face& face, const WideVec& point) const {
    if (face.polygon == nullptr) return Length(Cross(point - origin_, y_)) <= core_.disc_radius;
    const WideVec local = Unturned(point - origin_);
    const uint8_t* corners = core_.corners + face.polygon->first;
    WideVec from = Widen(core_.vertices[corners[face.polygon->count - 1]]);
    for (int i = 0; i < face.polygon->count; ++i) {
      const WideVec to = Widen(core_.vertices[corners[i]]);
      if (Dot(Cross(to - from, local - from), Widen(face.polygon->normal)) < 0) return false;
      from = to;
    }
    return true;
  }

 private:
  WideVec Turned(const Vec3& v) const { return v.x * x_ + v.y * y_ + v.z * z_; }
  WideVec Unturned(const WideVec& v) const { return {Dot(v, x_), Dot(v, y_), Dot(v, z_)}; }

  Vec3 SupportVertex(const WideVec& local) const {
    Vec3 best;
    double furthest = -kEndless;
    for (const Vec3& vertex : core_.vertices) {
      const double reach = Dot(Widen(vertex), local);
      if (reach > furthest) best = vertex;
      furthest = std::max(furthest, reach);
    }
    return best;
  }

  const Polytope& core_;
  WideVec origin_, x_, y_, z_;
};

class CylinderGjk {
 public:
  CylinderGjk(const CorePair& pair, const ContactReach& reach)
      : pair_(pair),
        a_(*pair.a, pair.origin_a, {}),
        b_(*pair.b, {}, pair.rotation_b),
        rounding_(pair.rounding_a + pair.rounding_b),
        reach_{reach.travel, reach.margin + rounding_},
        shallow_(kShallowShare * pair.size) {}

  ShapeDistance Run(const Vec3& guess) {
    best_ = Probe(Normalized(Widen(guess)), 0);
    point_ = best_.on_a;
    Search();
    return {Narrow(best_.axis), static_cast<float>(best_.separation) - rounding_, Narrow(point_)};
  }

 private:
  // The points that set the separation along a unit axis.
  struct Extremes {
    WideVec axis, on_a, on_b;
    double separation;
  };

  Extremes Probe(const WideVec& axis, double inset) const {
    const WideVec on_a = a_.Support(axis, inset);
    const WideVec on_b = b_.Support(-1 * axis, inset);
    return {axis, on_a, on_b, Dot(axis, on_b - on_a)};
  }

  // Thinner cylinders are clear of all but a deep overlap, and their gap points nearly the right
  // way. That favours their rims, which lose most, so the other axes get a chance too.
  void Search() {
    const bool parted = Descend({}, shallow_, kRoughPrecision) ||
                        Descend({}, kDeepInset * pair_.size, kRoughPrecision);
    if (parted) Refine();
    if (parted && best_.separation > -kRestingDepth * pair_.size) return;
    const ShapeDistance plain = MinimumPenetration(pair_, [](const Vec3&) { return true; });
    if (parted && plain.separation <= best_.separation) return;
    best_ = Probe(Normalized(Widen(plain.normal)), 0);
    point_ = best_.on_a;
    Refine();
  }

  void Refine() {
    if (!proved_clear_ && !SettleOnFace()) Climb();
  }

  // Most resting contacts need no search: one core's furthest point lies over a face of the other.
  bool SettleOnFace() {
    for (const bool on_a : {true, false}) {
      const PlacedCore& base = on_a ? a_ : b_;
      const double sign = on_a ? 1 : -1;
      const std::optional<PlacedCore::Face> face = base.FaceAlong(sign * best_.axis);
      if (!face) continue;
      const Extremes found = Probe(sign * face->normal, 0);
      if (found.separation < best_.separation - pair_.noise) continue;
      if (!base.IsOver(*face, on_a ? found.on_b : found.on_a)) continue;
      best_ = found;
      point_ = on_a ? found.on_b - found.separation * found.axis : found.on_a;
      return true;
    }
    return false;
  }

  void Climb() {
    const double gap = kLiftedGap * pair_.size;
    for (int round = 0; round < kMaxLifts; ++round) {
      const WideVec start = best_.axis;
      const double height = std::max(gap - best_.separation, 0.0);
      if (!Descend(height * start, 0, kPrecision)) return;
      if (height * Length(best_.axis - start) <= 0.1 * gap) return;
    }
  }

  // GJK from the best axis so far, with B lifted. Returns false, and changes nothing, if the cores
  // then overlap.
  bool Descend(const WideVec& lift, double inset, double precision) {
    const auto proven = [&](const Extremes& e) { return e.separation + Dot(e.axis, lift); };
    const double tolerance = precision * pair_.size;
    Simplex simplex;
    std::array<WideVec, kMaxDescents> on_a;  // by SimplexVertex::a
    Extremes newest = Probe(best_.axis, inset);
    Extremes best = newest;
    double last_distance = kEndless;
    for (uint8_t step = 0; step < kMaxDescents; ++step) {
      on_a[step] = newest.on_a;
      simplex.Add({newest.on_a - newest.on_b - lift, step, 0});
      const WideVec outward = simplex.Reduce();
      if (Dot(outward, outward) < 1e-60) break;
      newest = Probe(Normalized(outward), inset);
      if (proven(newest) >= proven(best)) best = newest;
      const double distance = -Dot(newest.axis, simplex[0].point);
      if (distance >= last_distance || distance - proven(best) <= tolerance) break;
      last_distance = distance;
      // Each cylinder's inset adds less than twice itself.
      proved_clear_ = ProvesClearance(best.axis, best.separation - 4 * inset, distance);
      if (proved_clear_) break;
    }
    if (proven(best) <= 0) return false;
    best_ = inset > 0 ? Probe(best.axis, 0) : best;
    point_ = {};
    for (int i = 0; i < simplex.size(); ++i) {
      point_ = point_ + simplex.weight(i) * on_a[simplex[i].a];
    }
    return true;
  }

  bool ProvesClearance(const WideVec& axis, double separation, double distance) const {
    return reach_.Excludes(Narrow(axis), static_cast<float>(separation)) &&
           separation - rounding_ > kUsefulClearance * (distance - rounding_);
  }

  const CorePair& pair_;
  const PlacedCore a_, b_;
  const float rounding_;
  const ContactReach reach_;  // for the cores
  const double shallow_;
  Extremes best_ = {};
  WideVec point_ = {};  // where A's core is nearest
  bool proved_clear_ = false;
};

}  // namespace

ShapeDistance FindCylinderDistance(const CorePair& pair, const ContactReach& reach,
                                   SimplexCache& hint) {
  const bool warm = std::fabs(LengthSquared(hint.normal) - 1) < 1e-5F;
  const Vec3 inward = LengthSquared(pair.origin_a) > 1e-12F ? -pair.origin_a : Vec3{0, 1, 0};
  const Vec3 guess = Normalized(warm ? hint.normal : inward);
  const float rounding = pair.rounding_a + pair.rounding_b;
  std::optional<ShapeDistance> gap =
      MeetCylinderFeatures(pair, {reach.travel, reach.margin + rounding}, guess);
  const float depth = warm ? kShallowShare : static_cast<float>(kRestingDepth);
  if (gap && gap->separation > -depth * pair.size) {
    gap->separation -= rounding;
  } else {
    gap = CylinderGjk(pair, reach).Run(guess);
  }
  hint = {gap->normal};
  return *gap;
}

}  // namespace taut
