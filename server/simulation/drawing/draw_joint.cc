#include "server/simulation/drawing/draw_joint.h"

#include <array>
#include <cmath>
#include <utility>
#include <variant>

namespace taut::drawing {
namespace {

constexpr int kCoilTurns = 6;
constexpr int kConeSpokes = 8;
constexpr int kGridCells = 4;

// Each takes X to one of a frame's axes. The last two take Y to X, from which a swing is measured.
constexpr std::array<Quat, 3> kToAxis = {
    {{}, {0.70710678F, 0.70710678F, 0, 0}, {-0.5F, -0.5F, -0.5F, 0.5F}}};

// Draws a joint from the same locks, limits and drives that it is made of.
class JointDrawer {
 public:
  JointDrawer(const JointView& view, Canvas& canvas)
      : view_(view), a_(view.a), b_(view.b), canvas_(canvas), size_(canvas.style().guide_size) {}

  void operator()(const BallSocketDef& /*def*/) { Anchors(); }
  void operator()(const FixedAngleDef& /*def*/) { BodyFrames(); }
  void operator()(const HingeAngleDef& def) { Hinge(def.limit); }
  void operator()(const PointOnLineDef& def) { SlideRange(0, def.limit); }
  void operator()(const PointOnPlaneDef& def) { Planes(def.limit); }
  void operator()(const TwistAngleDef& def) {
    AngleRange(0, def.limit);
    AxisOfB();
  }
  void operator()(const ConeLimitDef& def) {
    Cones({def.limit.min, def.limit.max, def.limit.min, def.limit.max});
  }
  void operator()(const EllipticalConeDef& def) { Cones(def.ellipse); }
  void operator()(const DistanceLimitDef& def) {
    Anchors();
    ForEachBound(def.limit.value_or(Limit{}), [&](float radius, Color color) {
      for (const Quat& turn : kToAxis) canvas_.Circle(a_.Turned(turn), radius, color);
    });
  }
  void operator()(const SpringDef& def) {
    canvas_.Marker(a_.origin, Color::kGreen);
    canvas_.Marker(b_.origin, Color::kWhite);
    const Pose along = a_.origin == b_.origin ? a_ : Facing(a_.origin, b_.origin - a_.origin);
    Coil(along, view_.state.distance);
    LimitMark(along.Moved(def.rest_length.value_or(0)), Color::kGreen);
  }

  void operator()(const GearDef& /*def*/) {
    Axes();
    canvas_.Circle(a_, size_, Color::kGreen);
    canvas_.Circle(b_, size_, Color::kWhite);
  }
  void operator()(const RackAndPinionDef& def) {
    Axes();
    canvas_.Circle(a_, def.radius, Color::kGreen);
  }
  void operator()(const PulleyDef& def) {
    const Vec3 over_a = def.pulley_a - view_.center, over_b = def.pulley_b - view_.center;
    canvas_.Line(a_.origin, over_a, Color::kGreen);
    canvas_.Line(over_a, over_b, Color::kGrey);
    canvas_.Line(over_b, b_.origin, Color::kWhite);
  }
  void operator()(const PathDef& def) {
    const auto at = [&](size_t i) {
      const Position& point = def.points[i % def.points.size()];
      return view_.body_a ? view_.body_a->At(point - Position{}) : point - view_.center;
    };
    for (size_t i = 0; i + (def.closed ? 0 : 1) < def.points.size(); ++i)
      canvas_.Line(at(i), at(i + 1), Color::kGreen);
    canvas_.Marker(b_.origin, Color::kWhite);
  }

  void operator()(const AngularMotorDef& def) {
    Axes();
    AngularDrive(0, def.motor);
  }
  void operator()(const LinearMotorDef& def) {
    Axes();
    LinearDrive(0, def.motor);
  }
  void operator()(const AngularServoDef& def) { AngularDrive(def.servo); }
  void operator()(const TwistServoDef& def) {
    AngleRange(0, std::nullopt);
    AngularDrive(0, def.servo);
  }
  void operator()(const LinearServoDef& def) { TargetAndActual(a_.At(def.target), b_.origin); }
  void operator()(const LinearAxisServoDef& def) {
    canvas_.Line(a_.origin, a_.Along(def.servo.target), Color::kGreen);
    LinearDrive(0, def.servo);
  }

  void operator()(const HingeDef& def) {
    Anchors();
    Hinge(def.limit);
    std::visit([&](const auto& drive) { AngularDrive(0, drive); }, def.drive);
  }
  void operator()(const PrismaticDef& def) {
    SlideRange(0, def.limit);
    if (def.free_twist) Hinge(std::nullopt);
    if (!def.free_twist) BodyFrames();
    std::visit([&](const auto& drive) { LinearDrive(0, drive); }, def.drive);
  }
  void operator()(const UniversalDef& def) {
    Anchors();
    Axes();
    AngleRange(0, Limit{});
    std::visit([&](const auto& drive) { AngularDrive(drive); }, def.drive);
  }
  void operator()(const WeldDef& /*def*/) {
    Anchors();
    BodyFrames();
  }
  void operator()(const RagdollDef& def) {
    Anchors();
    Cones(def.ellipse.value_or(Ellipse{0, def.cone_angle, 0, def.cone_angle}));
    if (def.twist) AngleRange(0, def.twist);
    if (def.servo) AngularDrive(*def.servo);
  }
  void operator()(const WheelDef& def) {
    SlideRange(1, def.travel);
    Coil(a_.Turned(kToAxis[1]), view_.state.offset.y);
    Axes();
    if (def.steering) {
      AngleRange(1, std::nullopt);
      AngularDrive(1, *def.steering);
    }
    Spin(b_, def.motor.velocity);
  }
  void operator()(const SixAxisDef& def) {
    Anchors();
    const std::array slides = {&def.along_x, &def.along_y, &def.along_z};
    const std::array turns = {&def.about_x, &def.about_y, &def.about_z};
    for (int axis = 0; axis < 3; ++axis) {
      if (slides[axis]->limit) LimitMarks(axis, slides[axis]->limit);
      if (turns[axis]->limit) AngleRange(axis, turns[axis]->limit);
      std::visit([&](const auto& drive) { LinearDrive(axis, drive); }, slides[axis]->drive);
      std::visit([&](const auto& drive) { AngularDrive(axis, drive); }, turns[axis]->drive);
    }
  }

 private:
  // The finite bounds. A lock has only the green one.
  static void ForEachBound(const Limit& limit, absl::FunctionRef<void(float, Color)> draw) {
    if (std::isfinite(limit.min) && limit.min != limit.max) draw(limit.min, Color::kRed);
    if (std::isfinite(limit.max)) draw(limit.max, Color::kGreen);
  }

  Pose AxisPose(int axis) const { return a_.Turned(kToAxis[axis]); }
  float Offset(int axis) const { return Component(view_.state.offset, axis); }
  float Angle(int axis) const {
    return Component({view_.state.angle, view_.state.swing_y, view_.state.swing_z}, axis);
  }

  void TargetAndActual(const Vec3& wanted, const Vec3& actual) {
    canvas_.Marker(wanted, Color::kGreen);
    canvas_.Marker(actual, Color::kWhite);
    canvas_.Line(wanted, actual, Color::kWhite);
  }
  void Anchors() { TargetAndActual(a_.origin, b_.origin); }

  void Axes() {
    canvas_.Arrow(a_.origin, a_.Along(size_ / 2), Color::kGreen);
    canvas_.Arrow(b_.origin, b_.Along(size_ / 2), Color::kWhite);
  }
  void AxisOfB() { canvas_.Arrow(b_.origin, b_.Along(1.2F * size_), Color::kWhite); }

  void FrameAxes(const Pose& pose, std::array<Color, 3> colors) {
    for (int axis = 0; axis < 3; ++axis) {
      canvas_.Arrow(pose.origin, pose.Turned(kToAxis[axis]).Along(canvas_.style().frame_size),
                    colors[axis]);
    }
  }
  void FrameAxes(const Pose& pose) { FrameAxes(pose, {Color::kRed, Color::kGreen, Color::kBlue}); }
  void BodyFrames() {
    if (view_.origin_a) FrameAxes({*view_.origin_a, a_.rotation});
    if (view_.origin_b) FrameAxes({*view_.origin_b, b_.rotation});
  }

  void LimitMark(const Pose& pose, Color color) {
    const float arm = size_ / 4;
    canvas_.Line(pose.At({0, -arm, 0}), pose.At({0, arm, 0}), color);
    canvas_.Line(pose.At({0, 0, -arm}), pose.At({0, 0, arm}), color);
  }

  // An open end reaches past both anchors, and ends in an arrow.
  void LimitMarks(int axis, const std::optional<Limit>& given) {
    const Limit limit = given.value_or(Limit{-kInfinity, kInfinity});
    const Pose guide = AxisPose(axis);
    const float from = std::isfinite(limit.min) ? limit.min : Min(Min(Offset(axis), 0), limit.max);
    const float to = std::isfinite(limit.max) ? limit.max : Max(Max(Offset(axis), 0), limit.min);
    canvas_.Line(guide.Along(from), guide.Along(to), Color::kGreen);
    if (std::isinf(limit.min)) {
      canvas_.Arrow(guide.Along(from), guide.Along(from - size_), Color::kGreen);
    }
    if (std::isinf(limit.max)) {
      canvas_.Arrow(guide.Along(to), guide.Along(to + size_), Color::kGreen);
    }
    ForEachBound(limit, [&](float at, Color color) { LimitMark(guide.Moved(at), color); });
  }
  void SlideRange(int axis, const std::optional<Limit>& limit) {
    LimitMarks(axis, limit);
    canvas_.Marker(b_.origin, Color::kWhite);
    canvas_.Line(AxisPose(axis).Along(Offset(axis)), b_.origin, Color::kWhite);
  }

  // The grids follow B's anchor, so that they are where it would meet them.
  void Planes(const Limit& limit) {
    const auto plane = [&](float height) {
      return Pose{a_.At({height, Offset(1), Offset(2)}), a_.rotation};
    };
    ForEachBound(limit, [&](float height, Color color) {
      const Pose grid = plane(height);
      for (int line = 0; line <= kGridCells; ++line) {
        const float at = size_ * (2.0F * line / kGridCells - 1);
        canvas_.Line(grid.At({0, at, -size_}), grid.At({0, at, size_}), color);
        canvas_.Line(grid.At({0, -size_, at}), grid.At({0, size_, at}), color);
      }
    });
    canvas_.Marker(b_.origin, Color::kWhite);
    const float allowed = Clamp(Offset(0), limit.min, limit.max);
    if (allowed != Offset(0)) canvas_.Line(plane(allowed).origin, b_.origin, Color::kWhite);
  }

  void AngleRange(int axis, const std::optional<Limit>& limit) {
    const Pose guide = AxisPose(axis);
    const Limit range = limit.value_or(Limit{-kPi, kPi});
    canvas_.Arc(guide, size_, range.min, range.max, Color::kGreen);
    const auto ray = [&](float angle, Color color) {
      canvas_.Line(guide.origin, guide.Round(angle, size_), color);
    };
    if (range.max - range.min < 2 * kPi) ForEachBound(range, ray);
    canvas_.Line(guide.origin, guide.Round(Angle(axis), 1.2F * size_), Color::kWhite);
  }
  void Hinge(const std::optional<Limit>& limit) {
    AngleRange(0, limit);
    Axes();
  }

  // A swing about Z tilts the axis towards the reference direction.
  void Cone(float along, float across, Color color) {
    const auto rim = [&](float t) {
      const Vec3 unit = Pose{}.Round(2 * kPi * t, 1);
      return a_.Turned(FromRotationVector({0, across * unit.z, along * unit.y})).Along(size_);
    };
    canvas_.Curve(2 * kPi, rim, color);
    for (int spoke = 0; spoke < kConeSpokes; ++spoke) {
      canvas_.Line(a_.origin, rim(static_cast<float>(spoke) / kConeSpokes), color);
    }
  }
  void Cones(const Ellipse& bounds) {
    const bool locked =
        bounds.min_along == bounds.max_along && bounds.min_across == bounds.max_across;
    if (bounds.min_along > 0 && !locked) Cone(bounds.min_along, bounds.min_across, Color::kRed);
    Cone(bounds.max_along, bounds.max_across, Color::kGreen);
    AxisOfB();
  }

  void Coil(const Pose& along, float length) {
    constexpr float kAngle = 2 * kPi * kCoilTurns;
    const auto wire = [&](float t) {
      const float taper = Min(Min(t, 1 - t) * 4 * kCoilTurns, 1);  // so that it meets the anchors
      return along.Moved(t * length).Round(t * kAngle, taper * size_ / 6);
    };
    canvas_.Curve(kAngle / 2, wire, Color::kWhite);
  }

  // Drives show where they aim, whatever their speed or force.
  void LinearDrive(int /*axis*/, std::monostate /*none*/) {}
  void LinearDrive(int axis, const Motor& motor) {
    if (motor.velocity == 0) return;
    const Vec3 way = Rotate(AxisPose(axis).rotation, {std::copysign(size_, motor.velocity), 0, 0});
    canvas_.Arrow(a_.origin, a_.origin - way, Color::kGreen);
    canvas_.Arrow(b_.origin, b_.origin + way, Color::kWhite);
  }
  void LinearDrive(int axis, const Servo& servo) {
    TargetAndActual(AxisPose(axis).Along(servo.target), AxisPose(axis).Along(Offset(axis)));
  }

  void Spin(const Pose& about, float velocity) {
    const float radius = 0.7F * size_;
    canvas_.Circle(about, radius, Color::kGreen);
    if (velocity == 0) return;
    canvas_.Arrow(about.At({0, radius, 0}), about.At({0, radius, std::copysign(radius, velocity)}),
                  Color::kWhite);
  }
  void AngularDrive(int /*axis*/, std::monostate /*none*/) {}
  void AngularDrive(int axis, const Motor& motor) { Spin(AxisPose(axis), motor.velocity); }
  void AngularDrive(int axis, const Servo& servo) {
    TargetAndActual(AxisPose(axis).Round(servo.target, size_),
                    AxisPose(axis).Round(Angle(axis), size_));
  }
  void AngularDrive(std::monostate /*none*/) {}
  void AngularDrive(const SpinMotor& motor) {
    if (motor.velocity != Vec3{}) Spin(a_.Turned(Facing({}, motor.velocity).rotation), 1);
  }
  void AngularDrive(const PoseServo& servo) {
    FrameAxes({b_.origin, a_.rotation * Normalized(servo.target)},
              {Color::kGreen, Color::kGreen, Color::kGreen});
    FrameAxes(b_);
  }

  const JointView& view_;
  const Pose &a_, &b_;
  Canvas& canvas_;
  const float size_;
};

}  // namespace

void DrawJoint(const JointDef& joint, const JointView& view, Canvas& canvas) {
  std::visit(JointDrawer(view, canvas), joint);
}

}  // namespace taut::drawing
