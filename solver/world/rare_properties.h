#ifndef TAUT_SOLVER_WORLD_RARE_PROPERTIES_H_
#define TAUT_SOLVER_WORLD_RARE_PROPERTIES_H_

#include "absl/status/status.h"
#include "taut/body.h"
#include "taut/shape.h"

namespace taut {

// Checks a body's name, its surface, its constant load, its volume and its fracture. `shape` is as
// it was created, or null.
absl::Status CheckRareProperties(const BodyProperties& properties, const Shape* shape);

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_RARE_PROPERTIES_H_
