// Chooses what a request asks for, and draws it from the nearest outwards.
#include "server/simulation/drawing/draw.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "server/simulation/codec/decode.h"
#include "server/simulation/drawing/canvas.h"
#include "server/simulation/drawing/draw_body.h"
#include "server/simulation/drawing/draw_joint.h"
#include "taut/embed/checks.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/placement.h"

namespace taut::drawing {
namespace {

constexpr size_t kMaxChosenBodies = 1 << 16;
constexpr double kSmallestSize = 1e-4, kLargestSize = 1e4, kFurthestCenter = 1e7;  // m

absl::StatusOr<Style> StyleOf(const v1::DrawStyle& given) {
  Style style;
  absl::Status status;
  const auto size = [&](const char* field, bool present, double value, float& member) {
    if (!present) return;
    status.Update(CheckRange(field, value, kSmallestSize, kLargestSize));
    if (status.ok()) member = value;
  };
  size("guide_size", given.has_guide_size(), given.guide_size(), style.guide_size);
  size("frame_size", given.has_frame_size(), given.frame_size(), style.frame_size);
  size("point_radius", given.has_point_radius(), given.point_radius(), style.point_radius);
  size("arrow_head_size", given.has_arrow_head_size(), given.arrow_head_size(),
       style.arrow_head_size);
  size("arrow_shaft_radius", given.has_arrow_shaft_radius(), given.arrow_shaft_radius(),
       style.arrow_shaft_radius);
  TAUT_RETURN_IF_ERROR(status);
  if (given.has_solid()) style.solid = given.solid();
  if (given.has_segments()) style.segments = given.segments();
  TAUT_RETURN_IF_ERROR(CheckRange("segments", style.segments, 3, 64));
  return style;
}

class WorldDrawer {
 public:
  WorldDrawer(const World& world, const v1::DrawRequest& request, Canvas& canvas)
      : world_(world),
        request_(request),
        canvas_(canvas),
        center_(simulation::PositionOf(request.center())),
        radius_(request.has_radius() ? request.radius() : kInfinity),
        chosen_(request.bodies().begin(), request.bodies().end()) {}

  // False if the canvas is full.
  absl::StatusOr<bool> Draw(const Interrupt& interrupt) {
    std::vector<PlacedConstraint> constraints;
    std::vector<PlacedBody> bodies;
    if (DrawsConstraints()) constraints = PlacedConstraints(world_);
    bodies = PlacedBodies(world_);
    if (!request_.contacts() && !request_.bounds())
      std::erase_if(bodies, [](const PlacedBody& body) { return !body.has_guides; });

    std::vector<Item> items;
    for (const PlacedConstraint& joint : constraints) {
      if (!IsChosen(joint.body_a) && !IsChosen(joint.body_b)) continue;
      const float distance =
          Min(Length(joint.a.position - center_), Length(joint.b.position - center_));
      items.push_back({distance, &joint, nullptr});
    }
    for (const PlacedBody& body : bodies) {
      if (!IsChosen(body.id)) continue;
      const Vec3 point = center_ - body.center;
      items.push_back({Length(point - Min(Max(point, body.min), body.max)), nullptr, &body});
    }
    std::erase_if(items, [&](const Item& item) { return item.distance > radius_; });
    std::ranges::stable_sort(items, {}, &Item::distance);

    for (const Item& item : items) {
      TAUT_RETURN_IF_ERROR(Poll(interrupt));
      if (!(item.joint != nullptr ? Draw(*item.joint) : Draw(*item.body))) return false;
    }
    return true;
  }

 private:
  struct Item {
    float distance;
    const PlacedConstraint* joint;
    const PlacedBody* body;
  };

  bool DrawsConstraints() const { return !request_.has_constraints() || request_.constraints(); }
  bool IsChosen(BodyId id) const { return chosen_.empty() || chosen_.contains(id); }

  std::optional<Vec3> OriginOf(BodyId id) const {
    if (id == kWorldBody) return std::nullopt;
    return world_.GetBody(id)->state.position - center_;
  }

  std::optional<Pose> PoseOf(BodyId id) const {
    if (id == kWorldBody) return std::nullopt;
    return Pose{*OriginOf(id), world_.GetBody(id)->state.rotation};
  }

  bool Draw(const PlacedConstraint& joint) {
    const JointView view = {{joint.a.position - center_, joint.a.rotation},
                            {joint.b.position - center_, joint.b.rotation},
                            OriginOf(joint.body_a),
                            OriginOf(joint.body_b),
                            *world_.GetConstraintState(joint.id),
                            center_,
                            PoseOf(joint.body_a)};
    return canvas_.Fit([&] { DrawJoint(world_.GetConstraint(joint.id)->joint, view, canvas_); });
  }

  bool Draw(const PlacedBody& body) {
    const auto bounds = [&] {
      const Vec3 center = body.center - center_;
      canvas_.Box(center + body.min, center + body.max,
                  body.activity == Activity::kAwake ? Color::kCyan : Color::kGrey);
    };
    if (request_.bounds() && !canvas_.Fit(bounds)) return false;
    if (DrawsConstraints() &&
        !canvas_.Fit([&] { DrawBodyGuides(world_, body.id, center_, canvas_); }))
      return false;
    // The ground is near to everything, so its contacts are left to the bodies that lie on it.
    if (!request_.contacts() || (chosen_.empty() && body.motion != Motion::kDynamic)) return true;
    visited_.insert(body.id);
    return std::ranges::all_of(*world_.GetContacts(body.id),
                               [&](const Contact& contact) { return Draw(contact); });
  }

  bool Draw(const Contact& contact) {
    const Vec3 point = contact.point - center_;
    if (visited_.contains(contact.other) || Length(point) > radius_) return true;
    return canvas_.Fit([&] {
      canvas_.Marker(point, Color::kYellow);
      canvas_.Line(point, point + canvas_.style().frame_size * contact.normal, Color::kYellow);
    });
  }

  const World& world_;
  const v1::DrawRequest& request_;
  Canvas& canvas_;
  const Position center_;
  const double radius_;
  const absl::flat_hash_set<BodyId> chosen_;
  absl::flat_hash_set<BodyId> visited_;  // whose contacts have been drawn
};

}  // namespace

absl::StatusOr<v1::DrawResponse> Draw(const World& world, const v1::DrawRequest& request,
                                      const Interrupt& interrupt) {
  const StandardFloatEnvironment environment;
  TAUT_RETURN_IF_ERROR(CheckCount("bodies", request.bodies_size(), kMaxChosenBodies, "ids"));
  TAUT_RETURN_IF_ERROR(
      CheckComponents("center", simulation::PositionOf(request.center()), kFurthestCenter));
  TAUT_RETURN_IF_ERROR(CheckRange("radius", request.radius(), 0, kInfinity));
  const absl::StatusOr<Style> style = StyleOf(request.style());
  TAUT_RETURN_IF_ERROR(Within("style", style.status()));

  v1::DrawResponse response;
  Canvas canvas(*style, response);
  const absl::StatusOr<bool> whole = WorldDrawer(world, request, canvas).Draw(interrupt);
  TAUT_RETURN_IF_ERROR(whole.status());
  response.set_truncated(!*whole);
  return response;
}

}  // namespace taut::drawing
