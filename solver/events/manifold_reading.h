// What a manifold means to the user.
#ifndef TAUT_SOLVER_EVENTS_MANIFOLD_READING_H_
#define TAUT_SOLVER_EVENTS_MANIFOLD_READING_H_

#include <cstdint>
#include <vector>

#include "solver/state/state.h"

namespace taut {

// Bodies begin to touch within the first gap, and go on touching up to the second.
inline constexpr float kTouchingGap = 5e-4F, kPartedGap = 5e-3F;  // m

float LeastSeparation(const Manifold& manifold);

// From the middle of the points to their mean, as weighted. Zero if nothing has weight.
Vec3 MeanOffset(const Manifold& manifold, const Manifold::PerPoint& weights);

// The normal, parts and materials of a pair's manifold, as its body B sees them.
EventContact SurfacesOf(const State& state, const Pair& pair, const Manifold& manifold);
// As the other body sees it.
EventContact Reversed(EventContact contact);

// By the other body's id.
std::vector<Contact> ContactsOf(const State& state, uint32_t slot);

}  // namespace taut

#endif  // TAUT_SOLVER_EVENTS_MANIFOLD_READING_H_
