#include "solver/narrow_phase/box_axes.h"
#include "solver/narrow_phase/face_clip.h"
#include "solver/narrow_phase/pair_routines.h"
#include "solver/narrow_phase/seams.h"
#include "solver/narrow_phase/segments.h"

namespace taut {
namespace {

// Each is a share of the smaller box's inner radius, up to a length.
constexpr float kTieShare = 1e-3F, kMaxTie = kTouchDistance;
constexpr float kGrazeShare = 0.02F, kMaxGraze = 4e-3F;

using Kind = BoxAxes::Kind;
using FacePoints = BoundedList<ManifoldPoint, 12>;

// One box as the other sees it.
struct SeenBox {
  Vec3 center;
  Mat3 axes;
  Vec3 half;
};

Mat3 Transposed(const Mat3& m) {
  return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

// Turns the order of the components until number `axis` is the last.
Vec3 WithLast(int axis, const Vec3& v) {
  const std::array<float, 5> parts = {v.y, v.z, v.x, v.y, v.z};
  return {parts[axis], parts[axis + 1], parts[axis + 2]};
}

// Narrows [enter, leave] to the times at which start + time * step is within +-half.
void ClipToSlab(Float4 start, Float4 step, float half, Float4& enter, Float4& leave) {
  const Float4 rate = 1 / Blend(Abs(step) > 1e-20F, step, Splat4(1e-20F));
  const Float4 low = (-half - start) * rate;
  const Float4 high = (half - start) * rate;
  enter = Max(enter, Min(low, high));
  leave = Min(leave, Max(low, high));
}

void AddLanes(const Vec3x4& corners, Int4 wanted, float limit, FacePoints& points) {
  for (unsigned bits = LaneBits(wanted & (corners.z <= limit)); bits != 0; bits &= bits - 1) {
    const int lane = std::countr_zero(bits);
    points.Add({{corners.x[lane], corners.y[lane], 0}, corners.z[lane]});
  }
}

// The corners of the overlap of the rectangle +-half_x, +-half_y in the plane z = 0 with the shadow
// of the parallelogram center +-u +-v: where each side of that enters and leaves the rectangle, and
// the rectangle's corners within it. Four lanes do each at once, with no chain of clips.
void OverlapFaces(float half_x, float half_y, const Vec3& center, const Vec3& u, const Vec3& v,
                  float limit, FacePoints& points) {
  constexpr Float4 kFirst = {1, -1, -1, 1};
  constexpr Float4 kSecond = {1, 1, -1, -1};
  const Vec3x4 start = Splat4(center) + kFirst * Splat4(u) + kSecond * Splat4(v);
  const Vec3x4 step = Float4{-2, 0, 2, 0} * Splat4(u) + Float4{0, -2, 0, 2} * Splat4(v);
  Float4 enter = Splat4(0);
  Float4 leave = Splat4(1);
  ClipToSlab(start.x, step.x, half_x, enter, leave);
  ClipToSlab(start.y, step.y, half_y, enter, leave);
  const Int4 crosses = enter <= leave;
  AddLanes(start + Min(enter, Splat4(1)) * step, crosses, limit, points);
  AddLanes(start + Max(leave, Splat4(0)) * step, crosses & (leave < 1), limit, points);

  // The face is the one turned most towards the rectangle, so its shadow has an area.
  const float inverse_area = 1 / (u.x * v.y - u.y * v.x);
  const Float4 x = half_x * kFirst;
  const Float4 y = half_y * kSecond;
  const Float4 along_u = ((x - center.x) * v.y - (y - center.y) * v.x) * inverse_area;
  const Float4 along_v = ((y - center.y) * u.x - (x - center.x) * u.y) * inverse_area;
  AddLanes({x, y, center.z + along_u * u.z + along_v * v.z}, Max(Abs(along_u), Abs(along_v)) <= 1,
           limit, points);
}

// The points of `other` near the base box's face on the `sign` side of `axis`, in a frame that has
// the face in z = 0 and the next two axes as x and y.
void FindFacePoints(const Vec3& base_half, int axis, float sign, const SeenBox& other, float rim,
                    float limit, FacePoints& points) {
  const auto in_face_frame = [&](const Vec3& v) { return Scale(WithLast(axis, v), {1, 1, sign}); };
  const Vec3 half = WithLast(axis, base_half);
  const std::array<Vec3, 3> axes = {in_face_frame(other.axes.x), in_face_frame(other.axes.y),
                                    in_face_frame(other.axes.z)};
  const int facing = LargestAxis(Abs(Vec3{axes[0].z, axes[1].z, axes[2].z}));
  const Vec3 extents = WithLast(facing, other.half);
  const Vec3 center = in_face_frame(other.center) - Vec3{0, 0, half.z} +
                      (axes[facing].z > 0 ? -extents.z : extents.z) * axes[facing];
  OverlapFaces(half.x + rim, half.y + rim, center, extents.x * axes[(facing + 1) % 3],
               extents.y * axes[(facing + 2) % 3], limit, points);
}

// Whether the other box reaches no further than `graze` past two faces of the first, and `travel`
// takes it further past one at most.
bool OnlyGrazes(Float4 face_gaps, const Vec3& center, const Vec3& travel, float graze) {
  const unsigned barely = LaneBits(face_gaps > -graze) & 7;
  if ((barely & (barely - 1)) == 0) return false;
  const Vec3 growth = Abs(center + travel) - Abs(center);
  return (barely & LaneBits(face_gaps + Float4{growth.x, growth.y, growth.z, 0} > -graze)) != 0;
}

class BoxPair {
 public:
  BoxPair(const CollideQuery& query, bool prefer_b)
      : query_(query),
        a_(*query.a.geometry),
        b_(*query.b.geometry),
        size_(Min(a_.inner_radius, b_.inner_radius)),
        tie_(Min(kTieShare * size_, kMaxTie)),
        frame_a_(ToMatrix(query.a.rotation)),
        rotation_b_(ToMatrix(Conjugate(query.a.rotation) * query.b.rotation)),
        axes_(a_.half_extents, b_.half_extents, rotation_b_, tie_, prefer_b) {}

  Kind Collide(Collision& result) {
    const Vec3 start = Unrotate(frame_a_, query_.b.position - query_.a.position);
    const ContactReach reach = {Unrotate(frame_a_, query_.travel), query_.margin};
    const ClosestApproach approach =
        Approach<DistanceKind::kLowerBound>(reach, [&](float time, const ContactReach& rest) {
          center_ = start + time * reach.travel;
          return axes_.Measure(center_, rest);
        });
    result.clearance = approach.clearance;
    const Kind kind = axes_.choice().kind;
    const ContactReach rest = reach.After(approach.time);
    if (!approach.found || MeetOnlyAtAnEdge(rest.travel)) return kind;
    if (kind == Kind::kEdges) {
      AddEdgeManifold(approach, rest, result);
    } else {
      AddFaceManifold(approach, rest, result);
    }
    return kind;
  }

 private:
  // As diagonal neighbours in a wall do, or a box that slides from one crate to the next. A fixed
  // box does not give way, so a narrower strip of it is real.
  bool MeetOnlyAtAnEdge(const Vec3& travel) const {
    const float graze = Min(kGrazeShare * size_, query_.neighbors != nullptr ? kFlush : kMaxGraze);
    return OnlyGrazes(axes_.gaps_a(), center_, travel, graze);
  }

  void AddFaceManifold(const ClosestApproach& approach, const ContactReach& rest,
                       Collision& result) const {
    const bool on_a = axes_.choice().kind == Kind::kFaceOfA;
    const int axis = on_a ? axes_.choice().axis_a : axes_.choice().axis_b;
    const SeenBox other =
        on_a ? SeenBox{center_, rotation_b_, b_.half_extents}
             : SeenBox{Unrotate(rotation_b_, -center_), Transposed(rotation_b_), a_.half_extents};
    const Vec3& half = on_a ? a_.half_extents : b_.half_extents;
    const float sign = Component(other.center, axis) < 0 ? -1 : 1;
    FacePoints points;
    FindFacePoints(half, axis, sign, other, tie_, rest.Along(approach.gap.normal), points);
    if (points.empty()) return;
    points.Shrink(KeepBestPoints(points, {0, 0, 1}, size_));

    const Mat3 base = on_a ? frame_a_ : ToMatrix(query_.b.rotation);
    const std::array<Vec3, 5> columns = {base.y, base.z, base.x, base.y, base.z};
    const Vec3 outward = sign * columns[axis + 2];
    const Vec3 base_center =
        on_a ? query_.a.position : query_.b.position + approach.time * query_.travel;
    if (!on_a) {
      for (ManifoldPoint& point : points) point.point.z = point.separation;
    }
    AddManifold({{columns[axis], columns[axis + 1], outward},
                 base_center + Component(half, axis) * outward},
                {0, 0, on_a ? 1.0F : -1.0F}, approach.time, points, result);
  }

  // Crossed edges may belong to faces that are all but flush, so these are clipped too.
  void AddEdgeManifold(const ClosestApproach& approach, const ContactReach& rest,
                       Collision& result) const {
    const auto edge_towards = [](const Vec3& half, int axis, const Vec3& direction) {
      const Vec3 corner = {direction.x < 0 ? -half.x : half.x, direction.y < 0 ? -half.y : half.y,
                           direction.z < 0 ? -half.z : half.z};
      return Scale(corner, Splat(1) - BoxAxes::UnitAxis(axis));
    };
    const BoxAxes::Choice& choice = axes_.choice();
    ShapeDistance gap = approach.gap;
    const CenteredSegment edge_a = {
        edge_towards(a_.half_extents, choice.axis_a, gap.normal) - center_,
        BoxAxes::UnitAxis(choice.axis_a), Component(a_.half_extents, choice.axis_a)};
    const CenteredSegment edge_b = {
        Rotate(rotation_b_,
               edge_towards(b_.half_extents, choice.axis_b, Unrotate(rotation_b_, -gap.normal))),
        axes_.axis_of_b(choice.axis_b), Component(b_.half_extents, choice.axis_b)};
    gap.point = edge_a.At(NearestPlaces(edge_a, edge_b).a);
    ManifoldPoints points;
    FindManifoldPoints(PairOf(a_, b_, -center_, rotation_b_), gap, rest.Along(gap.normal), points);
    AddManifold({frame_a_, query_.b.position + approach.time * query_.travel}, gap.normal,
                approach.time, points, result);
  }

  const CollideQuery& query_;
  const Geometry& a_;
  const Geometry& b_;
  const float size_;
  const float tie_;
  const Mat3 frame_a_;
  const Mat3 rotation_b_;  // along A's axes, as is `center_`
  BoxAxes axes_;
  Vec3 center_;  // of B, from A's, where it was last measured
};

}  // namespace

void CollideBoxes(const CollideQuery& query, CollideCache& cache, Collision& result) {
  const Kind kind = BoxPair(query, cache.words[0] == 1).Collide(result);
  cache = {{kind == Kind::kFaceOfB ? 1U : 0U}};
}

}  // namespace taut
