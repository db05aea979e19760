// Collects lines and triangles, and makes markers, arrows and arcs of them.
#ifndef TAUT_SERVER_SIMULATION_DRAWING_CANVAS_H_
#define TAUT_SERVER_SIMULATION_DRAWING_CANVAS_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "taut/embed/rotation.h"
#include "taut/v1/draw.pb.h"

namespace taut::drawing {

inline constexpr int kMaxPrimitives = 100'000;

enum class Color : uint32_t {
  kGreen = 0x30E060,
  kRed = 0xFF4040,
  kBlue = 0x4080FF,
  kWhite = 0xFFFFFF,
  kYellow = 0xFFD020,
  kCyan = 0x30D0E0,
  kGrey = 0x808080,
};

// As in v1::DrawStyle.
struct Style {
  float guide_size = 0.4F, frame_size = 0.25F, point_radius = 0.025F;
  float arrow_head_size = 0.07F, arrow_shaft_radius = 0.006F;
  bool solid = true;
  int segments = 8;
};

// A frame, whose origin is relative to the drawing's centre.
struct Pose {
  Vec3 At(const Vec3& local) const { return origin + Rotate(rotation, local); }
  Vec3 Along(float x) const { return At({x, 0, 0}); }
  // In the plane across X, by an angle from Y.
  Vec3 Round(float angle, float radius) const {
    return At(Rotate(FromRotationVector({angle, 0, 0}), {0, radius, 0}));
  }
  Pose Moved(float x) const { return {Along(x), rotation}; }
  Pose Turned(const Quat& local) const { return {origin, rotation * local}; }

  Vec3 origin;
  Quat rotation;
};

// One whose X is along `direction`, which is not zero.
Pose Facing(const Vec3& origin, const Vec3& direction);

class Canvas {
 public:
  Canvas(const Style& style, v1::DrawResponse& response);

  const Style& style() const { return style_; }
  // Keeps all that `draw` adds or, if that passes kMaxPrimitives, none of it.
  bool Fit(absl::FunctionRef<void()> draw);

  void Line(const Vec3& from, const Vec3& to, Color color);
  // Through point(t) for t from 0 to 1, as finely as an arc of `angle` needs.
  void Curve(float angle, absl::FunctionRef<Vec3(float)> point, Color color);
  // About the pose's X, by angles from its Y.
  void Arc(const Pose& pose, float radius, float from, float to, Color color);
  void Circle(const Pose& pose, float radius, Color color) { Arc(pose, radius, 0, 2 * kPi, color); }
  void Box(const Vec3& min, const Vec3& max, Color color);
  void Marker(const Vec3& at, Color color);
  void Arrow(const Vec3& from, const Vec3& to, Color color);

 private:
  // As its edge from `a` to `b`, unless the style is solid.
  void Facet(const Vec3& a, const Vec3& b, const Vec3& c, Color color);

  const Style style_;
  v1::Primitives& lines_;
  v1::Primitives& triangles_;
};

}  // namespace taut::drawing

#endif  // TAUT_SERVER_SIMULATION_DRAWING_CANVAS_H_
