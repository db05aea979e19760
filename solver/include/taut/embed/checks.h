// Range checks whose errors read "<field>: <reason>". A NaN fails every one.
#ifndef TAUT_EMBED_CHECKS_H_
#define TAUT_EMBED_CHECKS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "taut/errors.h"
#include "taut/types.h"

namespace taut {

absl::Status CheckRange(absl::string_view field, double value, double low, double high);

// Each component lies within [-bound, bound].
absl::Status CheckComponents(absl::string_view field, const Vec3& v, double bound);
absl::Status CheckComponents(absl::string_view field, const Position& p, double bound);

absl::Status CheckLength(absl::string_view field, const Vec3& v, float bound);

absl::Status CheckName(absl::string_view name);

// Finite, and long enough to normalise.
absl::Status CheckDirection(absl::string_view field, const Vec3& v);
absl::Status CheckRotation(absl::string_view field, const Quat& q);

}  // namespace taut

#endif  // TAUT_EMBED_CHECKS_H_
