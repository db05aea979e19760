// A piece of a floor knows nothing of the next one. So a body that rests or lands a little below
// their common surface meets an edge or a side that the whole surface does not have.
//
// Such a contact has a neighbour that rises above the contact's plane. It is on a seam if that
// neighbour also
//   - has a flat face, in or beneath whose plane the contact lies, and which is in the open and
//     goes on from the contact or is under the body; or
//   - meets the body on a plane that is flush with the piece, as the next length of a rail does.
// The neighbour then holds the body off that plane, and the piece answers only with its own face,
// for the part of the body that is over it. Faces count as a crack wider than they are, so a body
// over a crack is over both, and never loses both contacts.
#include "solver/narrow_phase/seams.h"

#include <algorithm>
#include <optional>

#include "solver/narrow_phase/nearby_pieces.h"

namespace taut {
namespace {

constexpr float kCrack = 1.25e-3F;  // m
// A body may sink this far into a floor, or a quarter of its inner radius if that is more.
constexpr float kUsualDepth = 0.02F;      // m
constexpr float kSameSeamNormal = 2e-4F;  // rad
constexpr float kNearlyLevel = 0.01F;     // rad
constexpr float kSlightSeamTilt = 0.2F;   // rad
// The least cosine between the normals of two faces of one floor. A steeper one is a wall.
constexpr float kLeastFacing = 0.1F;

// The faster a body moves, the less of a tilt it takes to throw it.
float LeastTilt(const Vec3& travel) {
  constexpr float kUnfeltRise = 3e-5F;  // m, over the travel
  return kUnfeltRise / Max(Length(travel), kUnfeltRise / kSameSeamNormal);
}

bool NeverOpen(const Vec3& /*from*/, const Vec3& /*to*/) { return false; }

// When a body reaches a plane; 0 if it has, or will not in this tick.
float LandingTime(float separation, float closing) {
  return separation > 0 && closing > separation ? separation / closing : 0;
}

Vec3 MiddleOf(std::span<const Vec3> points) {
  Vec3 sum;
  for (const Vec3& point : points) sum += point;
  return (1 / static_cast<float>(points.size())) * sum;
}

// Those that a contact has had and lost.
using HiddenNormals = BoundedList<Vec3, 3>;

// Vectors run along A's axes, from B's origin at time 0.
class Seam {
 public:
  Seam(const CollideQuery& query, const CorePair& pair, const HiddenNormals& hidden,
       PieceContact& contact)
      : query_(query),
        geometry_(*query.b.geometry),
        pair_(pair),
        hidden_(hidden),
        contact_(contact),
        piece_{pair.a, pair.rounding_a, {}, pair.origin_a},
        body_{pair.b, pair.rounding_b, pair.rotation_b, {}},
        travel_(Unrotate(query.a.rotation, query.travel)),
        flush_(Min(kFlush, kShallowShare * geometry_.inner_radius) + pair.noise),
        crack_(Min(kCrack, geometry_.inner_radius / 2) + pair.noise),
        reach_(SeamReach(geometry_)),
        depth_(geometry_.inner_radius),
        margin_(Max(query.margin, contact.points[0].separation)),
        least_tilt_(LeastTilt(query.travel)),
        least_rise_(piece_.Top(contact.normal) + least_tilt_ * geometry_.inner_radius +
                    pair.noise) {}

  void Smooth() {
    const auto settles = [&](const NearbyPiece& other) { return Consider(other); };
    if (AnyPieceAbove(query_, margin_, contact_.normal, least_rise_, settles) || !rail_) return;
    const std::optional<PieceFace> top = FaceAlong(*rail_);
    if (top && Length(top->normal - *rail_) < kNearlyLevel) return MeetFace(*top);
    Drop();
  }

 private:
  bool IsSame(const Vec3& normal, const Vec3& other) const {
    return Length(normal - other) < least_tilt_;
  }

  Vec3 PointAt(int i) const { return contact_.points[i].point + contact_.time * travel_; }

  // Returns whether a piece that rises above the contact's plane settles what becomes of it.
  bool Consider(const NearbyPiece& other) {
    for (int i = 0; i < other.face_count(); ++i) {
      const PieceFace face = other.Face(i);
      if (Covers(other, face) && (Adjoins(other, face) || Bears(other, face)) && Replace(face))
        return true;
    }
    const Vec3 point = other.ToLocal(PointAt(0));
    if (!rail_ && Overlap(Grown(other.local_bounds, reach_), {point, point}))
      rail_ = FlushPlane(other);
    return false;
  }

  // Whether the contact reaches the plane of a face, and the piece comes up to that.
  bool Covers(const NearbyPiece& other, const PieceFace& face) const {
    if (face.HeightOf(body_.FromLocal(geometry_.centroid)) < 0) return false;
    const auto is_face = [&](const Vec3& normal) { return IsSame(face.normal, normal); };
    if (is_face(contact_.normal) || std::ranges::any_of(hidden_, is_face)) return false;
    if (!StaysFlush(other, face.normal)) return false;
    const float top = piece_.Top(face.normal) - face.level;
    if (top <= flush_) return top >= -reach_;
    for (int i = 0; i < contact_.points.size(); ++i) {
      // Clipping widens a face a little.
      if (face.HeightOf(PointAt(i)) <= flush_ + 2 * kRoundRim * pair_.size) return true;
    }
    return false;
  }

  bool StaysFlush(const NearbyPiece& other, const Vec3& up) const {
    return std::fabs(Dot(up, other.travel - travel_)) <= flush_;
  }

  // Whether the face goes on from the contact, on the side that its normal leans to.
  bool Adjoins(const ConvexPiece& other, const PieceFace& face) const {
    if (body_.Bottom(face.normal) - face.level < -depth_) return false;
    const Vec3 step = StepAlong(face, contact_.normal);
    const auto lead = [&](int i) { return Dot(PointAt(i), step); };
    float most = -kInfinity;
    for (int i = 0; i < contact_.points.size(); ++i) most = Max(lead(i), most);
    ClipOutline front;
    for (int i = 0; i < contact_.points.size(); ++i) {
      if (lead(i) >= most - crack_ * Length(step)) front.Add(PointAt(i));
    }
    const Vec3 point = MiddleOf(front) + step;
    return Holds(other, face, point) && !IsHidden(other, face, point);
  }

  // Past any crack, along a face's plane and towards `direction`.
  Vec3 StepAlong(const PieceFace& face, const Vec3& direction) const {
    const Vec3 along = Cross(Cross(face.normal, direction), face.normal);
    return ((2 * crack_ + flush_) / Max(Length(along), 1e-10F)) * along;
  }

  bool Holds(const ConvexPiece& other, const PieceFace& face, const Vec3& point) const {
    ClippedOutline outline;
    outline.Add(point);
    ClipToFace(other, face, crack_, point, NeverOpen, outline);
    return !outline.corners().empty();
  }

  // Whether a plane that touches `other` is, beneath `point`, the side of a tile that a floor
  // hides.
  bool IsHidden(const ConvexPiece& other, const PieceFace& plane, const Vec3& point) const {
    const Vec3 foot = point - plane.HeightOf(point) * plane.normal;
    const auto hides = [&](const NearbyPiece& third) {
      for (int i = 0; i < third.face_count(); ++i) {
        const PieceFace floor = third.Face(i);
        if (floor.HeightOf(body_.FromLocal(geometry_.centroid)) < 0 ||
            other.Top(floor.normal) - floor.level > flush_)
          continue;
        if (Holds(third, floor, foot + StepAlong(floor, plane.normal))) return true;
      }
      return false;
    };
    return AnyPieceAbove(query_, margin_, plane.normal, plane.level + crack_ + flush_, hides);
  }

  // Whether B's lowest part is over the face, when it lands on that or meets the piece.
  bool Bears(const NearbyPiece& other, const PieceFace& face) const {
    const float separation = body_.Bottom(face.normal) - face.level;
    const float closing = -Dot(face.normal, other.travel);
    const auto bears_at = [&](float time) {
      return separation - time * closing >= -depth_ && IsOver(other, face, time * other.travel);
    };
    const float landing = LandingTime(separation, closing);
    return bears_at(landing) || (contact_.time != landing && bears_at(contact_.time));
  }

  // The middle of B's lowest part may be in a crack. The rest must be well inside the face, or a
  // crate that has sunk a little would count as borne by the side of the next slat.
  bool IsOver(const ConvexPiece& other, const PieceFace& face, const Vec3& shift) const {
    ClippedOutline underside;
    const Vec3 lowest = FindUnderside(face.normal, shift, underside);
    underside.Clip(face.normal, Dot(face.normal, lowest) + flush_);
    if (!Holds(other, face, MiddleOf(underside.corners()))) {
      ClipToFace(other, face, -Min(depth_, kUsualDepth) / 2, lowest, NeverOpen, underside);
      if (underside.corners().empty()) return false;
    }
    return !IsHidden(other, face, MiddleOf(underside.corners()));
  }

  // Of B's core, once it has moved by `shift`. Returns the lowest corner.
  Vec3 FindUnderside(const Vec3& up, const Vec3& shift, ClippedOutline& underside) const {
    ConvexPiece moved = body_;
    moved.origin = shift;
    moved.AddSide(-up, kFaceSlack * geometry_.inner_radius, underside);
    return std::ranges::min(underside.corners(), {}, [&](const Vec3& p) { return Dot(up, p); });
  }

  // The normal of the plane on which B meets the other, if the piece is flush with that.
  std::optional<Vec3> FlushPlane(const NearbyPiece& other) const {
    CorePair pair = pair_;
    pair.a = other.core;
    pair.rounding_a = other.rounding;
    pair.origin_a = Unrotate(other.rotation, other.origin - contact_.time * other.travel);
    const auto turned = [&](const Vec3& axis) { return Unrotate(other.rotation, axis); };
    pair.rotation_b = {turned(body_.rotation.x), turned(body_.rotation.y),
                       turned(body_.rotation.z)};
    SimplexCache hint;
    const ShapeDistance gap = FindDistance(pair, {{}, kInfinity}, hint);
    const Vec3 up = Rotate(other.rotation, gap.normal);
    const float rise = std::fabs(piece_.Top(up) - other.Top(up));
    if (IsSame(up, contact_.normal) || rise > flush_ || !StaysFlush(other, up)) return std::nullopt;
    // Of two pieces that each hide the other, B needs both.
    if (other.Top(contact_.normal) - least_rise_ < 4 * rise) return std::nullopt;
    // A plank that comes down on a row of rollers needs them all. A ball's next contact is close.
    const float tilt = Length(up - contact_.normal);
    const float radius =
        geometry_.rounding + geometry_.core.disc_radius + piece_.rounding + other.rounding;
    const auto is_close = [&](const ManifoldPoint& point) {
      const Vec3 between = Rotate(other.rotation, gap.point) - point.point;
      return std::fabs(Dot(between, contact_.normal - up)) < 2 * radius * tilt * tilt;
    };
    if (tilt <= kSlightSeamTilt && !std::ranges::all_of(contact_.points, is_close))
      return std::nullopt;
    const Vec3 nearest = Rotate(other.rotation, gap.point) + contact_.time * other.travel;
    if (IsHidden(other, {up, other.Top(up)}, nearest)) return std::nullopt;
    return up;
  }

  // The piece's face that looks most nearly along `up`, unless that is a wall.
  std::optional<PieceFace> FaceAlong(const Vec3& up) const {
    std::optional<PieceFace> best;
    for (int i = 0; i < piece_.face_count(); ++i) {
      const PieceFace face = piece_.Face(i);
      if (Dot(face.normal, up) > (best ? Dot(best->normal, up) : kLeastFacing)) best = face;
    }
    return best;
  }

  // Returns whether the neighbour's face settles the contact.
  bool Replace(const PieceFace& floor) {
    if (piece_.Top(floor.normal) - floor.level > flush_) return ReplaceAtFoot(floor);
    const std::optional<PieceFace> top = FaceAlong(floor.normal);
    if (top) {
      MeetFace(*top);
    } else if (piece_.face_count() == 1 ||
               Length(contact_.normal - floor.normal) > kSlightSeamTilt) {
      // Of a mesh, another triangle has the top.
      Drop();
    } else {
      return false;
    }
    return true;
  }

  // The piece climbs out of the floor, as a ramp does. Past its foot, its plane is under the floor.
  bool ReplaceAtFoot(const PieceFace& floor) {
    const float height = body_.Bottom(floor.normal) - floor.level;
    const float landing = LandingTime(height, -Dot(floor.normal, travel_));
    const float time = height > 0 && landing == 0 ? contact_.time : Min(landing, contact_.time);
    std::optional<PieceFace> ramp;
    float most = Min(height, 0) - flush_;
    for (int i = 0; i < piece_.face_count(); ++i) {
      const PieceFace face = piece_.Face(i);
      if (Dot(face.normal, floor.normal) < kLeastFacing) continue;
      const float separation = body_.Bottom(face.normal) + face.HeightOf(time * travel_);
      if (separation <= most) continue;
      most = separation;
      ramp = face;
    }
    if (!ramp) return false;
    if (IsSame(ramp->normal, contact_.normal)) return true;
    const auto is_foot = [&](const Vec3& from, const Vec3& to) {
      return Max(floor.HeightOf(from), floor.HeightOf(to)) <= flush_;
    };
    PieceContact on_ramp(ramp->normal);
    FindFacePoints(*ramp, is_foot, on_ramp);
    if (on_ramp.points.empty()) return false;  // B comes at its side
    Drop();
    contact_ = on_ramp;
    return true;
  }

  void MeetFace(const PieceFace& face) {
    if (IsSame(face.normal, contact_.normal)) return;
    Drop();
    FindFacePoints(face, NeverOpen, contact_);
  }

  // The contact of one of the piece's faces with what is over it as B lands.
  void FindFacePoints(const PieceFace& face, absl::FunctionRef<bool(const Vec3&, const Vec3&)> open,
                      PieceContact& contact) const {
    const Vec3& up = contact.normal = face.normal;
    const float time = contact.time = LandingTime(body_.Bottom(up) - face.level, -Dot(up, travel_));
    const float limit = ContactReach{travel_, query_.margin}.After(time).Along(up);
    ClippedOutline underside;
    const Vec3 lowest = FindUnderside(up, time * travel_, underside);
    ClipToFace(piece_, face, crack_, lowest, open, underside);
    ManifoldPoints& points = contact.points;
    for (const Vec3& corner : underside.corners()) {
      const float height = face.HeightOf(corner);
      const float separation = height - body_.rounding;
      if (separation > limit || separation < -depth_) continue;
      points.Add({corner - height * up - time * travel_, separation});
    }
    points.Shrink(KeepBestPoints(points, up, pair_.size, {.rim_radius = pair_.rim_radius}));
  }

  void Drop() {
    contact_.points.Clear();
    query_.neighbors->changed_contact = true;
  }

  const CollideQuery& query_;
  const Geometry& geometry_;  // B's
  const CorePair& pair_;
  const HiddenNormals& hidden_;
  PieceContact& contact_;
  const ConvexPiece piece_, body_;
  const Vec3 travel_;
  const float flush_, crack_, reach_;
  const float depth_;  // B is not on a plane that it reaches further below
  const float margin_, least_tilt_;
  const float least_rise_;    // along the contact's normal, of a neighbour that matters
  std::optional<Vec3> rail_;  // the normal of a neighbour that the piece only continues
};

// Whether a manifold is on an edge, or all at the rim of its face, or came there over that rim. It
// is all that most contacts pay for seams.
bool MayBeOnSeam(const CollideQuery& query, const LocalManifold& manifold) {
  const Polytope& core = query.a.geometry->core;
  if (core.faces.empty() && core.disc_radius == 0) return true;
  const Mat3 axes = ToMatrix(query.a.rotation);
  const Vec3 normal = Unrotate(axes, manifold.normal);
  const Vec3 advance = Unrotate(axes, manifold.time * query.travel);
  const float reach = SeamReach(*query.b.geometry);
  const float least_tilt = LeastTilt(query.travel);
  std::array<Vec3, kMaxManifoldPoints> storage;
  const std::span<Vec3> points = std::span(storage).first(manifold.count);
  for (int i = 0; i < manifold.count; ++i) {
    points[i] = Unrotate(axes, manifold.points[i] - query.a.position);
  }
  if (core.disc_radius > 0) {
    const float near = reach + Length(advance);
    const auto near_cap = [&](const Vec3& p) { return std::fabs(p.y) > core.vertices[1].y - near; };
    const auto near_side = [&](const Vec3& p) {
      return Length(Vec3{p.x, 0, p.z}) > core.disc_radius - near;
    };
    if (std::fabs(normal.y) < least_tilt) return std::ranges::all_of(points, near_cap);
    return Length(Vec3{normal.x, 0, normal.z}) >= least_tilt ||
           std::ranges::all_of(points, near_side);
  }
  Int4 on_face = {};
  Int4 at_rim = {};
  for (const Planes4& planes : core.plane_lanes) {
    Float4 least = Splat4(kInfinity);
    for (const Vec3& point : points) least = Min(Dot(planes.normal, point), least);
    const Float4 near = reach + Max(-Dot(planes.normal, advance), Splat4(0));
    const Vec3x4 tilt = planes.normal - Splat4(normal);
    const Int4 same = Dot(tilt, tilt) < least_tilt * least_tilt;
    on_face |= same;
    at_rim |= ~same & (least > planes.offset - near);
  }
  return LaneBits(on_face) == 0 || LaneBits(at_rim) != 0;
}

}  // namespace

float SeamReach(const Geometry& b) {
  return Clamp(kUsualDepth, kShallowShare * b.inner_radius, b.inner_radius);
}

void SmoothSeam(const CollideQuery& query, const CorePair& pair, PieceContact& contact) {
  TAUT_ASSERT(query.neighbors != nullptr && !contact.points.empty());
  // Where four tiles meet, one hidden side may be taken for the cover of another.
  HiddenNormals hidden;
  while (!hidden.full()) {
    const Vec3 normal = contact.normal;
    Seam(query, pair, hidden, contact).Smooth();
    if (contact.points.empty() || Length(contact.normal - normal) < kNearlyLevel) return;
    hidden.Add(normal);
  }
}

void SmoothSeam(const CollideQuery& query, Collision& result) {
  TAUT_ASSERT(result.count == 1 && IsConvex(query.a.geometry->kind));
  const LocalManifold manifold = result.manifolds[0];
  if (!MayBeOnSeam(query, manifold) || query.neighbors->Find().empty()) return;
  const Mat3 axes = ToMatrix(query.a.rotation);
  const auto origin_at = [&](float time) { return query.b.position + time * query.travel; };
  const Vec3 normal = Unrotate(axes, manifold.normal);
  PieceContact contact(normal, manifold.time);
  for (int i = 0; i < manifold.count; ++i) {
    contact.points.Add(
        {Unrotate(axes, manifold.points[i] - origin_at(manifold.time)), manifold.separations[i]});
  }
  SmoothSeam(query,
             PairOf(*query.a.geometry, *query.b.geometry,
                    Unrotate(axes, query.a.position - query.b.position),
                    ToMatrix(Conjugate(query.a.rotation) * query.b.rotation)),
             contact);
  if (!contact.points.empty() && contact.normal == normal) return;
  result.count = 0;
  if (contact.points.empty()) return;
  AddManifold({axes, origin_at(contact.time)}, contact.normal, contact.time, contact.points,
              result);
}

}  // namespace taut
