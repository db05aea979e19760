// A loaded contact sinks by the same distance whatever its bodies' size, so a stack of thin things
// sags and topples where one of crates stands. Sinking falls with the square of the sub-step. A
// contact's strain is the square of the factor on the sub-steps that it needs.
#ifndef TAUT_SOLVER_CONTACTS_SINKING_H_
#define TAUT_SOLVER_CONTACTS_SINKING_H_

#include "solver/state/contact_records.h"

namespace taut {

// `sinking` is in metres, at the world's own sub-step.
inline float StrainOf(const Manifold& manifold, float sinking) {
  // Shares of the thickness. A tower of faces buckles long before its sinking shows.
  constexpr float kOnFaces = 0.004F, kOnPoints = 0.04F;
  // Nothing needs to be stiffer for its size than a body this thick is.
  constexpr float kFullThickness = 0.9F;  // m
  const float share = manifold.count >= 3 ? kOnFaces : kOnPoints;
  return Min(sinking / share, kFullThickness) / manifold.thickness;
}

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_SINKING_H_
