#ifndef TAUT_CLIENT_C_BODY_ARRAYS_H_
#define TAUT_CLIENT_C_BODY_ARRAYS_H_

#include <cstddef>
#include <span>

#include "absl/status/status.h"
#include "taut/body.h"
#include "taut/taut.h"

namespace taut::c {

// As taut_world_bodies describes it.
absl::Status WriteBodies(std::span<const BodyState> bodies, const taut_body_arrays* arrays,
                         size_t* count);

}  // namespace taut::c

#endif  // TAUT_CLIENT_C_BODY_ARRAYS_H_
