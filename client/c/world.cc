// The C API's functions on a world, over LocalWorld.
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/c/body_arrays.h"
#include "client/c/handle.h"

namespace taut::c {
namespace {

absl::Status StatusOf(const v1::Error& error) {
  absl::Status status(static_cast<absl::StatusCode>(error.code()), error.message());
  if (!error.field().empty()) status.SetPayload(kFieldPayload, absl::Cord(error.field()));
  return status;
}

}  // namespace
}  // namespace taut::c

using taut::LocalWorld;
namespace c = taut::c;

uint32_t taut_simulation_version() { return taut::kSimulationVersion; }

const char* taut_simd() {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals
  return taut::SimdLevelName(taut::SupportedSimdLevels().back()).data();
}

taut_code taut_world_create(const void* scene, size_t size, uint32_t history_ticks,
                            uint32_t threads, taut_world** world, taut_reply* reply) {
  return c::Open(threads, world, reply, [&]() -> absl::StatusOr<LocalWorld> {
    taut::v1::Scene message;
    TAUT_RETURN_IF_ERROR(c::Parse("scene", scene, size, message));
    return LocalWorld::Create(message, history_ticks);
  });
}

taut_code taut_world_load(const void* save, size_t size, uint32_t threads, taut_world** world,
                          taut_reply* reply) {
  return c::Open(threads, world, reply, [&]() -> absl::StatusOr<LocalWorld> {
    TAUT_ASSIGN_OR_RETURN(bytes, c::ViewOf("save", save, size));
    return LocalWorld::Load(bytes);
  });
}

void taut_world_destroy(taut_world* world) { delete world; }

taut_code taut_world_save(taut_world* world, bool with_history, taut_reply* reply) {
  return c::Use(world, reply, [&](LocalWorld& local, std::string& bytes) {
    absl::StatusOr<std::string> save = local.Save(with_history);
    TAUT_RETURN_IF_ERROR(save.status());
    bytes = *std::move(save);
    return absl::OkStatus();
  });
}

taut_code taut_world_apply(taut_world* world, const void* batch, size_t size, taut_reply* reply) {
  return c::Use(world, reply, [&](LocalWorld& local, std::string& bytes) {
    taut::v1::Batch message;
    TAUT_RETURN_IF_ERROR(c::Parse("batch", batch, size, message));
    const taut::v1::BatchResult result = local.Apply(message);
    return result.has_error() ? c::StatusOf(result.error()) : c::Serialize(result, bytes);
  });
}

taut_code taut_world_rewind(taut_world* world, const void* rewind, size_t size, taut_reply* reply) {
  return c::Use(world, reply, [&](LocalWorld& local, std::string&) {
    taut::v1::Rewind message;
    TAUT_RETURN_IF_ERROR(c::Parse("rewind", rewind, size, message));
    return local.Rewind(message);
  });
}

taut_code taut_world_step(taut_world* world, taut_reply* reply) {
  return c::Use(world, reply, [](LocalWorld& local, std::string&) {
    local.StepInPlace();
    return absl::OkStatus();
  });
}

taut_code taut_world_flush(taut_world* world, taut_reply* reply) {
  return c::Use(world, reply, [](LocalWorld& local, std::string&) {
    local.FlushInPlace();
    return absl::OkStatus();
  });
}

taut_code taut_world_changes(taut_world* world, bool with_bodies, taut_reply* reply) {
  return c::Use(world, reply, [&](LocalWorld& local, std::string& bytes) {
    return c::Serialize(local.EncodeChanges(with_bodies), bytes);
  });
}

taut_code taut_world_bodies(taut_world* world, bool all, const taut_body_arrays* arrays,
                            size_t* count, taut_reply* reply) {
  return c::Use(world, reply, [&](LocalWorld& local, std::string&) {
    return all ? c::WriteBodies(local.world().BodyStates(), arrays, count)
               : c::WriteBodies(local.changes().bodies, arrays, count);
  });
}

taut_code taut_world_version(taut_world* world, taut_version* version, taut_reply* reply) {
  return c::Use(world, reply, [&](LocalWorld& local, std::string&) {
    TAUT_RETURN_IF_ERROR(c::CheckNotNull("version", version));
    const taut::v1::Version now = local.version();
    *version = {.tick = now.tick(), .revision = now.revision(), .hash = now.hash()};
    return absl::OkStatus();
  });
}

taut_code taut_world_read(taut_world* world, const char* method, const void* request, size_t size,
                          taut_reply* reply) {
  return c::Use(world, reply, [&](LocalWorld& local, std::string& bytes) {
    TAUT_RETURN_IF_ERROR(c::CheckNotNull("method", method));
    const auto message = c::NewMessage(absl::StrCat(method, "Request"));
    if (message == nullptr) {
      return taut::FieldError(
          "method", absl::StrCat(taut::Quote(method), " is not one that only reads a world"));
    }
    TAUT_RETURN_IF_ERROR(c::Parse("request", request, size, *message));
    TAUT_ASSIGN_OR_RETURN(response, local.Read(*message));
    return c::Serialize(*response, bytes);
  });
}

taut_code taut_world_update_player(taut_world* world, const void* player, size_t size,
                                   taut_reply* reply) {
  return c::Use(world, reply, [&](LocalWorld& local, std::string& bytes) {
    taut::v1::Player message;
    TAUT_RETURN_IF_ERROR(c::Parse("player", player, size, message));
    return c::Serialize(local.UpdatePlayer(message), bytes);
  });
}
