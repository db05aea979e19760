// Constraints to and from their messages. Callers use Decoder and Encode.
#ifndef TAUT_SERVER_SIMULATION_CODEC_CONSTRAINT_CODEC_H_
#define TAUT_SERVER_SIMULATION_CODEC_CONSTRAINT_CODEC_H_

#include "absl/status/status.h"
#include "taut/constraint.h"
#include "taut/v1/constraint.pb.h"

namespace taut::simulation {

// An absent field leaves its member as it is.
absl::Status ReadConstraint(const v1::Constraint& message, ConstraintDef& def);
// Leaves out each part that is all zero, unless that differs from its absence.
v1::Constraint WriteConstraint(ConstraintDef def);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_CONSTRAINT_CODEC_H_
