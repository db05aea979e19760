#ifndef TAUT_SERVER_SIMULATION_DRAWING_DRAW_BODY_H_
#define TAUT_SERVER_SIMULATION_DRAWING_DRAW_BODY_H_

#include "server/simulation/drawing/canvas.h"
#include "taut/world.h"

namespace taut::drawing {

// A body's wheels, and arrows for its belt, its solid side, its thrust and what its volume does.
void DrawBodyGuides(const World& world, BodyId id, const Position& center, Canvas& canvas);

}  // namespace taut::drawing

#endif  // TAUT_SERVER_SIMULATION_DRAWING_DRAW_BODY_H_
