#include "server/simulation/drawing/draw_body.h"

#include <variant>

#include "taut/embed/placement.h"

namespace taut::drawing {
namespace {

Vec3 DirectionOf(std::monostate /*none*/) { return {}; }
Vec3 DirectionOf(const Fluid& fluid) { return fluid.current; }
Vec3 DirectionOf(const GravityField& field) { return field.acceleration; }
Vec3 DirectionOf(const auto& wind_or_pad) { return wind_or_pad.velocity; }

}  // namespace

void DrawBodyGuides(const World& world, BodyId id, const Position& center, Canvas& canvas) {
  const BodyInfo body = *world.GetBody(id);
  const BodyProperties& p = body.properties;
  const Pose pose = {body.state.position - center, body.state.rotation};
  const auto arrow = [&](const Vec3& local, Color color) {
    if (!(LengthSquared(local) > 1e-20F)) return;
    canvas.Arrow(pose.origin, pose.At(2 * canvas.style().guide_size * Normalized(local)), color);
  };
  arrow(p.surface_velocity, Color::kYellow);
  arrow(p.one_way, Color::kGreen);
  arrow(p.constant_force, Color::kWhite);
  arrow(std::visit([](const auto& kind) { return DirectionOf(kind); }, p.volume), Color::kCyan);
  for (const PlacedWheel& wheel : PlacedWheels(world, id)) {
    const Pose hub = {pose.At(wheel.state.position), pose.rotation * wheel.state.rotation};
    const Color color = wheel.state.ground != 0 ? Color::kGreen : Color::kGrey;
    canvas.Circle(hub, wheel.radius, color);
    canvas.Line(hub.origin, hub.Round(0, wheel.radius), color);
  }
}

}  // namespace taut::drawing
