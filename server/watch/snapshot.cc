#include "server/watch/snapshot.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "server/simulation/changes/encode_changes.h"
#include "server/watch/limits.h"

namespace taut::watch {
namespace {

using simulation::ChangeLists;

struct RotationFormat {
  size_t bytes;
  uint32_t scale;  // the greatest for which (2 * scale + 1)^3 fits
};
constexpr RotationFormat kFine = {5, 5160}, kCoarse = {4, 812};

size_t VarintBytes(uint64_t value) { return (std::bit_width(value | 1) + 6) / 7; }
uint64_t ZigZag(int64_t value) { return value < 0 ? -2 * value - 1 : 2 * value; }

// Returns the bytes that it takes, but for the first body's position, which counts as overhead.
size_t SetPositions(std::span<const BodyState> bodies, double step, v1::MovingBodies& out) {
  auto& deltas = *out.mutable_position_deltas();
  deltas.Clear();
  deltas.Reserve(3 * bodies.size());
  out.set_step(step);
  size_t bytes = 0;
  std::array<int64_t, 3> previous{};
  for (const BodyState& body : bodies) {
    const std::array coordinates = {body.position.x, body.position.y, body.position.z};
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t steps = std::llrint(coordinates[axis] / step);
      const int64_t delta = steps - std::exchange(previous[axis], steps);
      deltas.AddAlreadyReserved(delta);
      if (&body != &bodies.front()) bytes += VarintBytes(ZigZag(delta));
    }
  }
  return bytes;
}

// A stereographic projection: unlike the three smallest components, it needs no square root and no
// bits to say which is left out.
void SetRotations(std::span<const BodyState> bodies, RotationFormat format, v1::MovingBodies& out) {
  out.set_rotation_scale(format.scale);
  out.mutable_rotations()->resize(bodies.size() * format.bytes);
  char* next = out.mutable_rotations()->data();
  for (const BodyState& body : bodies) {
    const Quat& q = body.rotation;
    const double factor = std::copysign(format.scale / (1.0 + std::abs(q.w)), q.w);
    uint64_t number = 0;
    for (const float component : {q.z, q.y, q.x}) {
      number = number * (2 * format.scale + 1) + (std::llrint(component * factor) + format.scale);
    }
    for (size_t i = 0; i < format.bytes; ++i) *next++ = static_cast<char>(number >> (8 * i));
  }
}

// Moves the lists of a snapshot into messages, as far as each has room.
class MessageSplitter {
 public:
  explicit MessageSplitter(const Snapshot& snapshot)
      : rest_(simulation::ListsOf(snapshot.changes)),
        moving_(snapshot.moving_bodies),
        entered_(snapshot.entered_bodies),
        left_(snapshot.left_bodies),
        left_constraints_(snapshot.left_constraints),
        precision_(snapshot.precision) {}

  v1::WatchWorldResponse NextPart() {
    room_ = kMaxItemsPerMessage;
    more_ = false;
    v1::WatchWorldResponse part;
    *part.mutable_changes() = simulation::Encode(TakeChanges());
    if (const auto moving = Take(moving_); !moving.empty()) {
      *part.add_moving_bodies() = Quantize(moving, precision_);
    }
    TakeIds(entered_, *part.mutable_entered_bodies());
    TakeIds(left_, *part.mutable_left_bodies());
    TakeIds(left_constraints_, *part.mutable_left_constraints());
    part.set_more(more_);
    return part;
  }

 private:
  ChangeLists TakeChanges() {
    constexpr size_t kItemsPerDrop = 4;  // each holds four texts
    constexpr size_t kItemsPerVehicle = limits::kMaxWheels;
    return {.bodies = Take(rest_.bodies),
            .removed_bodies = Take(rest_.removed_bodies),
            .constraints = Take(rest_.constraints),
            .removed_constraints = Take(rest_.removed_constraints),
            .groups = Take(rest_.groups),
            .removed_groups = Take(rest_.removed_groups),
            .characters = Take(rest_.characters),
            .vehicles = Take(rest_.vehicles, kItemsPerVehicle),
            .events = Take(rest_.events),
            .dropped_batches = Take(rest_.dropped_batches, kItemsPerDrop),
            .corrected_bodies = Take(rest_.corrected_bodies),
            .retracted_events = Take(rest_.retracted_events),
            .retracted_drops = Take(rest_.retracted_drops, kItemsPerDrop),
            .correction = rest_.correction};
  }

  void TakeIds(std::span<const uint32_t>& ids, google::protobuf::RepeatedField<uint32_t>& out) {
    const std::span<const uint32_t> taken = Take(ids);
    out.Add(taken.begin(), taken.end());
  }

  template <typename Item>
  std::span<const Item> Take(std::span<const Item>& items, size_t items_each = 1) {
    const std::span<const Item> taken = items.first(std::min(items.size(), room_ / items_each));
    items = items.subspan(taken.size());
    room_ -= taken.size() * items_each;
    more_ = more_ || !items.empty();
    return taken;
  }

  ChangeLists rest_;
  std::span<const BodyState> moving_;
  std::span<const uint32_t> entered_, left_, left_constraints_;
  double precision_;
  size_t room_ = 0;
  bool more_ = false;
};

}  // namespace

v1::MovingBodies Quantize(std::span<const BodyState> bodies, double precision) {
  v1::MovingBodies moving;
  size_t room = kMaxBytesPerMovingBody * bodies.size();
  moving.mutable_id_deltas()->Reserve(bodies.size());
  BodyId previous = 0;
  for (const BodyState& body : bodies) {
    const uint32_t delta = body.id - std::exchange(previous, body.id);
    moving.add_id_deltas(delta);
    room -= VarintBytes(delta);
  }
  // It ends, since an id, a coarse rotation and three small deltas take at most 12 bytes.
  for (double step = precision;; step *= 2) {
    const size_t bytes = SetPositions(bodies, step, moving);
    for (const RotationFormat format : {kFine, kCoarse}) {
      if (bytes + format.bytes * bodies.size() > room) continue;
      SetRotations(bodies, format, moving);
      return moving;
    }
  }
}

EncodedSnapshotPtr EncodeSnapshot(const Snapshot& snapshot) {
  auto encoded = std::make_shared<EncodedSnapshot>();
  encoded->tick = snapshot.version.tick();
  encoded->entered_bodies = snapshot.entered_bodies.size();
  MessageSplitter splitter(snapshot);
  for (bool more = true; more;) {
    v1::WatchWorldResponse part = splitter.NextPart();
    more = part.more();
    *part.mutable_version() = snapshot.version;
    if (encoded->messages.empty()) {
      part.mutable_changes()->set_full(snapshot.full);
      part.set_history_gone(snapshot.history_gone);
      part.set_request_number(snapshot.request_number);
      part.set_tick_rate(snapshot.tick_rate);
    }
    if (!more) part.mutable_changes()->set_lost_events(snapshot.changes.lost_events);
    encoded->messages.push_back(std::make_shared<std::string>(part.SerializeAsString()));
  }
  return encoded;
}

}  // namespace taut::watch
