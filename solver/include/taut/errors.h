// A refused call returns a status that names the field at fault. Its message reads
// "<field>: <reason>", and FieldOf gives the field alone.
#ifndef TAUT_ERRORS_H_
#define TAUT_ERRORS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#define TAUT_RETURN_IF_ERROR(...)                                            \
  do {                                                                       \
    if (absl::Status failure = (__VA_ARGS__); !failure.ok()) return failure; \
  } while (false)

// Declares `name` with the value of a StatusOr, or returns its error.
#define TAUT_ASSIGN_OR_RETURN(name, expression)   \
  const auto name##_or = (expression);            \
  if (!name##_or.ok()) return name##_or.status(); \
  const auto& name = *name##_or  // NOLINT(bugprone-macro-parentheses): it is a declaration

namespace taut {

inline constexpr absl::string_view kFieldPayload = "type.googleapis.com/taut.Field";

// The path of the member at fault, such as "hinge.limit.min". Empty if the error has none.
inline std::string FieldOf(const absl::Status& status) {
  return std::string(status.GetPayload(kFieldPayload).value_or(absl::Cord()));
}

// The message without its field.
inline absl::string_view ReasonOf(const absl::Status& status) {
  const size_t field = FieldOf(status).size();
  return status.message().substr(field == 0 ? 0 : field + 2);
}

// `field` may be empty.
inline absl::Status FieldError(absl::string_view field, absl::string_view reason,
                               absl::StatusCode code = absl::StatusCode::kInvalidArgument) {
  if (field.empty()) return {code, reason};
  absl::Status status(code, absl::StrCat(field, ": ", reason));
  status.SetPayload(kFieldPayload, absl::Cord(field));
  return status;
}

// Makes the field of an error a member of `parent`, which may be empty. OK stays OK.
inline absl::Status Within(absl::string_view parent, const absl::Status& status) {
  if (status.ok() || parent.empty()) return status;
  const std::string field = FieldOf(status);
  return FieldError(absl::StrCat(parent, field.empty() ? "" : ".", field), ReasonOf(status),
                    status.code());
}

// The same for an element of a list: "parent[index]".
inline absl::Status Within(absl::string_view parent, size_t index, const absl::Status& status) {
  return status.ok() ? status : Within(absl::StrCat(parent, "[", index, "]"), status);
}

}  // namespace taut

#endif  // TAUT_ERRORS_H_
