#ifndef TAUT_SERVER_SIMULATION_DRAWING_DRAW_H_
#define TAUT_SERVER_SIMULATION_DRAWING_DRAW_H_

#include "absl/status/statusor.h"
#include "server/base/errors.h"
#include "taut/v1/draw.pb.h"
#include "taut/world.h"

namespace taut::drawing {

// The reply, less its version. Errors name the field within `request`.
absl::StatusOr<v1::DrawResponse> Draw(const World& world, const v1::DrawRequest& request,
                                      const Interrupt& interrupt);

}  // namespace taut::drawing

#endif  // TAUT_SERVER_SIMULATION_DRAWING_DRAW_H_
