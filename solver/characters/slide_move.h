// Plans a grounded character's move for one tick. The solver then carries it out along a straight
// line, so what is in the way is avoided here: by turning the line aside, or by lifting its start.
#ifndef TAUT_SOLVER_CHARACTERS_SLIDE_MOVE_H_
#define TAUT_SOLVER_CHARACTERS_SLIDE_MOVE_H_

#include "solver/characters/stance.h"
#include "solver/characters/surroundings.h"

namespace taut {

struct SlideMove {
  Vec3 way;  // level, and relative to the ground
  float lift = 0;
};

SlideMove PlanSlideMove(Surroundings& around, const Character& character, const Stance& stance,
                        const Vec3& wanted);

}  // namespace taut

#endif  // TAUT_SOLVER_CHARACTERS_SLIDE_MOVE_H_
