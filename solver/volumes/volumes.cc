#include "solver/volumes/volumes.h"

#include <algorithm>
#include <variant>

#include "solver/broad_phase/filter.h"
#include "solver/core/work_meter.h"
#include "solver/queries/shape_queries.h"
#include "solver/volumes/submersion.h"

namespace taut {
namespace {

template <typename Kind>
const Kind* VolumeAs(const State& state, uint32_t slot) {
  return std::get_if<Kind>(&state.details[slot].properties.volume);
}

// The coefficient k u of a drag k u^2, at the speed u that it leaves after a tick. A light body
// would otherwise shoot out of the water before any drag acted.
float DragAfter(float k, float free_speed, float seconds_per_mass) {
  return k * 2 * free_speed / (1 + std::sqrt(1 + 4 * k * seconds_per_mass * free_speed));
}

}  // namespace

class Volumes::BodyInVolumes {
 public:
  BodyInVolumes(const State& state, uint32_t slot, Worker& worker)
      : state_(state),
        slot_(slot),
        body_(state.bodies[slot]),
        motion_(state.motions[slot]),
        worker_(worker) {}

  const Immersion& immersion() const { return out_; }
  const Vec3& torque() const { return torque_; }

  // As it will be turned in the middle of the tick.
  void AddThrust() {
    const BodyProperties& properties = state_.details[slot_].properties;
    const Quat rotation =
        FromRotationVector((state_.tick_seconds() / 2) * motion_.angular_velocity) *
        motion_.rotation;
    out_.force += Rotate(rotation, properties.constant_force);
    torque_ += Rotate(rotation, properties.constant_torque);
  }

  void AddVolumes() {
    const Vec3 gravity = Gravity();
    out_.force += (body_.gravity_scale / body_.inverse_mass) * (gravity - state_.settings.gravity);
    FindLayers(gravity);
    const float wet_volume =
        worker_.layers.empty() ? 0 : AddFluids(body_.gravity_scale * Length(gravity));
    for (const uint32_t slot : worker_.volumes) {
      const Wind* wind = VolumeAs<Wind>(state_, slot);
      if (wind == nullptr || !HoldsCenter(slot)) continue;
      const float volume = Max(body_.geometry->volume - wet_volume, 0);
      AddMedium(slot, wind->velocity, wind->density * volume, wind->drag, 0,
                volume * wind->density *
                    Rotate(motion_.rotation, body_.geometry->centroid - body_.local_center));
    }
    if (displaced_ > 0)
      SetDrag(body_.gravity_scale * state_.settings.gravity +
              body_.inverse_mass * (out_.force + motion_.force));
  }

 private:
  Placement PlaceFrom(const Position& from, uint32_t slot) const {
    const Position origin = Origin(state_.bodies[slot], state_.motions[slot]);
    return {state_.bodies[slot].geometry,
            {origin.x - from.x, origin.y - from.y, origin.z - from.z},
            state_.motions[slot].rotation};
  }

  bool HoldsCenter(uint32_t slot) const {
    return ClosestPoint(limits::kMinLength, PlaceFrom(motion_.center, slot)).has_value();
  }

  Vec3 Gravity() const {
    Vec3 sum;
    bool replaced = false;
    for (const uint32_t slot : worker_.volumes) {
      const GravityField* field = VolumeAs<GravityField>(state_, slot);
      if (field == nullptr || !HoldsCenter(slot)) continue;
      // From the mean of the times at which the sub-steps begin, so that an orbit keeps its energy.
      const float ahead = state_.tick_seconds() * (1 - 1.0F / state_.settings.substeps) / 2;
      const Vec3 inward = (Origin(state_.bodies[slot], state_.motions[slot]) - motion_.center) +
                          ahead * (state_.motions[slot].linear_velocity - motion_.linear_velocity);
      sum += Rotate(state_.motions[slot].rotation, field->acceleration) +
             (field->attraction / Max(Length(inward), limits::kMinLength)) * inward;
      replaced |= !field->additive;
    }
    return replaced ? sum : sum + state_.settings.gravity;
  }

  // A fluid counts where the plumb line through the body's centre passes through it. So a body on
  // the border of two that lie side by side is in one of them.
  void FindLayers(const Vec3& gravity) {
    worker_.layers.clear();
    up_ = LengthSquared(gravity) > 1e-12F ? -Normalized(gravity) : Vec3{0, 1, 0};
    const float reach = body_.outer_radius + limits::kMinLength;
    for (const uint32_t slot : worker_.volumes) {
      if (VolumeAs<Fluid>(state_, slot) == nullptr) continue;
      const auto end_towards = [&](float sign) {
        const auto hit = CastRay(Widen(-sign * up_), 2 * reach,
                                 PlaceFrom(motion_.center + sign * reach * up_, slot));
        return sign * (reach - (hit ? hit->distance : 2 * reach));
      };
      const Layer layer = {end_towards(-1), end_towards(1), slot};
      if (layer.bottom < layer.top) worker_.layers.push_back(layer);
    }
  }

  // Where fluids overlap, the densest is there.
  uint32_t FluidAt(float height) const {
    uint32_t found = kNone;
    for (const Layer& layer : worker_.layers) {
      if (height < layer.bottom || height > layer.top) continue;
      if (found == kNone ||
          VolumeAs<Fluid>(state_, layer.slot)->density > VolumeAs<Fluid>(state_, found)->density)
        found = layer.slot;
    }
    return found;
  }

  // Returns the volume that they hold. X and Y follow the body, so that a hull pitches about one.
  float AddFluids(float gravity) {
    const Mat3 own = ToMatrix(motion_.rotation);
    const Quat upright = TowardsDirection(up_) * Quat{0.5F, 0.5F, 0.5F, 0.5F};  // takes Z to X
    const Vec3 along = Unrotate(upright, std::fabs(Dot(own.x, up_)) < 0.7F ? own.x : own.z);
    const Quat heading = TowardsDirection({along.x, 0, -along.y});  // about Y, in place of Z
    const Quat frame = upright * Quat{0, 0, heading.y, heading.w};
    out_.axes = ToMatrix(frame);
    PlacedShape shape = Place(body_, motion_, motion_.center);
    shape = {shape.geometry, Unrotate(frame, shape.position), Conjugate(frame) * shape.rotation};

    std::vector<float>& levels = worker_.levels;
    levels.clear();
    for (const Layer& layer : worker_.layers)
      levels.insert(levels.end(), {layer.bottom, layer.top});
    std::ranges::sort(levels);
    SpendWork(levels.size() * levels.size() / 8);
    Submersion mass, below = SubmersionOf(shape, levels[0]);
    float volume = 0;
    for (size_t i = 1; i < levels.size(); ++i) {
      if (levels[i] == levels[i - 1]) continue;
      const Submersion above = SubmersionOf(shape, levels[i]);
      Submersion slab = above;
      slab.Add(-1, std::exchange(below, above));
      const uint32_t slot = FluidAt((levels[i - 1] + levels[i]) / 2);
      if (slot == kNone || !(slab.volume > 0)) continue;
      const Fluid& fluid = *VolumeAs<Fluid>(state_, slot);
      mass.Add(fluid.density, slab);
      volume += slab.volume;
      out_.wave_damping = fluid.wave_damping;
      AddMedium(slot, fluid.current, fluid.density * slab.volume, fluid.drag, fluid.viscous_drag,
                fluid.density * Rotate(out_.axes, slab.moment));
    }
    AddBuoyancy(mass, gravity);
    return volume;
  }

  // `mass` has each part of the volume times its fluid's density.
  void AddBuoyancy(const Submersion& mass, float gravity) {
    out_.force += (gravity * mass.volume) * up_;
    torque_ += Cross(Rotate(out_.axes, mass.moment), gravity * up_);
    if (!(gravity > 0)) return;
    // A body whose buoyancy acts above its centre swings like a pendulum.
    Vec3 tilt = Splat(Max(mass.moment.z, 0));
    if (mass.area > 0) {
      const Vec3 center = Scale((1 / mass.area) * mass.area_moment, {1, 1, 0});
      out_.waterline = Rotate(
          out_.axes, Min(Max(center, Splat(-body_.outer_radius)), Splat(body_.outer_radius)));
      tilt += Max(mass.area_inertia - mass.area * Scale(center, center), {});
    }
    out_.stiffness = gravity * Vec3{tilt.y, tilt.x, Max(mass.area, 0)};
  }

  void AddMedium(uint32_t slot, const Vec3& current, float displaced, float drag,
                 float viscous_drag, const Vec3& moment) {
    const BodyMotion& medium = state_.motions[slot];
    const Vec3 flow = Rotate(medium.rotation, current) + medium.linear_velocity +
                      Cross(medium.angular_velocity, motion_.center - medium.center);
    displaced_ += displaced;
    quadratic_ += drag * displaced;
    viscous_ += viscous_drag * displaced;
    out_.flow += displaced * flow;
    out_.drag_arm += moment;
  }

  // The body counts as a box with its own volume and proportions. Along an axis it presents the
  // area volume / length, and about one it meets  drag rho w^2 (A_y l_z^3 + A_z l_y^3) / 64.
  void SetDrag(const Vec3& acceleration) {
    out_.drags = true;
    out_.flow = (1 / displaced_) * out_.flow;
    out_.drag_arm = (1 / displaced_) * out_.drag_arm;
    const float seconds = state_.tick_seconds();
    const Vec3 size = Size(body_.geometry->bounds);
    const Vec3 velocity =
        motion_.linear_velocity + Cross(motion_.angular_velocity, out_.drag_arm) - out_.flow;
    // Where forces cancel, as under a load, the speed after a tick is overrated by one tick's gain.
    const Vec3 free = velocity + seconds * acceleration;
    const auto linear = [&](float length) {
      return viscous_ +
             DragAfter(quadratic_ / (2 * length), Length(free), seconds * body_.inverse_mass);
    };
    out_.linear_drag = {linear(size.x), linear(size.y), linear(size.z)};
    const Vec3 spin = Abs(Unrotate(motion_.rotation, motion_.angular_velocity));
    const auto angular = [&](float moment, float rate, float a, float b) {
      return viscous_ * moment + quadratic_ * rate * (a * a * a / b + b * b * b / a) / 64;
    };
    const Symmetric3& inertia = body_.geometry->unit_inertia;
    out_.angular_drag = {angular(inertia.xx, spin.x, size.y, size.z),
                         angular(inertia.yy, spin.y, size.x, size.z),
                         angular(inertia.zz, spin.z, size.x, size.y)};
  }

  const State& state_;
  uint32_t slot_;
  const Body& body_;
  const BodyMotion& motion_;
  Worker& worker_;
  Vec3 up_, torque_;
  float displaced_ = 0, quadratic_ = 0, viscous_ = 0;  // kg, and that times each coefficient
  Immersion out_;
};

bool Volumes::Apply(State& state) {
  if (state.feature_counts.volumes + state.feature_counts.thrusters == 0) return false;
  immersions_.resize(state.bodies.slots());
  workers_.Prepare();
  const auto apply = [&](uint32_t slot, Worker& worker) {
    const Body& body = state.bodies[slot];
    worker.volumes.clear();
    if (state.feature_counts.volumes > 0 && body.solid() && body.geometry != nullptr)
      query_(state.tree(BroadPhaseLayer::kSensors), state.proxies[slot].bounds, worker.volumes);
    SpendWork(worker.volumes.size());
    std::erase_if(worker.volumes, [&](uint32_t other) {
      return !state.bodies[other].volume || !PassesFilters(state, other, slot);
    });
    immersions_[slot] = {};
    if (worker.volumes.empty() && !body.thrusts) return;
    std::ranges::sort(worker.volumes, {}, [&](uint32_t other) { return state.bodies[other].id; });
    BodyInVolumes in(state, slot, worker);
    if (body.thrusts) in.AddThrust();
    if (!worker.volumes.empty()) in.AddVolumes();
    immersions_[slot] = in.immersion();
    BodyMotion& motion = state.motions.Edit(slot);
    motion.force += in.immersion().force;
    motion.torque += in.torque();
    const bool drifts =
        in.immersion().flow != Vec3{} && state.pairs.Degree(slot) + state.joints.Degree(slot) == 0;
    if (body.thrusts || drifts) motion.still_seconds = 0;
  };
  ParallelFor(state.awake_bodies.size(), 128, [&](uint32_t begin, uint32_t end) {
    for (const AwakeBody& body : std::span(state.awake_bodies.data() + begin, end - begin)) {
      if (state.bodies[body.slot].dynamic()) apply(body.slot, workers_.local());
    }
  });
  return true;
}

}  // namespace taut
