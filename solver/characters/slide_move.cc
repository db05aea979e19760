#include "solver/characters/slide_move.h"

#include <algorithm>
#include <array>

#include "solver/characters/landing.h"

namespace taut {
namespace {

constexpr size_t kMaxRounds = 8;
// A capsule must get this many skins past where it meets a step, or the slim one misses the edge.
constexpr float kLeastFoothold = 2;
constexpr float kOverhang = 0.5F;  // the sine of an angle that no step has

// A level move x must have normal . x >= least. Standing still always does.
struct Wall {
  Vec3 normal;
  float least = 0;
};

// The nearest move to `wanted` that the walls allow. In a plane that is on one wall, or on two.
Vec3 NearestAllowed(const Vec3& wanted, std::span<const Wall> walls) {
  const float slop = 1e-5F * Length(wanted);
  Vec3 best;
  const auto consider = [&](const Vec3& move) {
    const auto allows = [&](const Wall& wall) {
      return Dot(wall.normal, move) >= wall.least - slop;
    };
    if (LengthSquared(move - wanted) < LengthSquared(best - wanted) &&
        std::ranges::all_of(walls, allows)) {
      best = move;
    }
  };
  consider(wanted);
  for (size_t i = 0; i < walls.size(); ++i) {
    const Wall& wall = walls[i];
    const Vec3 on_wall = wanted + (wall.least - Dot(wall.normal, wanted)) * wall.normal;
    consider(on_wall);
    for (const Wall& other : walls.first(i)) {
      const Vec3 along = other.normal - Dot(other.normal, wall.normal) * wall.normal;
      if (LengthSquared(along) < 1e-8F) continue;
      consider(on_wall +
               ((other.least - Dot(other.normal, on_wall)) / LengthSquared(along)) * along);
    }
  }
  return best;
}

class Planner {
 public:
  Planner(Surroundings& around, const Character& character, const Stance& stance)
      : around_(around), character_(character), stance_(stance) {}

  SlideMove Plan(const Vec3& wanted) {
    // A little above ground that it moves along, whose tilt it knows only so well.
    const float clearance = stance_.Walkable(character_.support) ? around_.skin() / 8 : 0;
    Vec3 way = wanted;
    for (size_t round = 0; round < kMaxRounds && way != Vec3{}; ++round) {
      SlideMove tried = {way, clearance};
      std::optional<Encounter> met = FirstInTheWay(tried);
      if (!met) break;
      if (const std::optional<SlideMove> step = StepOnto(way, *met)) {
        tried = *step;
        met = FirstInTheWay(tried);
        // The solver takes it over a bump between the two ends.
        if (!met || stance_.Walkable(met->hit.normal)) return tried;
      }
      if (met->neighbor->obstacle == Obstacle::kSturdy) {
        met->neighbor->obstacle = Obstacle::kLoose;
        continue;
      }
      if (!AddWall(tried.way, *met)) break;
      way = NearestAllowed(wanted, std::span(walls_).first(wall_count_));
    }
    return {way};
  }

 private:
  std::optional<Encounter> FirstInTheWay(const SlideMove& slide) {
    return around_.Advance(slide.lift * stance_.up, stance_.AlongGround(slide.way));
  }

  // The wall is upright whatever the surface, so that pushing at a steep slope gains no height.
  bool AddWall(const Vec3& way, const Encounter& met) {
    const Vec3& normal = met.hit.normal;
    const Vec3 level = stance_.Level(normal) + stance_.Height(normal) * stance_.gradient;
    const float size = Length(level);
    if (size < 1e-3F) return false;
    // What comes at the character is left to push it.
    walls_[wall_count_++] = {(1 / size) * level, Min((Dot(level, way) + met.overshoot) / size, 0)};
    return true;
  }

  // It comes down from above where the move ends.
  std::optional<SlideMove> StepOnto(Vec3 way, const Encounter& met) {
    const float skin = around_.skin();
    const float step_height = character_.properties.step_height;
    const float highest = stance_.Height(FootOf(character_, stance_)) + step_height;
    const bool is_ramp = stance_.Walkable(met.hit.normal);
    if (stance_.Height(met.hit.normal) < -kOverhang) return std::nullopt;
    if (!is_ramp && stance_.Walkable(character_.support)) way = WithFoothold(way, met);

    const Vec3 end = around_.overrun() * stance_.AlongGround(way);
    const float ramp_rise = around_.overrun() * Length(way) * stance_.SteepestGradient() + skin;
    const float raise = step_height + ramp_rise - Min(stance_.Height(end), 0);
    const std::optional<Landing> landing = Drop(around_, stance_, end + raise * stance_.up,
                                                raise + skin, around_.overrun(), Obstacle::kSturdy);
    if (!landing) return std::nullopt;
    const float rise = Max(raise - landing->drop, 0);
    // It has come down beside a wall, on the floor that it is on.
    if (!is_ramp && rise < skin && stance_.Walkable(landing->hit.normal)) return std::nullopt;
    const bool low = stance_.Height(Narrow(landing->hit.point)) <= highest + skin;
    if (!low && !(is_ramp && stance_.Height(landing->center) <= ramp_rise)) return std::nullopt;
    if (!TreadOf(around_, character_, stance_, *landing, highest)) return std::nullopt;
    const float lift = rise + skin / 2;
    if (!HasHeadroom(lift)) return std::nullopt;
    return SlideMove{way, lift};
  }

  Vec3 WithFoothold(const Vec3& way, const Encounter& met) const {
    const Vec3 outward = Normalized(stance_.Level(met.hit.normal));
    return way - Max(kLeastFoothold * around_.skin() - met.overshoot, 0) * outward;
  }

  bool HasHeadroom(float lift) const {
    return std::ranges::none_of(around_.neighbors(), [&](Neighbor& neighbor) {
      return neighbor.obstacle != Obstacle::kLoose &&
             around_.Cast(around_.slim(), {}, lift * stance_.up, neighbor, 0);
    });
  }

  Surroundings& around_;
  const Character& character_;
  const Stance& stance_;
  std::array<Wall, kMaxRounds> walls_;
  size_t wall_count_ = 0;
};

}  // namespace

SlideMove PlanSlideMove(Surroundings& around, const Character& character, const Stance& stance,
                        const Vec3& wanted) {
  return Planner(around, character, stance).Plan(wanted);
}

}  // namespace taut
