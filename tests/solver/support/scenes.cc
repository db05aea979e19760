#include "tests/solver/support/scenes.h"

#include <array>

namespace taut::testing {
namespace {

constexpr Vec3 kDown = {0, -1, 0};

Position InLayers(int index, int side, float spacing, float layer_height, const Position& bottom) {
  const int row = index / side % side;
  const int layer = index / (side * side);
  const float middle = (side - 1) / 2.0F;
  return bottom +
         Vec3{spacing * (index % side - middle), layer_height * layer, spacing * (row - middle)};
}

ShapeId Rock(Builder& builder, Random& random) {
  ConvexHullDef hull;
  for (int i = 0; i < 16; ++i) hull.points.push_back(0.5F * Normalized(random.Within(1)));
  return builder.Add(hull);
}

// Hangs straight down from `top`: a swivel, then a hinge.
void AddLimb(Builder& builder, ShapeId bone, BodyId trunk, const Position& top, uint32_t puppet) {
  const auto add = [&](float drop) {
    return builder.Add({.properties = {.shape = bone, .mass = 4, .no_collide_group = puppet},
                        .position = top + drop * kDown});
  };
  const BodyId upper = add(0.2F);
  builder.Join(trunk, upper, RagdollDef{top, kDown, 1.1F, Limit{-0.5F, 0.5F}});
  builder.Join(upper, add(0.6F), HingeDef{top + 0.4F * kDown, {1, 0, 0}, Limit{0, 2.2F}});
}

}  // namespace

void AddWall(Builder& builder, ShapeId cube, float edge, int levels, const Position& corner) {
  for (int level = 0; level < levels; ++level) {
    for (int i = 0; i < levels - level; ++i) {
      builder.Dynamic(cube, corner + edge * Vec3{1.06F * (i + level / 2.0F), level + 0.5F, 0});
    }
  }
}

void AddPyramid(Builder& builder, int levels) {
  const ShapeId cube = builder.Cube();
  for (int side = levels; side > 0; --side) {
    for (int i = 0; i < side * side; ++i) {
      builder.Dynamic(cube, InLayers(i, side, 1.08F, 0, {0, levels - side + 0.5, 0}));
    }
  }
}

float DishHeight(float x, float z) {
  // A quaternion's sine and cosine are the solver's own, so they are the same everywhere.
  const float ripple = FromRotationVector({x, 0, 0}).x * FromRotationVector({z, 0, 0}).w;
  return 0.004F * (x * x + z * z) + 0.4F * ripple;
}

void AddDish(Builder& builder, int cells) {
  builder.Static(builder.Add(Terrain(cells, 1, DishHeight)), {});
}

void AddRubble(Builder& builder, int count, int side, const Position& bottom) {
  Random random(11);
  const std::array shapes = {builder.Sphere(0.35F), builder.Box(0.45F, 0.25F, 0.35F),
                             builder.Capsule(0.2F, 0.3F), Rock(builder, random),
                             Rock(builder, random)};
  for (int i = 0; i < count; ++i) {
    builder.Add({.properties = {.shape = shapes[random.Below(shapes.size())],
                                .restitution = random.OneIn(10) ? 0.4F : 0},
                 .position = InLayers(i, side, 1.3F, 1.3F, bottom),
                 .rotation = random.Rotation(),
                 .angular_velocity = random.Within(2)});
  }
}

void AddPuppets(Builder& builder, int count, int side, const Position& bottom) {
  Random random(12);
  const ShapeId torso = builder.Capsule(0.15F, 0.2F);
  const ShapeId head = builder.Capsule(0.1F, 0.02F);
  const ShapeId bone = builder.Capsule(0.06F, 0.14F);
  for (int i = 0; i < count; ++i) {
    const Position feet = InLayers(i, side, 4, 2.2F, bottom) + random.Within(0.15F);
    const uint32_t puppet = i + 1;
    const BodyId trunk =
        builder.Add({.properties = {.shape = torso, .mass = 30, .no_collide_group = puppet},
                     .position = feet + Vec3{0, 1.2F, 0},
                     .linear_velocity = random.Within(1)});
    const BodyId skull =
        builder.Add({.properties = {.shape = head, .mass = 5, .no_collide_group = puppet},
                     .position = feet + Vec3{0, 1.7F, 0}});
    builder.Join(trunk, skull,
                 RagdollDef{feet + Vec3{0, 1.55F, 0}, -kDown, 0.6F, Limit{-0.8F, 0.8F}});
    for (const float sign : {-1.0F, 1.0F}) {
      AddLimb(builder, bone, trunk, feet + Vec3{0.22F * sign, 1.45F, 0}, puppet);
      AddLimb(builder, bone, trunk, feet + Vec3{0.1F * sign, 0.85F, 0}, puppet);
    }
  }
}

BodyId AddChain(Builder& builder, int links, const Position& start, GroupId group) {
  const ShapeId link = builder.Box(0.25F, 0.08F, 0.08F);
  BodyId last = kWorldBody;
  for (int i = 0; i < links; ++i) {
    const BodyId body = builder.Dynamic(link, start + Vec3{0.5F * i + 0.25F, 0, 0});
    builder.Join(last, body, BallSocketDef{start + Vec3{0.5F * i, 0, 0}}, group);
    last = body;
  }
  return last;
}

void AddSheet(Builder& builder, int side) {
  const ShapeId bead = builder.Sphere(0.15F);
  std::vector<BodyId> row(side, kWorldBody);
  for (int z = 0; z < side; ++z) {
    for (int x = 0; x < side; ++x) {
      const Position center = {0.4 * x, 0, 0.4 * z};
      const BodyId body = builder.Dynamic(bead, center);
      builder.Join(row[x], body, BallSocketDef{center - Vec3{0, 0, 0.2F}});
      if (x > 0) builder.Join(row[x - 1], body, BallSocketDef{center - Vec3{0.2F, 0, 0}});
      row[x] = body;
    }
  }
}

void AddDrum(Builder& builder, float half_size, const Position& center) {
  const ShapeId wall = builder.Box(half_size + 1, 0.5F, half_size + 1);
  const float quarter = kPi / 2;
  for (const Vec3& turn : {Vec3{}, Vec3{0, 0, quarter}, Vec3{0, 0, kPi}, Vec3{0, 0, -quarter},
                           Vec3{quarter, 0, 0}, Vec3{-quarter, 0, 0}}) {
    const Quat rotation = FromRotationVector(turn);
    // A body turns about its centre of mass, so each wall has that on the drum's axis.
    const Vec3 inward = {0, half_size + 0.5F, 0};
    builder.Add(
        {.properties = {.shape = wall, .motion = Motion::kKinematic, .center_of_mass = inward},
         .position = center - Rotate(rotation, inward),
         .rotation = rotation,
         .angular_velocity = {0, 0, 0.5F}});
  }
}

}  // namespace taut::testing
