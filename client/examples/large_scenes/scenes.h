// Scenes that are too large to keep as files.
#ifndef TAUT_CLIENT_EXAMPLES_LARGE_SCENES_SCENES_H_
#define TAUT_CLIENT_EXAMPLES_LARGE_SCENES_SCENES_H_

#include "taut/v1/scene.pb.h"

namespace taut::examples {

// A car that drives along X at 30 m/s, over 400 m of hills. Body 1 is the terrain and body 2 the
// chassis. Bodies 11 to 14 are the wheels, front first, and their joints have the same ids.
v1::Scene CarScene();

// Eight storeys of welded pieces, with ids from 101, and a ball, body 2, that hits them after 4 s.
v1::Scene BuildingScene();

inline v1::Vec3 Vector(double x, double y, double z) {
  v1::Vec3 vector;
  vector.set_x(x);
  vector.set_y(y);
  vector.set_z(z);
  return vector;
}

inline v1::Shape& AddShape(v1::Scene& scene, uint32_t id) {
  v1::Shape& shape = *scene.add_shapes();
  shape.set_id(id);
  return shape;
}

inline v1::Body& AddBody(v1::Scene& scene, uint32_t id, uint32_t shape, const v1::Vec3& position) {
  v1::Body& body = *scene.add_bodies();
  body.set_id(id);
  body.set_shape(shape);
  *body.mutable_position() = position;
  return body;
}

}  // namespace taut::examples

#endif  // TAUT_CLIENT_EXAMPLES_LARGE_SCENES_SCENES_H_
