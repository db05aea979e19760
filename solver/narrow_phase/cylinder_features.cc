// The distance from a cylinder to another core, by solving for one pair of features after another.
//
// A candidate is a normal n and a point on each core. It is the answer if the points lie along n
// from each other, and neither core reaches past its own. So a wrong guess costs only time, and the
// caller falls back on GJK, which on a curve takes twenty steps where these take two or three.
#include <array>
#include <cmath>
#include <optional>

#include "solver/narrow_phase/cylinder.h"
#include "solver/narrow_phase/segments.h"

namespace taut {
namespace {

// Shares of the pair's size: along the normal, and across it.
constexpr float kDepthTolerance = 1e-4F, kSideTolerance = 2e-3F;
constexpr int kMaxNewtonSteps = 8;
constexpr float kSettledAngle = 1e-3F;  // rad; the step that is this small leaves its square
// Points that are this share of a radius apart give a better normal than their tangents do.
constexpr float kClearlyApart = 0.02F;
constexpr int kMaxEdgeTries = 4;
constexpr float kAlong = 0.05F;  // the sine up to which a line lies along a side

// The zero vector for one that is too short to have a direction.
Vec3 DirectionOf(const Vec3& v) {
  const float squared = LengthSquared(v);
  return squared > 1e-24F ? (1 / std::sqrt(squared)) * v : Vec3{};
}

struct PlacedCylinder {
  float Reach(const Vec3& direction) const {
    return Dot(center, direction) + half_height * std::fabs(Dot(direction, axis)) +
           radius * Length(Cross(direction, axis));
  }
  Vec3 CapNormal(const Vec3& towards) const { return Dot(towards, axis) < 0 ? -axis : axis; }
  Vec3 CapCenter(const Vec3& towards) const { return center + half_height * CapNormal(towards); }
  Vec3 Spoke(const Vec3& towards) const { return DirectionOf(Cross(Cross(axis, towards), axis)); }
  Vec3 Support(const Vec3& towards) const { return CapCenter(towards) + radius * Spoke(towards); }
  CenteredSegment Axis() const { return {center, axis, half_height}; }

  Vec3 center, axis;
  float half_height, radius;
};

// The normal runs from the first point's core to the second's.
struct Witnesses {
  Witnesses Swapped() const { return {-normal, second, first, room}; }

  Vec3 normal, first, second;
  float room = kInfinity;  // from there to where the face, the side or the edge ends
};

// A curve that crosses a rim at a shallow angle reaches only this far over it.
float RoomAtRim(float radius, float sine_squared) { return radius * sine_squared / 4; }

// The nearest point of a cylinder's surface to a point that is outside it, or barely inside.
Witnesses MeetPoint(const PlacedCylinder& cylinder, const Vec3& point) {
  const Vec3 offset = point - cylinder.center;
  const Vec3 up = cylinder.CapNormal(offset);
  const Vec3 spoke = cylinder.Spoke(offset);
  const float above = Dot(offset, up) - cylinder.half_height;
  const float beside = Dot(offset, spoke) - cylinder.radius;
  if (above > 0 && beside > 0) {
    const Vec3 between = above * up + beside * spoke;
    return {DirectionOf(between), point - between, point};
  }
  if (above > beside) return {up, point - above * up, point, -beside};
  return {spoke, point - beside * spoke, point, -above};
}

// The (cos t, sin t) at which the ellipse (a cos t, b sin t) is nearest to (x, y), for a >= b and
// x >= 0. With k = a^2 - b^2, the condition k sin t - a x tan t + b y = 0 is concave in tan t, so
// Newton's method from t = pi / 2 never overshoots.
std::array<float, 2> NearestOnEllipse(float a, float b, float x, float y) {
  const float k = (a - b) * (a + b);
  float cosine = 0, sine = 1;
  for (int step = 0; step < kMaxNewtonSteps; ++step) {
    const float run = a * x - k * cosine * cosine * cosine;
    const float rise = b * y + k * sine * sine * sine;
    const float scale = 1 / std::sqrt(Max(run * run + rise * rise, 1e-36F));
    const float change = (run * sine - rise * cosine) * scale;
    cosine = run * scale;
    sine = rise * scale;
    if (std::fabs(change) < kSettledAngle) break;
  }
  return {cosine, sine};
}

// Seen along the line, a cylinder is an ellipse that is swept along its minor axis. The second
// point is kept on the segment, so the candidate fails if the line is nearest beyond its ends.
Witnesses MeetLine(const PlacedCylinder& cylinder, const CenteredSegment& line) {
  const Vec3 offset = line.center - cylinder.center;
  const Vec3 axis = cylinder.CapNormal(line.axis);
  // The difference keeps its precision where the two are nearly parallel.
  Vec3 major = Cross(axis, line.axis - axis);
  const float sine = Length(major);
  major = sine > 1e-6F ? (1 / sine) * major : cylinder.Spoke(offset);
  if (Dot(major, offset) < 0) major = -major;
  Vec3 minor = Cross(line.axis, major);
  if (Dot(minor, offset) < 0) minor = -minor;
  const float radius = cylinder.radius;
  const float x = Dot(major, offset);
  const float y = Dot(minor, offset) - cylinder.half_height * sine;
  if (sine <= 1e-6F || (y <= 0 && x - radius >= y)) {
    const SegmentPlaces places = NearestPlaces(cylinder.Axis(), line);
    const float room = sine < kAlong
                           ? cylinder.half_height + line.half_length - std::fabs(Dot(offset, axis))
                           : Min(cylinder.half_height - std::fabs(places.a),
                                 line.half_length - std::fabs(places.b));
    return {major, cylinder.Axis().At(places.a) + radius * major, line.At(places.b), room};
  }

  Vec3 across = Cross(axis, major);
  if (Dot(across, minor) < 0) across = -across;
  const float flatness = Dot(across, minor);
  const auto [c, s] = NearestOnEllipse(radius, radius * flatness, x, y);
  const Vec3 on_rim = cylinder.CapCenter(minor) + radius * (c * major + s * across);
  const Vec3 between = (x - radius * c) * major + (y - radius * flatness * s) * minor;
  const Vec3 outward = flatness * c * major + s * minor;
  const bool apart = LengthSquared(between) > kClearlyApart * kClearlyApart * radius * radius &&
                     Dot(between, outward) >= 0;
  const float place = line.PlaceNearest(on_rim);
  return {DirectionOf(apart ? between : outward), on_rim, line.At(place),
          Min(line.half_length - std::fabs(place), RoomAtRim(radius, LengthSquared(outward)))};
}

struct RimPoint {
  Vec3 point() const { return center + radius * spoke; }
  Vec3 tangent() const { return Cross(axis, spoke); }

  Vec3 center, axis, spoke;
  float radius;
};

RimPoint RimTowards(const PlacedCylinder& cylinder, const Vec3& direction) {
  return {cylinder.CapCenter(direction), cylinder.axis, cylinder.Spoke(direction), cylinder.radius};
}

// The normal says little of where two facing caps meet. That is where their rims cross, seen along
// `up`, at the lower of the two places.
void MoveToCrossing(const Vec3& up, RimPoint& a, RimPoint& b) {
  const Vec3 offset = b.center - a.center;
  const Vec3 level = offset - Dot(offset, up) * up;
  const float squared = LengthSquared(level);
  if (!(squared > 1e-20F)) return;
  const float along = (squared + a.radius * a.radius - b.radius * b.radius) / (2 * squared);
  const float aside = std::sqrt(Max(a.radius * a.radius / squared - along * along, 0));
  Vec3 side = aside * Cross(up, level);
  if (Dot(side, b.axis) * Dot(up, b.axis) < 0) side = -side;
  a.spoke = DirectionOf(along * level + side);
  b.spoke = DirectionOf(Cross(Cross(b.axis, a.point() - b.center), b.axis));
}

// Newton's method on the squared distance, by the length of arc along each rim.
Witnesses MeetRims(RimPoint a, RimPoint b, const Vec3& guess) {
  for (int step = 0; step < kMaxNewtonSteps; ++step) {
    const Vec3 between = b.point() - a.point();
    const Vec3 along_a = a.tangent(), along_b = b.tangent();
    const float bend_a = 1 + Dot(between, a.spoke) / a.radius;
    const float bend_b = 1 - Dot(between, b.spoke) / b.radius;
    const float cosine = Dot(along_a, along_b);
    const float determinant = bend_a * bend_b - cosine * cosine;
    if (!(determinant > 1e-6F)) break;
    const float pull_a = Dot(between, along_a), pull_b = Dot(between, along_b);
    const float turn_a = (bend_b * pull_a - cosine * pull_b) / (determinant * a.radius);
    const float turn_b = (cosine * pull_a - bend_a * pull_b) / (determinant * b.radius);
    a.spoke = DirectionOf(a.spoke + turn_a * along_a);
    b.spoke = DirectionOf(b.spoke + turn_b * along_b);
    if (std::fabs(turn_a) + std::fabs(turn_b) < kSettledAngle) break;
  }
  const Vec3 between = b.point() - a.point();
  const float least = kClearlyApart * Max(a.radius, b.radius);
  const Vec3 crossing = Cross(a.tangent(), b.tangent());
  const Vec3 normal = DirectionOf(LengthSquared(between) > least * least ? between : crossing);
  const bool grazes = Dot(a.spoke, b.spoke) < 0;
  return {Dot(normal, guess) < 0 ? -normal : normal, a.point(), b.point(),
          grazes ? RoomAtRim(Min(a.radius, b.radius), LengthSquared(crossing)) : kInfinity};
}

// Keeps the best axis so far, and judges candidates.
class FeatureContest {
 public:
  FeatureContest(const CorePair& pair, const ContactReach& reach)
      : reach_(reach),
        depth_tolerance_(kDepthTolerance * pair.size + 2 * pair.noise),
        side_tolerance_(kSideTolerance * pair.size + 4 * pair.noise) {}

  // Both return whether the search is over. `separation` is that of the cores along the normal.
  bool OfferAxis(const Vec3& normal, float separation) {
    if (!(separation > best_.separation && LengthSquared(normal) > 0.5F)) return false;
    best_ = {normal, separation};
    return reach_.Excludes(normal, separation);
  }
  bool Offer(const Witnesses& found, float separation) {
    const Vec3 between = found.second - found.first;
    const float claimed = Dot(between, found.normal);
    if (Max(claimed, best_.separation) - separation <= depth_tolerance_ &&
        LengthSquared(between - claimed * found.normal) <= side_tolerance_ * side_tolerance_ &&
        LengthSquared(found.normal) > 0.5F) {
      best_ = {found.normal, separation, found.first};
      room_ = found.room;
      return true;
    }
    return OfferAxis(found.normal, separation);
  }

  const ShapeDistance& best() const { return best_; }
  // Whether the overlap is so near the end of a feature that the way round that may be shorter.
  bool in_doubt() const { return -best_.separation > room_ + side_tolerance_; }

 private:
  const ContactReach reach_;
  const float depth_tolerance_, side_tolerance_;
  ShapeDistance best_ = {{0, 1, 0}, -kInfinity};
  float room_ = kInfinity;
};

// Vectors run as in the pair.
class TwoCylinders {
 public:
  TwoCylinders(const CorePair& pair, FeatureContest& contest)
      : a_{pair.origin_a, {0, 1, 0}, pair.a->vertices[1].y, pair.a->disc_radius},
        b_{{}, Normalized(pair.rotation_b.y), pair.b->vertices[1].y, pair.b->disc_radius},
        contest_(contest) {}

  // The features that the guess points to go first.
  bool Solve(const Vec3& guess) {
    constexpr float kOnCap = 0.99F, kOnSide = 0.15F;  // cosines with the axis
    if (contest_.OfferAxis(guess, Separation(guess))) return true;
    const float along_a = std::fabs(guess.y);
    const float along_b = std::fabs(Dot(guess, b_.axis));
    for (const bool likely : {true, false}) {
      if ((along_a > kOnCap) == likely && Offer(OnCap(a_, b_, best()))) return true;
      if ((along_b > kOnCap) == likely && Offer(OnCap(b_, a_, -best()).Swapped())) return true;
      if ((along_b < kOnSide) == likely && Offer(OnSide(a_, b_))) return true;
      if ((along_a < kOnSide) == likely && Offer(OnSide(b_, a_).Swapped())) return true;
      if (Offer(OnRims())) return true;
    }
    return false;
  }

 private:
  const Vec3& best() const { return contest_.best().normal; }
  float Separation(const Vec3& normal) const { return -b_.Reach(-normal) - a_.Reach(normal); }
  bool Offer(const Witnesses& found) { return contest_.Offer(found, Separation(found.normal)); }

  // If the other's lowest point is past the rim, the nearest point within it stands in. That does
  // for caps that are flush.
  static Witnesses OnCap(const PlacedCylinder& base, const PlacedCylinder& other,
                         const Vec3& towards) {
    const Vec3 up = base.CapNormal(towards);
    const Vec3 center = base.CapCenter(towards);
    const Vec3 lowest = other.Support(-up);
    const Vec3 aside = (lowest - center) - Dot(lowest - center, up) * up;
    const float run = Length(aside);
    if (run <= base.radius) return {up, center + aside, lowest, base.radius - run};
    const Vec3 on_rim = center + (base.radius / run) * aside;
    return {up, on_rim, MeetPoint(other, on_rim).first,
            base.radius + other.radius - Length(Cross(other.center - center, up))};
  }

  static Witnesses OnSide(const PlacedCylinder& first, const PlacedCylinder& second) {
    Witnesses found = MeetLine(first, second.Axis());
    found.second -= second.radius * found.normal;
    return found;
  }

  Witnesses OnRims() const {
    constexpr float kFacing = 0.9F;
    RimPoint a = RimTowards(a_, best());
    RimPoint b = RimTowards(b_, -best());
    const float along_a = std::fabs(best().y);
    const float along_b = std::fabs(Dot(best(), b_.axis));
    if (Min(along_a, along_b) > kFacing) {
      MoveToCrossing(a_.CapNormal(best()), a, b);
    } else if (along_a > kFacing) {
      a.spoke = a_.Spoke(b.point() - a.center);
    } else if (along_b > kFacing) {
      b.spoke = b_.Spoke(a.point() - b.center);
    }
    return MeetRims(a, b, best());
  }

  const PlacedCylinder a_, b_;
  FeatureContest& contest_;
};

// Vectors run along the polytope's axes, from the cylinder's centre. The cylinder comes first.
class CylinderAndPolytope {
 public:
  CylinderAndPolytope(const Polytope& cylinder, const Vec3& axis, const Polytope& polytope,
                      const Vec3& origin, FeatureContest& contest)
      : cylinder_{{}, Normalized(axis), cylinder.vertices[1].y, cylinder.disc_radius},
        polytope_(polytope),
        origin_(origin),
        contest_(contest) {}

  bool Solve(const Vec3& guess) {
    if (contest_.OfferAxis(guess, Probe(guess))) return true;
    Edge edge = {lowest_, lowest_};
    if (!polytope_.faces.empty() && OfferBestFace(edge)) return true;
    for (int tries = 0; tries < kMaxEdgeTries; ++tries) {
      if (edge.from == edge.to) edge = LevelEdge(edge.from, contest_.best().normal, tries);
      tried_[tries] = edge;
      if (OfferEdge(edge)) return true;
      edge = {lowest_, lowest_};
    }
    return false;
  }

 private:
  struct Edge {
    int from, to;
  };

  Vec3 Vertex(int index) const { return origin_ + polytope_.vertices[index]; }

  // The separation along a normal.
  float Probe(const Vec3& normal) {
    lowest_ = SupportVertex(polytope_.vertex_lanes, -normal);
    return Dot(normal, Vertex(lowest_)) - cylinder_.Reach(normal);
  }
  bool Offer(const Witnesses& found) { return contest_.Offer(found, Probe(found.normal)); }

  // If that face is the best so far but the cylinder's lowest point is not over it, `edge` becomes
  // the one that the point is furthest beyond.
  bool OfferBestFace(Edge& edge) {
    const PolytopeFace& face =
        polytope_.faces[BestOfLanes(polytope_.plane_lanes, [&](const Planes4& planes) {
          const Vec3x4 across = Cross(planes.normal, Splat4(cylinder_.axis));
          return -Dot(planes.normal, origin_) - planes.offset -
                 cylinder_.half_height * Abs(Dot(planes.normal, cylinder_.axis)) -
                 cylinder_.radius * Sqrt(Dot(across, across));
        })];
    const Vec3 point = cylinder_.Support(-face.normal);
    const uint8_t* corners = polytope_.corners + face.first;
    Edge crossed = {};
    float furthest = -kInfinity;  // a squared distance, with its sign
    for (int i = 0, from = corners[face.count - 1]; i < face.count; from = corners[i++]) {
      const Vec3 outward =
          Cross(polytope_.vertices[corners[i]] - polytope_.vertices[from], face.normal);
      const float scaled = Dot(outward, point - Vertex(from));
      const float beyond = scaled * std::fabs(scaled) / LengthSquared(outward);
      if (beyond > furthest) crossed = {from, corners[i]};
      furthest = Max(beyond, furthest);
    }
    const float separation = Probe(-face.normal);
    if (furthest <= 0) {
      return contest_.Offer(
          {-face.normal, point, point - separation * face.normal, std::sqrt(-furthest)},
          separation);
    }
    if (separation >= contest_.best().separation) edge = crossed;
    return contest_.OfferAxis(-face.normal, separation);
  }

  // Of the edges at a vertex that are not among the first `tries`, the one that climbs least.
  Edge LevelEdge(int vertex, const Vec3& normal, int tries) const {
    Edge best = {vertex, vertex};
    float least = kInfinity;
    for (const PolytopeEdge& edge : polytope_.edges) {
      if (edge.from != vertex && edge.to != vertex) continue;
      const int other = edge.from + edge.to - vertex;
      const Vec3 along = polytope_.vertices[other] - polytope_.vertices[vertex];
      const float rise = Dot(along, normal);
      const float slope = rise * std::fabs(rise) / LengthSquared(along);
      const auto is_same = [&](const Edge& old) {
        return (old.from == vertex && old.to == other) || (old.from == other && old.to == vertex);
      };
      if (!(slope < least) || std::any_of(tried_.begin(), tried_.begin() + tries, is_same))
        continue;
      least = slope;
      best.to = other;
    }
    return best;
  }

  // The edge, and then the end of it that is nearer to where its line meets the cylinder.
  bool OfferEdge(const Edge& edge) {
    const Vec3 from = Vertex(edge.from), to = Vertex(edge.to);
    if (edge.from == edge.to) return Offer(MeetPoint(cylinder_, from));
    const Vec3 along = polytope_.vertices[edge.to] - polytope_.vertices[edge.from];
    const float length = Length(along);
    const CenteredSegment line = {from + 0.5F * along, (1 / length) * along, 0.5F * length};
    const Witnesses found = MeetLine(cylinder_, line);
    const float place = Dot(found.first - line.center, line.axis);
    if (std::fabs(place) < line.half_length) return Offer(found);
    return Offer(MeetPoint(cylinder_, place < 0 ? from : to));
  }

  const PlacedCylinder cylinder_;
  const Polytope& polytope_;
  const Vec3 origin_;  // the polytope's
  FeatureContest& contest_;
  int lowest_ = 0;  // the vertex that the last probe found
  std::array<Edge, kMaxEdgeTries> tried_ = {};
};

}  // namespace

std::optional<ShapeDistance> MeetCylinderFeatures(const CorePair& pair, const ContactReach& reach,
                                                  const Vec3& guess) {
  if (pair.a->disc_radius == 0) {
    FeatureContest contest(pair, {-reach.travel, reach.margin});
    if (!CylinderAndPolytope(*pair.b, pair.rotation_b.y, *pair.a, pair.origin_a, contest)
             .Solve(-guess) ||
        contest.in_doubt())
      return std::nullopt;
    const auto& [normal, separation, point] = contest.best();
    return ShapeDistance{-normal, separation, point + separation * normal};
  }
  if (pair.b->disc_radius > 0) {
    FeatureContest contest(pair, reach);
    if (!TwoCylinders(pair, contest).Solve(guess) || contest.in_doubt()) return std::nullopt;
    return contest.best();
  }
  const Mat3& axes = pair.rotation_b;
  FeatureContest contest(pair, {Unrotate(axes, reach.travel), reach.margin});
  if (!CylinderAndPolytope(*pair.a, Unrotate(axes, {0, 1, 0}), *pair.b,
                           Unrotate(axes, -pair.origin_a), contest)
           .Solve(Unrotate(axes, guess)) ||
      contest.in_doubt())
    return std::nullopt;
  const auto& [normal, separation, point] = contest.best();
  return ShapeDistance{Rotate(axes, normal), separation, pair.origin_a + Rotate(axes, point)};
}

}  // namespace taut
