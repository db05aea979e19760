#include "client/c/body_arrays.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "client/c/boundary.h"
#include "taut/errors.h"
#include "taut/v1/body.pb.h"

namespace taut::c {
namespace {

static_assert(sizeof(Position) == 3 * sizeof(double) && sizeof(Quat) == 4 * sizeof(float) &&
              sizeof(Vec3) == 3 * sizeof(float));

template <typename Member>
void WriteColumn(std::span<const BodyState> bodies, Member BodyState::*member, void* column) {
  if (column == nullptr) return;
  for (size_t i = 0; i < bodies.size(); ++i) {
    std::memcpy(static_cast<char*>(column) + i * sizeof(Member), &(bodies[i].*member),
                sizeof(Member));
  }
}

}  // namespace

absl::Status WriteBodies(std::span<const BodyState> bodies, const taut_body_arrays* arrays,
                         size_t* count) {
  TAUT_RETURN_IF_ERROR(CheckNotNull("arrays", arrays));
  TAUT_RETURN_IF_ERROR(CheckNotNull("count", count));
  *count = bodies.size();
  if (bodies.size() > arrays->capacity) {
    return FieldError(
        "arrays.capacity",
        absl::StrCat("is ", arrays->capacity, ", but there are ", bodies.size(), " bodies"),
        absl::StatusCode::kOutOfRange);
  }
  WriteColumn(bodies, &BodyState::id, arrays->ids);
  WriteColumn(bodies, &BodyState::position, arrays->positions);
  WriteColumn(bodies, &BodyState::rotation, arrays->rotations);
  WriteColumn(bodies, &BodyState::linear_velocity, arrays->linear_velocities);
  WriteColumn(bodies, &BodyState::angular_velocity, arrays->angular_velocities);
  for (size_t i = 0; arrays->activities != nullptr && i < bodies.size(); ++i) {
    arrays->activities[i] = v1::ACTIVITY_AWAKE + static_cast<int>(bodies[i].activity);
  }
  return absl::OkStatus();
}

}  // namespace taut::c
