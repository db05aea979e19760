// The separating axis test, for cores that are boxes, segments or triangles. They have at most 15
// axes, which settle in one pass what a search takes many steps for.
#ifndef TAUT_SOLVER_QUERIES_SEPARATING_AXES_H_
#define TAUT_SOLVER_QUERIES_SEPARATING_AXES_H_

#include "solver/queries/separation.h"

namespace taut {

// Whether the two below may be called: both cores are such, and one has a face.
bool HaveFewAxes(const Convex& target, const Convex& mover);

// The widest gap along any axis, with no point. If either core is a box and they overlap, that is
// the shortest way out. It may stop at a gap of over `enough`.
Separation WidestGap(const Convex& target, const Convex& mover, double enough);

// Of a mover that goes along a unit vector.
struct AxisEntry {
  double gap;       // the widest as it starts
  double distance;  // that it goes before no axis shows a gap of over `aim`; infinite for never
  WideVec normal;   // the last axis that did
};
AxisEntry EnterAlongAxes(const Convex& target, const Convex& mover, const WideVec& direction,
                         double aim);

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_SEPARATING_AXES_H_
