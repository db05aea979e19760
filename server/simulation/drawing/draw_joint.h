// The drawing of each kind of constraint. docs/drawing.md says how to read them.
#ifndef TAUT_SERVER_SIMULATION_DRAWING_DRAW_JOINT_H_
#define TAUT_SERVER_SIMULATION_DRAWING_DRAW_JOINT_H_

#include <optional>

#include "server/simulation/drawing/canvas.h"
#include "taut/constraint.h"

namespace taut::drawing {

struct JointView {
  Pose a, b;
  std::optional<Vec3> origin_a, origin_b;  // of the bodies; absent for the fixed world
  ConstraintState state;
  Position center;             // of the drawing
  std::optional<Pose> body_a;  // unless it is the world
};

void DrawJoint(const JointDef& joint, const JointView& view, Canvas& canvas);

}  // namespace taut::drawing

#endif  // TAUT_SERVER_SIMULATION_DRAWING_DRAW_JOINT_H_
