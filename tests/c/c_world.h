#ifndef TAUT_TESTS_C_C_WORLD_H_
#define TAUT_TESTS_C_C_WORLD_H_

#include <memory>
#include <string>

#include "taut/errors.h"
#include "taut/taut.h"
#include "taut/v1/changes.pb.h"
#include "tests/support/messages.h"

namespace taut::test {

// A world of the C API and its reply, with codes as statuses.
class CWorld {
 public:
  explicit CWorld(const v1::Scene& scene, uint32_t history_ticks = 0, uint32_t threads = 1) {
    Must(Create(scene.SerializeAsString(), history_ticks, threads));
  }

  taut_world* get() const { return world_.get(); }
  taut_reply* reply() const { return reply_.get(); }

  absl::Status StatusOf(taut_code code) const {
    absl::Status status(static_cast<Code>(code), taut_reply_error(reply()));
    const std::string field = taut_reply_field(reply());
    if (!field.empty()) status.SetPayload(kFieldPayload, absl::Cord(field));
    return status;
  }
  absl::StatusOr<std::string> BytesOf(taut_code code) const {
    TAUT_RETURN_IF_ERROR(StatusOf(code));
    return std::string(taut_reply_data(reply()),
                       taut_reply_data(reply()) + taut_reply_size(reply()));
  }

  // These two replace the world, if they succeed.
  absl::Status Create(const std::string& scene, uint32_t history_ticks = 0, uint32_t threads = 1) {
    taut_world* made = get();
    const taut_code code =
        taut_world_create(scene.data(), scene.size(), history_ticks, threads, &made, reply());
    return Adopt(code, made);
  }
  absl::Status Load(const std::string& save) {
    taut_world* made = get();
    const taut_code code = taut_world_load(save.data(), save.size(), 1, &made, reply());
    return Adopt(code, made);
  }

  absl::StatusOr<std::string> Apply(const std::string& batch) const {
    return BytesOf(taut_world_apply(get(), batch.data(), batch.size(), reply()));
  }
  absl::Status Rewind(const std::string& rewind) const {
    return StatusOf(taut_world_rewind(get(), rewind.data(), rewind.size(), reply()));
  }
  absl::StatusOr<std::string> Read(const char* method, const std::string& request) const {
    return BytesOf(taut_world_read(get(), method, request.data(), request.size(), reply()));
  }
  absl::StatusOr<std::string> ParseJson(const char* type, const std::string& json) const {
    return BytesOf(taut_parse_json(type, json.data(), json.size(), reply()));
  }
  void Step(int ticks = 1) const {
    for (; ticks > 0; --ticks) Must(StatusOf(taut_world_step(get(), reply())));
  }
  v1::Changes Changes(bool with_bodies = true) const {
    v1::Changes changes;
    changes.ParseFromString(Must(BytesOf(taut_world_changes(get(), with_bodies, reply()))));
    return changes;
  }
  std::string Save() const { return Must(BytesOf(taut_world_save(get(), true, reply()))); }
  taut_version Version() const {
    taut_version version;
    Must(StatusOf(taut_world_version(get(), &version, reply())));
    return version;
  }

 private:
  absl::Status Adopt(taut_code code, taut_world* made) {
    EXPECT_EQ(made != nullptr, code == TAUT_OK);
    if (code == TAUT_OK) world_.reset(made);
    return StatusOf(code);
  }

  std::unique_ptr<taut_world, void (*)(taut_world*)> world_{nullptr, taut_world_destroy};
  std::unique_ptr<taut_reply, void (*)(taut_reply*)> reply_{taut_reply_create(),
                                                            taut_reply_destroy};
};

}  // namespace taut::test

#endif  // TAUT_TESTS_C_C_WORLD_H_
