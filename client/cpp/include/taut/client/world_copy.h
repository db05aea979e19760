#ifndef TAUT_CLIENT_WORLD_COPY_H_
#define TAUT_CLIENT_WORLD_COPY_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "taut/v1/watch.pb.h"

namespace taut::client {

struct Pose {
  std::array<double, 3> position{};              // of the body's origin
  std::array<float, 4> rotation = {0, 0, 0, 1};  // x, y, z, w
  bool operator==(const Pose&) const = default;
};

struct BodyCopy {
  Pose pose;
  v1::Activity activity = v1::ACTIVITY_AWAKE;
  // Zero for an exact state. Otherwise the pose is rounded, with this step, and the velocities are
  // not known.
  double step = 0;
  std::array<float, 3> linear_velocity{}, angular_velocity{};
  bool operator==(const BodyCopy&) const = default;
};

// What the snapshots of a stream add up to. It has no thread and no connection.
class WorldCopy {
 public:
  template <typename State>
  using ById = absl::flat_hash_map<uint32_t, State>;

  // For a whole snapshot. One that is malformed gives DATA_LOSS, and changes nothing.
  absl::Status Apply(const v1::WatchWorldResponse& snapshot);

  // Empty before the first snapshot.
  const std::optional<v1::Version>& version() const { return version_; }
  const ById<BodyCopy>& bodies() const { return bodies_; }
  const ById<v1::CharacterState>& characters() const { return characters_; }
  const ById<v1::VehicleState>& vehicles() const { return vehicles_; }
  const ById<v1::ConstraintState>& constraints() const { return constraints_; }
  const ById<v1::GroupState>& groups() const { return groups_; }

  // Interpolates between snapshots, and never extrapolates. It remembers those of the last second,
  // and at least four, but none from before a rewind or a full state. Empty for an unknown body.
  std::optional<Pose> PoseAt(uint32_t id, double tick) const;

  // To go on from here, which needs a version. Without `filtered` it must hold the whole world.
  v1::Resume ToResume(bool filtered) const;

 private:
  struct Sample {
    uint64_t tick = 0;
    Pose pose;
  };

  void Drop(const v1::WatchWorldResponse& snapshot);
  void Put(uint32_t id, const BodyCopy& body, uint64_t tick);
  void ForgetOldSamples(const v1::WatchWorldResponse& snapshot);

  std::optional<v1::Version> version_;
  ById<BodyCopy> bodies_;
  ById<v1::CharacterState> characters_;
  ById<v1::VehicleState> vehicles_;
  ById<v1::ConstraintState> constraints_;
  ById<v1::GroupState> groups_;

  std::vector<uint64_t> ticks_;       // of the snapshots that it remembers
  ById<std::vector<Sample>> trails_;  // of the bodies that changed in those
};

}  // namespace taut::client

#endif  // TAUT_CLIENT_WORLD_COPY_H_
