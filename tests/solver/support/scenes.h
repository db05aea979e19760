// Scenes that the tests run small and the benchmark runs large.
#ifndef TAUT_TESTS_SOLVER_SUPPORT_SCENES_H_
#define TAUT_TESTS_SOLVER_SUPPORT_SCENES_H_

#include "tests/solver/support/builder.h"

namespace taut::testing {

// A triangle of cubes, one cube thick, standing on y = 0.
void AddWall(Builder& builder, ShapeId cube, float edge, int levels, const Position& corner);
// A square pyramid of 1 m cubes.
void AddPyramid(Builder& builder, int levels);

// A dish with ripples, as a mesh of 1 m cells, and its height at a point.
void AddDish(Builder& builder, int cells);
float DishHeight(float x, float z);

// Spheres, boxes, capsules and hulls in layers of `side` x `side`, turned and spinning at random.
void AddRubble(Builder& builder, int count, int side, const Position& bottom);

// Ten capsules with ragdoll joints and hinges.
void AddPuppets(Builder& builder, int count, int side, const Position& bottom);

// Level along X from a ball socket on the world. Returns the last link.
BodyId AddChain(Builder& builder, int links, const Position& start, GroupId group = 0);

// A level sheet of spheres and ball sockets, held along one edge.
void AddSheet(Builder& builder, int side);

// A closed box of kinematic walls, turning about Z.
void AddDrum(Builder& builder, float half_size, const Position& center = {});

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_SUPPORT_SCENES_H_
