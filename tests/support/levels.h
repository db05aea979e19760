// Large shapes, and a prefab.
#ifndef TAUT_TESTS_SUPPORT_LEVELS_H_
#define TAUT_TESTS_SUPPORT_LEVELS_H_

#include "taut/v1/scene.pb.h"

namespace taut::test {

// Level ground at `height`, of cells x cells squares of 1 m from the origin along +X and +Z.
v1::Shape GroundMesh(int cells, float height = 0);
v1::Shape GroundField(int cells, float height = 0);

// `ground` as shape 1 on static body 1, and ball 2, of radius 0.25, 1 m above (3.3, 0, 3.6).
v1::Scene SceneOn(v1::Shape ground);

// Bodies 1 to 11 in a column, with a ragdoll joint between each two, all in group 1, which has
// `report`, and in no_collide_group 77.
v1::Scene ChainScene();

}  // namespace taut::test

#endif  // TAUT_TESTS_SUPPORT_LEVELS_H_
