#include "solver/characters/ground_snap.h"

#include "solver/characters/landing.h"
#include "solver/contacts/manifolds_of.h"
#include "solver/geometry/materials.h"

namespace taut {
namespace {

// A smaller gap is left to its contact, whose manifold can then be reused.
constexpr float kLeastSnap = 2e-4F;    // m
constexpr float kPartingSpeed = 0.1F;  // m/s
constexpr float kLeastBoost = 0.5F;    // m/s^2

class GroundSnapper {
 public:
  GroundSnapper(const State& state, Character& character, const Walker& walker,
                Surroundings& around)
      : state_(state),
        character_(character),
        walker_(walker),
        around_(around),
        stance_(state, character),
        velocity_(state.motions[character.body].linear_velocity) {}

  void Run() {
    if (walker_.borne_up) return;
    around_.Gather(state_, character_);
    const bool clings = character_.grounded() && !IsHoisted();
    const Vec3 walk = walker_.velocity - character_.carried;
    velocity_ -= Dot(stance_.gradient - stance_.tread_gradient, walk) * stance_.up;
    if (!character_.grounded()) TakeBackBoost();
    if (FindFooting(clings) || !clings) return;
    // Running down to a ledge does not throw it downwards.
    velocity_ -= Min(Dot(stance_.tread_gradient, walk), 0) * stance_.up;
  }

  void RunFirst() {
    around_.Gather(state_, character_);
    FindFooting(/*clings=*/false);
  }

  const Vec3& shift() const { return shift_; }
  const Vec3& velocity() const { return velocity_; }

 private:
  // Its round end turns forward speed into upward speed at an edge or a slope. Only something that
  // moves or bounces may throw it higher than it was going.
  void TakeBackBoost() {
    const Body& body = state_.bodies[character_.body];
    const Vec3 free =
        walker_.velocity + (state_.tick_seconds() * body.gravity_scale) * state_.settings.gravity;
    const float boost = stance_.Height(velocity_) - Max(stance_.Height(free), 0);
    if (boost <= kLeastBoost * state_.tick_seconds() || state_.joints.Degree(character_.body) > 0)
      return;
    bool thrown = false;
    ForEachManifoldOf(state_, character_.body, [&](uint32_t other, const Manifold& manifold) {
      thrown |= state_.bodies[other].awake() || manifold.restitution > 0;
    });
    if (!thrown) velocity_ -= boost * stance_.up;
  }

  // Returns whether it is grounded.
  bool FindFooting(bool clings) {
    const float touching = around_.skin();
    const float depth =
        touching + (clings ? character_.properties.snap_distance + walker_.lift : 0);
    const std::optional<Landing> landing = Drop(around_, stance_, {}, depth, 0, Obstacle::kLoose);
    if (landing) {
      Land(*landing, clings);
    } else {
      LeaveGround(character_);
    }
    return character_.grounded();
  }

  void Land(const Landing& landing, bool clings) {
    const Position point = state_.motions[character_.body].center + Narrow(landing.hit.point);
    const Vec3 ground_velocity =
        VelocityAt(state_, landing.ground->slot, point) +
        SurfaceVelocityOf(state_, landing.ground->slot, landing.hit.normal);
    const auto parts = [&](const Vec3& velocity, const Vec3& normal) {
      return !clings && Dot(velocity - ground_velocity, normal) > kPartingSpeed;
    };
    if (parts(velocity_, landing.hit.normal)) return LeaveGround(character_);
    const float highest = stance_.Height(landing.center) - HalfLength(around_.capsule()) +
                          character_.properties.step_height;
    if (const auto tread = TreadOf(around_, character_, stance_, landing, highest)) {
      // A jump that brushes an edge on its way up goes on.
      if (parts(walker_.velocity, *tread) && parts(velocity_, *tread))
        return LeaveGround(character_);
      return Stand(landing, *tread, landing.hit.normal, ground_velocity);
    }
    if (landing.drop > around_.skin()) return LeaveGround(character_);
    if (IsStill(ground_velocity) && IsWedged(around_, stance_, landing.hit.normal)) {
      return Stand(landing, stance_.up, stance_.up, ground_velocity);
    }
    Touch(Footing::kSliding, landing, landing.hit.normal, landing.hit.normal, ground_velocity);
  }

  bool IsHoisted() const {
    return state_.joints.Degree(character_.body) > 0 &&
           stance_.Height(velocity_ - walker_.velocity) > kPartingSpeed;
  }

  bool IsStill(const Vec3& ground_velocity) const {
    const float fall = state_.bodies[character_.body].gravity_scale * state_.tick_seconds() *
                       -stance_.Height(state_.settings.gravity);
    const auto is_still = [&](const Vec3& velocity) {
      return std::fabs(stance_.Height(velocity - ground_velocity)) < 0.05F * fall;
    };
    return is_still(velocity_) && is_still(walker_.velocity);
  }

  void Touch(Footing footing, const Landing& landing, const Vec3& normal, const Vec3& support,
             const Vec3& ground_velocity) {
    const Material& material = MaterialOf(*landing.place.geometry, landing.hit.part);
    CharacterState& reported = character_.state;
    reported.footing = footing;
    reported.ground = landing.ground->id;
    reported.ground_material =
        material.id.value_or(state_.details[landing.ground->slot].properties.material);
    reported.ground_normal = normal;
    reported.ground_velocity = ground_velocity;
    character_.support = support;
  }

  void Stand(const Landing& landing, const Vec3& normal, const Vec3& support,
             const Vec3& ground_velocity) {
    const bool dynamic = state_.bodies[landing.ground->slot].dynamic();
    // Without friction, a slope has turned some of its fall into a slide.
    if (!character_.grounded()) velocity_ += stance_.Level(walker_.velocity - velocity_);
    const bool is_new = !character_.grounded() || landing.ground->id != character_.state.ground;
    if (is_new && MassShare(state_, character_, landing.ground->slot) == 1) {
      character_.carried = ground_velocity;
    }
    Touch(Footing::kGrounded, landing, normal, support, ground_velocity);
    if (landing.drop > kLeastSnap) shift_ = -landing.drop * stance_.up;

    const Vec3 gradient = Stance(state_, character_).tread_gradient;
    const float excess =
        stance_.Height(velocity_ - ground_velocity) -
        Dot(gradient, velocity_ - (dynamic ? ground_velocity : character_.carried));
    if (dynamic && !(excess > 0 && landing.drop > kLeastSnap)) return;
    // Following a light body down would drive it on faster, and so on without end.
    const bool light = MassShare(state_, character_, landing.ground->slot) < 1;
    velocity_ -= (light ? Clamp(stance_.Height(velocity_), 0, excess) : excess) * stance_.up;
  }

  const State& state_;
  Character& character_;
  const Walker& walker_;
  Surroundings& around_;
  const Stance stance_;
  Vec3 shift_, velocity_;
};

}  // namespace

Snap SnapToGround(const State& state, Character& character, const Walker& walker,
                  Surroundings& around) {
  GroundSnapper snapper(state, character, walker, around);
  snapper.Run();
  return {snapper.shift(), snapper.velocity()};
}

void FindFirstFooting(const State& state, Character& character, const Walker& walker,
                      Surroundings& around) {
  GroundSnapper(state, character, walker, around).RunFirst();
}

}  // namespace taut
