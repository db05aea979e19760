// What the C API's worlds and predictors have in common.
#ifndef TAUT_CLIENT_C_HANDLE_H_
#define TAUT_CLIENT_C_HANDLE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/c/boundary.h"
#include "server/base/errors.h"
#include "taut/embed/thread_arena.h"
#include "taut/local_world.h"
#include "taut/predictor.h"

namespace taut::c {

template <typename Object>
struct Handle {
  explicit Handle(uint32_t threads) : arena(threads) {}

  ThreadArena arena;
  std::optional<Object> object;
  bool torn = false;  // an exception left a call half done
};

// make() gives the object, or its error.
template <typename Opened>
absl::Status MakeHandle(uint32_t threads, Opened** opened, auto make) {
  constexpr uint32_t kMaxThreads = 256;
  TAUT_RETURN_IF_ERROR(CheckNotNull(Opened::kName, static_cast<const void*>(opened)));
  *opened = nullptr;
  if (threads > kMaxThreads) {
    return FieldError("threads",
                      absl::StrCat("must be from 0 to ", kMaxThreads, ", but is ", threads));
  }
  auto handle = std::make_unique<Opened>(threads);
  decltype(make()) made;
  handle->arena.Run([&] { made = make(); });
  TAUT_RETURN_IF_ERROR(made.status());
  handle->object = *std::move(made);
  *opened = handle.release();
  return absl::OkStatus();
}

template <typename Opened>
taut_code Open(uint32_t threads, Opened** opened, taut_reply* reply, auto make) {
  return Answer(reply, [&](std::string&) { return MakeHandle(threads, opened, make); });
}

// work(object, bytes) gives a status, and writes the reply's bytes.
template <typename Used>
taut_code Use(Used* handle, taut_reply* reply, auto work) {
  return Answer(reply, [&](std::string& bytes) {
    TAUT_RETURN_IF_ERROR(CheckNotNull(Used::kName, handle));
    if (std::exchange(handle->torn, true)) {
      return FieldError(Used::kName, "an earlier call was left half done, so destroy it",
                        absl::StatusCode::kFailedPrecondition);
    }
    absl::Status status;
    handle->arena.Run([&] { status = work(*handle->object, bytes); });
    handle->torn = false;
    return status;
  });
}

}  // namespace taut::c

struct taut_world : taut::c::Handle<taut::LocalWorld> {
  using Handle::Handle;
  static constexpr const char* kName = "world";
};

struct taut_predictor : taut::c::Handle<taut::Predictor> {
  using Handle::Handle;
  static constexpr const char* kName = "predictor";
};

#endif  // TAUT_CLIENT_C_HANDLE_H_
