// A seam cannot catch a body, because a triangle gives only normals that the whole surface has at
// the point of contact: its own, or at a convex edge or vertex one that no neighbour rises above.
//
// Most contacts are the body's vertices over the triangle's face, which need no search. The general
// search runs only if a cheap test shows that a convex edge or vertex may be nearest.
#include <algorithm>

#include "solver/core/hints.h"
#include "solver/narrow_phase/face_clip.h"
#include "solver/narrow_phase/mesh_visitor.h"
#include "solver/narrow_phase/surface_normals.h"

namespace taut {
namespace {

// Faces overlap by this much, so that no point slips between two.
constexpr float kSeamWidth = 1e-4F;  // m
// A body that has sunk into a floor meets the wall beside it below the wall's lowest edge.
constexpr float kMaxSinking = 0.01F;  // m
// A body may rest this share of its inner radius deep in a face, right up to the brink.
constexpr float kRestingDepth = 0.01F;
// A vertex within this many times its depth of a sharp edge may have come in from the side.
constexpr float kSidewaysRun = 2;
// The plane that rules a triangle out slopes up from its edge by 1 in this many, which passes under
// most hulls that rest beside it.
constexpr float kRampRun = 2.5F;
// Vertices whose heights differ by this share of the body's radius may be equally low.
constexpr float kTieSlope = 4e-3F;
// How far to the side of a ridge, in metres, and past its ends, in lengths, an edge may still meet
// it.
constexpr float kRidgeSlack = 5e-4F, kEndSlack = 0.02F;

class TriangleContact {
 public:
  TriangleContact(const MeshVisitor& body, const MeshTriangle& triangle, uint32_t item,
                  const Vec3& lowest, float separation, MeshContacts& found)
      : body_(body),
        triangle_(triangle),
        item_(item),
        found_(found),
        normal_(triangle.normal),
        corners_(body.Corners(triangle)),
        rounding_(body.geometry.rounding),
        shallow_(kShallowShare * body.geometry.inner_radius),
        closing_(-Dot(normal_, body.reach.travel)),
        lowest_(lowest),
        separation_(separation) {
    const Vec3x4 from = CornerLanes();
    const auto next = [](Float4 v) { return Shuffle<1, 2, 0, 1>(v); };
    const Vec3x4 outward =
        Cross(Vec3x4{next(from.x), next(from.y), next(from.z)} - from, Splat4(normal_));
    sides_.normal = (1 / Sqrt(Dot(outward, outward) + 1e-30F)) * outward;
    sides_.offset = Dot(sides_.normal, from);
    drift_ = Dot(sides_.normal, body.reach.travel);
    seam_ = kSeamWidth + 2 * kFlatBend * rounding_ +
            NoiseAt(2) * (Abs(from.x) + Abs(from.y) + Abs(from.z));
  }

  float Collide() {
    const float time = LandingTime(separation_);
    const Float4 outside = Outside(lowest_) + time * drift_;
    const unsigned beyond = LaneBits(outside > seam_) & 7;
    const bool deep = IsDeep(separation_) || EnteredSideways(lowest_, separation_);
    const bool over_ridge = (beyond & triangle_.convex_edges) != 0;
    if (beyond != 0) {
      const ShapeDistance ramp = GapOverRamp(LargestLane(outside), MaxAcross(outside)[0]);
      if (body_.reach.Excludes(ramp.normal, ramp.separation)) return ramp.separation;
    }
    const bool search =
        (deep && !over_ridge) || (beyond != 0 && (MayMeetRidge(outside, time) || MayMeetPeak()));
    // Whatever else is within the margin is a neighbour's to report.
    float clearance = Max(separation_, body_.reach.margin);
    if (search && Search(clearance)) return clearance;

    PieceContact contact(normal_);
    AddVertices(contact.points);
    if (triangle_.convex_edges != 0 && !over_ridge && !deep) {
      AddRim(time, beyond == 0, contact.points);
    }
    if (!contact.points.empty()) Report(contact);
    return clearance;
  }

 private:
  Vec3x4 CornerLanes() const { return Gather4(corners_[0], corners_[1], corners_[2], corners_[0]); }
  Float4 Outside(const Vec3& point) const { return Dot(sides_.normal, point) - sides_.offset; }
  float Separation(const Vec3& point) const {
    return Dot(normal_, point - corners_[0]) - rounding_;
  }
  // Whether a vertex is so far below the plane that it may be in the open, under a table. A thin
  // body sinks by more than a share of its thickness, but cannot reach round an edge that its
  // centroid is within.
  bool IsDeep(float separation) const {
    if (separation >= -shallow_) return false;
    return separation < -kMaxSinking ||
           (LaneBits(Outside(body_.centroid) > 0) & triangle_.convex_edges) != 0;
  }

  // When a point reaches the plane; 0 if it has, or will not in this tick.
  float LandingTime(float separation) const {
    return separation > 0 && closing_ > separation ? separation / closing_ : 0;
  }

  // Whether a vertex below the face is nearer a sharp edge that the body is outside, as when a box
  // is pressed against a step.
  bool EnteredSideways(const Vec3& vertex, float separation) const {
    if (triangle_.sharp_vertices == 0) return false;
    const float depth = -(separation + rounding_) - kRestingDepth * body_.geometry.inner_radius;
    if (depth <= 0) return false;
    const Vec3x4 to_corners = CornerLanes() - Splat4(vertex - separation * normal_);
    const float near = kSidewaysRun * depth;
    const Int4 at_edge = (Outside(vertex) > -near) & (Outside(body_.centroid) > -near);
    return (LaneBits(at_edge) & triangle_.sharp_edges) != 0 ||
           (LaneBits(Dot(to_corners, to_corners) < 2 * near * near) & triangle_.sharp_vertices) !=
               0;
  }

  // Across a plane through an edge that has the triangle below it.
  ShapeDistance GapOverRamp(int edge, float run) const {
    const float rise = rounding_ > 0 ? Max(separation_ + rounding_, 0) : kRampRun * run;
    const Vec3 axis = Normalized(rise * normal_ + run * LaneOf(sides_.normal, edge));
    return {axis, body_.Lowest(axis) - Dot(axis, corners_[edge]) - rounding_};
  }

  // An edge is nearest only if the vertex lowest over each of its two faces lies beyond it.
  bool MayMeetRidge(Float4 outside, float time) {
    const Float4 furthest = outside + (1 - time) * Max(drift_, Splat4(0));
    for (unsigned bits = LaneBits(furthest > 0) & triangle_.convex_edges; bits != 0;
         bits &= bits - 1) {
      const int edge = std::countr_zero(bits);
      if (triangle_.wings[edge] == kOpenEdge) return true;
      const Vec3& from = corners_[edge];
      const Vec3 along = corners_[(edge + 1) % 3] - from;
      const Vec3 up = Cross(body_.MeshVertex(triangle_.wings[edge]) - from, along);
      if (Dot(up, body_.centroid - from) < 0) return true;  // the neighbour ignores the body
      const Vec3 back = Cross(up, along);
      const Vec3 lowest = body_.LowestVertex(up);
      if (Dot(back, lowest - from) + Max(Dot(back, body_.reach.travel), 0) < 0) continue;
      if (!IsSmooth()) return true;
      if (!IsBarren(edge, (edge + 1) % 3) && MayCrossRidge(edge, lowest)) return true;
    }
    return false;
  }

  // Where it is, an overlap has one way out, whichever triangle looks for it.
  bool IsSmooth() const { return triangle_.sharp_vertices == 0; }

  // Of an edge by its corners, or of a vertex by its corner twice.
  bool IsBarren(int from, int to) const {
    return std::ranges::any_of(found_.barren, [&](const std::array<uint32_t, 3>& vertices) {
      const auto has = [&](int corner) {
        const uint32_t vertex = triangle_.vertices[corner];
        return vertices[0] == vertex || vertices[1] == vertex || vertices[2] == vertex;
      };
      return has(from) && has(to);
    });
  }

  // The body's edge that can meet the ridge joins its lowest vertices over the two faces, unless
  // others are as low. It must then pass over the ridge itself, and not just over its line. Sets
  // where the search is to start.
  bool MayCrossRidge(int edge, const Vec3& over_wing) {
    if (body_.cylinder()) return true;
    const Vec3 along = corners_[(edge + 1) % 3] - corners_[edge];
    const Vec3 step = over_wing - lowest_;
    Vec3 up = step == Vec3{} ? normal_ : Cross(along, step);
    if (!(LengthSquared(up) > 1e-20F)) return true;
    up = std::copysign(1 / Length(up), Dot(up, normal_)) * up;
    BoundedList<uint8_t, 3> low;
    ListVerticesUpTo(body_.vertices, body_.geometry.core.vertices.size(), up,
                     Dot(up, lowest_) + kTieSlope * body_.geometry.outer_radius, low);
    if (low.size() != (step == Vec3{} ? 1 : 2)) return true;

    const Vec3 first = body_.Vertex(low[0]) - corners_[edge];
    const Vec3 second = body_.Vertex(low[low.size() - 1]) - corners_[edge];
    const Vec3 aside = Cross(up, along);
    const float width = Dot(aside, first - second);
    // The lanes are the start and the end of the travel, each a little to either side.
    const Float4 times = {0, 0, 1, 1};
    const Float4 offsets = Dot(aside, first) + times * Dot(aside, body_.reach.travel) +
                           Float4{-1, 1, -1, 1} * (kRidgeSlack * Length(aside));
    const Float4 shares = width == 0 ? Float4{} : Min(Max(offsets / width, Float4{}), Splat4(1));
    const Float4 places =
        (Dot(along, first) + shares * Dot(along, second - first)) / LengthSquared(along);
    const float drift = Dot(along, body_.reach.travel) / LengthSquared(along);
    if (MaxAcross(places)[0] + Max(drift, 0) < -kEndSlack ||
        MinAcross(places)[0] + Min(drift, 0) > 1 + kEndSlack)
      return false;
    const auto from = static_cast<uint8_t>(edge), to = static_cast<uint8_t>((edge + 1) % 3);
    start_ = {up, low.size() + 1, {from, to, from}, {low[0], low[0], low[low.size() - 1]}};
    if (low.size() == 2 && places[0] + shares[0] > 1)
      start_ = {up, 3, {to, from, to}, {low[1], low[1], low[0]}};
    return true;
  }

  bool MayMeetPeak() const {
    if (triangle_.peaks == 0) return false;
    const Geometry& geometry = body_.geometry;
    const float reach = body_.reach.margin + Length(body_.reach.travel) + rounding_;
    for (unsigned bits = triangle_.peaks; bits != 0; bits &= bits - 1) {
      const int corner = std::countr_zero(bits);
      if (IsSmooth() && IsBarren(corner, corner)) continue;
      Vec3 peak = Unrotate(body_.rotation, corners_[corner]);
      if (body_.cylinder()) peak = {Length(Vec3{peak.x, 0, peak.z}), peak.y, 0};
      const float distance = geometry.kind == ShapeKind::kHull
                                 ? HeightOverFaces(geometry.core, peak)
                                 : Length(Max(Abs(peak) - geometry.half_extents, Vec3{}));
      if (distance <= reach && !(IsSmooth() && IsOvertopped(corner, peak, distance))) return true;
    }
    return false;
  }

  // Whether a neighbour of a peak is nearer the body than the peak is, all through the travel.
  // `peak` is in the body's frame, and `distance` from its core.
  bool IsOvertopped(int corner, const Vec3& peak, float distance) const {
    const Geometry& geometry = body_.geometry;
    if (body_.cylinder()) return false;
    const Vec3 end = peak - Unrotate(body_.rotation, body_.reach.travel);
    Vec3 outward;
    float lean = 0;
    if (geometry.core.faces.empty()) {
      const auto way_to = [&](const Vec3& p) {
        return Normalized(
            p - Vec3{0, Clamp(p.y, -geometry.half_extents.y, geometry.half_extents.y), 0});
      };
      if (distance - Length(body_.reach.travel) < rounding_ / 2) return false;
      outward = way_to(peak);
      lean = Length(way_to(end) - outward);
    } else {
      const PolytopeFace& face = geometry.core.faces[FacingFace(geometry.core, {}, peak, 0)];
      const auto is_over_face = [&](const Vec3& p) {
        const Vec3 foot = p - (Dot(face.normal, p) - face.offset) * face.normal;
        return HeightOverFaces(geometry.core, foot) < kSeamWidth;
      };
      const float height = Dot(face.normal, peak) - face.offset;
      if (height < -kRestingDepth * geometry.inner_radius || !is_over_face(peak) ||
          !is_over_face(end))
        return false;
      outward = face.normal;
    }
    return RisesFrom(body_.mesh, triangle_.vertices[corner], Rotate(body_.rotation, -outward),
                     lean);
  }

  // Whether the triangle has the meeting's point, and nothing above it.
  bool Holds(const ClosestApproach& approach) const {
    if (!approach.found) return false;
    const Vec3 point = approach.gap.point + approach.time * body_.reach.travel;
    const Float4 off_plane = Splat4(std::fabs(Dot(normal_, point - corners_[0])));
    const Float4 above = Dot(CornerLanes() - Splat4(point), approach.gap.normal);
    return LaneBits(Max(Outside(point), Max(off_plane, above)) > seam_) == 0;
  }

  ClosestApproach Meet(CorePair& pair) {
    // Starting from the face finds the way out nearest to it, but by a sharp edge the body may have
    // come in from the side.
    const bool sunk = separation_ < -kRestingDepth * body_.geometry.inner_radius;
    SimplexCache hint = {sunk && triangle_.sharp_vertices != 0 ? Vec3{} : normal_};
    if (start_.count > 0) {
      hint = start_;
    } else {
      found_.hints.Recall(item_, hint);
    }
    const ClosestApproach approach =
        Approach<DistanceKind::kShortest>(body_.reach, [&](float time, const ContactReach& rest) {
          pair.origin_a = -time * body_.reach.travel;
          return FindDistance(pair, rest, hint);
        });
    found_.hints.Remember(item_, hint);
    found_.planes.Learn(approach.gap.normal);
    return approach;
  }

  // Returns false if the nearest feature is one that belongs to a neighbour.
  bool Search(float& clearance) {
    const TrianglePolytope polytope(corners_, normal_);
    CorePair pair = PairOf(polytope, body_.geometry, body_.rotation);
    // An overlap's way out can depend on the triangle, unless it is slight.
    const bool known =
        Holds(found_.shared) && found_.shared.gap.separation > -kRestingDepth * pair.size;
    ClosestApproach approach = known ? found_.shared : Meet(pair);
    pair.origin_a = -approach.time * body_.reach.travel;
    clearance = approach.clearance;
    if (!approach.found) return true;
    ShapeDistance& gap = approach.gap;
    if (!IsSurfaceNormal(body_.mesh, triangle_, gap.normal)) {
      if (!IsDeep(gap.separation)) {
        if (gap.separation > -kRestingDepth * pair.size) found_.barren.Add(triangle_.vertices);
        if (rounding_ == 0 && gap.separation < found_.stray_gap.separation) {
          found_.stray_triangle = triangle_;
          found_.stray_item = item_;
          found_.stray_gap = gap;
        }
        return false;
      }
      gap.normal = normal_;  // out through the face, though sideways is shorter
    }
    found_.shared = approach;
    PieceContact contact(gap.normal, approach.time);
    FindManifoldPoints(pair, gap, body_.reach.After(approach.time).Along(gap.normal),
                       contact.points);
    Report(contact);
    return true;
  }

  // Only where the mesh ends or turns sharply can another surface carry it on.
  bool MayBeOnSeam(const PieceContact& contact) const {
    if (triangle_.sharp_vertices == 0) return false;
    const Vec3& travel = body_.reach.travel;
    const float near = SeamReach(body_.geometry) + Length(Cross(travel, normal_));
    const auto is_inside = [&](const ManifoldPoint& point) {
      return LaneBits(Outside(point.point + contact.time * travel) > -near) == 0;
    };
    return contact.normal != normal_ || std::ranges::none_of(contact.points, is_inside);
  }

  void Report(PieceContact& contact) {
    if (MayBeOnSeam(contact)) return AddContact(body_, triangle_, item_, contact, found_);
    found_.manifolds.Add(item_, contact.normal, contact.time, contact.points);
  }

  // Whether a point of the core is over the face when it lands. Beyond a concave edge the plane is
  // inside the solid, so there a point also counts if it is on its way in.
  bool LandsOnFace(const Vec3& point, float separation) const {
    const Float4 outside = Outside(point);
    const Float4 on_landing = outside + LandingTime(separation) * drift_;
    const unsigned beyond = LaneBits(on_landing > seam_) & 7;
    if (beyond == 0) return true;
    if ((beyond & ~triangle_.concave_edges) != 0) return false;
    return (beyond & LaneBits(Min(on_landing, outside + drift_) > Min(shallow_, kMaxSinking))) == 0;
  }

  void AddPoint(const Vec3& point, float separation, ManifoldPoints& points) const {
    points.Add({point - (separation + rounding_) * normal_, separation});
  }

  [[gnu::always_inline]] void AddVertex(const Vec3& vertex, float separation,
                                        ManifoldPoints& points) const {
    if (LandsOnFace(vertex, separation) && !IsDeep(separation) &&
        !EnteredSideways(vertex, separation)) {
      AddPoint(vertex, separation, points);
    }
  }

  [[gnu::noinline]] void AddRimVertices(float limit, ManifoldPoints& points) const {
    ClippedOutline underside;
    body_.AddUnderside(normal_, underside);
    for (const Vec3& vertex : underside.corners()) {
      const float separation = Separation(vertex);
      if (separation <= limit) AddVertex(vertex, separation, points);
    }
  }

  // Only the search can tell whether a deep vertex is inside.
  void AddVertices(ManifoldPoints& points) const {
    const float level = Dot(normal_, corners_[0]) + rounding_;
    const float limit = body_.reach.Along(normal_);
    if (RimRadius(body_.geometry) > 0) return AddRimVertices(limit, points);
    int left = static_cast<int>(body_.geometry.core.vertices.size());
    for (const Vec3x4& group : body_.vertices) {
      const Float4 separations = Dot(group, normal_) - level;
      const unsigned used = left < 4 ? (1U << left) - 1 : 15;
      left -= 4;
      for (unsigned bits = LaneBits(separations <= limit) & used; bits != 0; bits &= bits - 1) {
        const int lane = std::countr_zero(bits);
        AddVertex(LaneOf(group, lane), separations[lane], points);
      }
    }
  }

  // The points at which the body's underside, at `time`, hangs over the convex edges.
  void AddRim(float time, bool lands, ManifoldPoints& points) const {
    if (body_.geometry.core.vertices.size() == 1) return;
    ClippedOutline underside;
    body_.AddUnderside(normal_, underside);
    const Float4 shift = time * drift_;
    unsigned crossed = 0;
    for (const Vec3& corner : underside.corners()) crossed |= LaneBits(Outside(corner) + shift > 0);
    if ((crossed & triangle_.convex_edges) == 0) return;
    for (int edge = 0; edge < 3; ++edge) {
      if ((crossed >> edge & 1) == 0) continue;
      underside.Clip(LaneOf(sides_.normal, edge), sides_.offset[edge] - shift[edge]);
    }
    const float limit = body_.reach.Along(normal_);
    for (const Vec3& corner : underside.corners()) {
      const float separation = Separation(corner);
      const bool on_rim =
          (LaneBits(Outside(corner) + shift > -seam_) & triangle_.convex_edges) != 0;
      if (on_rim && separation <= limit && (lands || LandsOnFace(corner, separation))) {
        AddPoint(corner, separation, points);
      }
    }
  }

  const MeshVisitor& body_;
  const MeshTriangle& triangle_;
  const uint32_t item_;
  MeshContacts& found_;
  const Vec3 normal_;
  const std::array<Vec3, 3> corners_;
  const float rounding_;
  const float shallow_;
  const float closing_;
  const Vec3 lowest_;       // the body's vertex nearest the back of the plane
  const float separation_;  // of the body from the plane
  Planes4 sides_;           // upright through each edge; lane 3 repeats lane 0
  Float4 drift_;            // how far the travel carries the body out through each
  Float4 seam_;
  SimplexCache start_;
};

// Whether a body whose centroid is `depth` behind a triangle has sunk there from the front. A load
// can press a coin in by more than its thickness, and a table may be put down with its legs buried.
bool HasSunk(const MeshVisitor& body, const MeshTriangle& triangle, float depth,
             const CollideQuery& query) {
  const bool pressed = depth + body.geometry.inner_radius < kMaxSinking / 2;
  if (!pressed && query.center_b == nullptr) return false;
  const Vec3& normal = triangle.normal;
  const std::array<Vec3, 3> corners = body.Corners(triangle);
  for (int i = 0; i < 3; ++i) {
    const Vec3 outward = Cross(corners[(i + 1) % 3] - corners[i], normal);
    if (Dot(outward, body.centroid - corners[i]) > kSeamWidth * Length(outward)) return false;
  }
  const float level = Dot(normal, corners[0]);
  return pressed ||
         (body.geometry.rounding - body.Lowest(-normal) > level &&
          Dot(normal, Unrotate(query.a.rotation, *query.center_b - query.b.position)) > level);
}

}  // namespace

void AddContact(const MeshVisitor& body, const MeshTriangle& triangle, uint32_t item,
                PieceContact& contact, MeshContacts& found) {
  if (found.query.neighbors != nullptr) {
    const TrianglePolytope polytope(body.Corners(triangle), triangle.normal);
    SmoothSeam(found.query, PairOf(polytope, body.geometry, body.rotation), contact);
    if (contact.points.empty()) return;
  }
  found.manifolds.Add(item, contact.normal, contact.time, contact.points);
}

float CollideTriangle(const MeshVisitor& body, const MeshTriangle& triangle, uint32_t item,
                      MeshContacts& found) {
  const Vec3& normal = triangle.normal;
  const float level = Dot(normal, body.MeshVertex(triangle.vertices[0]));
  const float centroid_height = Dot(normal, body.centroid) - level;
  if (centroid_height < 0) {
    if (-centroid_height < found.sunk_depth &&
        HasSunk(body, triangle, -centroid_height, found.query)) {
      found.sunk_triangle = triangle;
      found.sunk_item = item;
      found.sunk_depth = -centroid_height;
    }
    return Max(-centroid_height, body.reach.margin);
  }
  const auto collide = [&](const Vec3& lowest) TAUT_INLINE_LAMBDA {
    const float separation = Dot(normal, lowest) - level - body.geometry.rounding;
    if (body.reach.Excludes(normal, separation)) return separation;
    return TriangleContact(body, triangle, item, lowest, separation, found).Collide();
  };
  if (body.cylinder()) [[unlikely]]
    return collide(body.LowestOfRims(normal));
  return collide(body.Vertex(SupportVertex(body.vertices, -normal)));
}

}  // namespace taut
