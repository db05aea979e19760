// What every function of the C API does at its edge: it checks pointers, parses bytes, and lets no
// exception out.
#ifndef TAUT_CLIENT_C_BOUNDARY_H_
#define TAUT_CLIENT_C_BOUNDARY_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "taut/taut.h"

struct taut_reply {
  std::string bytes;
  std::string next_bytes;  // apart, since `bytes` may be the call's input
  std::string error, field;
};

namespace taut::c {

inline constexpr size_t kMaxMessageBytes = 512 << 20;
inline constexpr size_t kMaxParsedBytes = 1 << 30;

// Writes the reply's bytes, which start empty.
using Work = absl::FunctionRef<absl::Status(std::string& bytes)>;

// Runs `work`, and leaves its outcome in `reply`, which may be null.
taut_code Answer(taut_reply* reply, Work work);

// Errors name `parameter`.
absl::Status CheckNotNull(absl::string_view parameter, const void* pointer);
absl::StatusOr<absl::string_view> ViewOf(absl::string_view parameter, const void* data,
                                         size_t size);
absl::Status Parse(absl::string_view parameter, const void* data, size_t size,
                   google::protobuf::Message& message);

absl::Status Serialize(const google::protobuf::Message& message, std::string& bytes);

// `name` is within taut.v1. Null if there is no such type.
std::unique_ptr<google::protobuf::Message> NewMessage(absl::string_view name);

}  // namespace taut::c

#endif  // TAUT_CLIENT_C_BOUNDARY_H_
