// A world as plain values, from which another process can build the same world.
#ifndef TAUT_EMBED_RECORD_H_
#define TAUT_EMBED_RECORD_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "taut/fields.h"
#include "taut/limits.h"
#include "taut/world.h"

namespace taut {

struct KinematicTarget {
  Frame pose;
  bool reached = false;  // so the coming tick stops it

  static constexpr void ListFields(auto& field) {
    field("pose", &KinematicTarget::pose);
    field("reached", &KinematicTarget::reached);
  }
};

struct BodyRecord {
  BodyDef def;  // with its present pose and velocities, and without `asleep`
  Activity activity = Activity::kAwake;
  std::optional<Vec3> force, torque;  // for the coming tick; absent if both are zero
  std::optional<KinematicTarget> target;
  std::optional<Activity> announced;  // what its sleep events last said

  static constexpr void ListFields(auto& field) {
    using T = BodyRecord;
    field("body", &T::def);
    field("activity", &T::activity);
    field("force", &T::force);
    field("torque", &T::torque);
    field("target", &T::target);
    field("announced", &T::announced);
  }
};

struct CharacterRecord {
  CharacterState state;
  CharacterInput input;

  static constexpr void ListFields(auto& field) {
    field("state", &CharacterRecord::state);
    field("input", &CharacterRecord::input);
  }
};

struct VehicleRecord {
  VehicleState state;
  VehicleInput input;

  static constexpr void ListFields(auto& field) {
    using T = VehicleRecord;
    field("state", &T::state);
    field("input", &T::input);
  }
};

struct ConstraintRecord {
  ConstraintDef def;
  LocalFrames frames;  // the definition's own anchors and axes are of the poses at its creation
  bool broken = false;
  bool mending = false;  // enabled again, and still drawing its bodies together

  static constexpr void ListFields(auto& field) {
    using T = ConstraintRecord;
    field("constraint", &T::def);
    field("frames", &T::frames);
    field("broken", &T::broken);
    field("mending", &T::mending);
  }
};

// What means the same in every simulation version. Each list ascends by id. A kind of object that
// is listed here is written, read and compared with the rest of a save.
struct ObjectRecords {
  using Pairs = std::vector<std::pair<BodyId, BodyId>>;

  WorldSettings settings;
  uint64_t tick = 0;
  NextIds next_ids;
  std::vector<GroupDef> groups;
  std::vector<BodyRecord> bodies;
  std::vector<CharacterRecord> characters;
  std::vector<ConstraintRecord> constraints;
  Pairs ignored_pairs;  // the lower id first
  // The `id` and `other_id` of each kContactBegan and kSensorEntered that is owed its end.
  Pairs contact_pairs, sensor_overlaps;
  std::vector<VehicleRecord> vehicles;

  static constexpr void ListFields(auto& field) {
    using T = ObjectRecords;
    field("settings", &T::settings);
    field("tick", &T::tick);
    field("next_ids", &T::next_ids);
    field("groups", &T::groups, {.item = "group", .max_items = limits::kMaxGroups});
    field("bodies", &T::bodies, {.item = "body", .max_items = limits::kMaxBodies});
    field("characters", &T::characters, {.item = "character", .max_items = limits::kMaxBodies});
    field("constraints", &T::constraints,
          {.item = "constraint", .max_items = limits::kMaxConstraints});
    field("ignored_pairs", &T::ignored_pairs, {.item = "ignored pair"});
    field("touches", &T::contact_pairs, {.item = "contact"});
    field("stays", &T::sensor_overlaps, {.item = "sensor overlap"});
    field("vehicles", &T::vehicles, {.item = "vehicle", .max_items = limits::kMaxBodies});
  }
};

// Shapes are apart, since a save stores each content once.
struct WorldRecord : ObjectRecords {
  std::vector<std::pair<ShapeId, std::shared_ptr<const Shape>>> shapes;
};

// Neither depends on the machine, or on where the world keeps its objects.
WorldRecord RecordOf(const World& world);
// All else that the world's future depends on, as bytes that only this kSimulationVersion reads.
std::string CachesOf(const World& world);

// With its caches the world continues bit for bit; without, it starts afresh from the same poses.
// It has nothing to report. Both arguments may be hostile: errors name a member of `record`, or
// "caches".
absl::StatusOr<World> Rebuild(const WorldRecord& record, std::optional<absl::string_view> caches);

// Passes on each value that differs between the caches of the objects that both worlds have, and
// with no field, each pair of bodies that one alone has caches for.
using CacheDifference = absl::FunctionRef<void(absl::string_view object, absl::string_view field,
                                               absl::string_view a, absl::string_view b)>;
void CompareCaches(const World& a, const World& b, CacheDifference found);

}  // namespace taut

#endif  // TAUT_EMBED_RECORD_H_
