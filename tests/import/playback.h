// Simulates an imported scene.
#ifndef TAUT_TESTS_IMPORT_PLAYBACK_H_
#define TAUT_TESTS_IMPORT_PLAYBACK_H_

#include <map>
#include <string>
#include <vector>

#include "taut/local_world.h"
#include "taut/v1/read.pb.h"
#include "tests/import/fixture.h"

namespace taut::test {

// Finds bodies and constraints by name, and throws if it cannot.
class Playback {
 public:
  Playback(const v1::Scene& scene, int ticks) : world_(LocalWorld::Create(scene).value()) {
    for (const v1::Body& body : scene.bodies()) bodies_.emplace(body.name(), body.id());
    for (const v1::Constraint& joint : scene.constraints())
      joints_.emplace(joint.name(), joint.id());
    for (int tick = 0; tick < ticks; ++tick) {
      const v1::Changes changes = world_.Step();
      events_.insert(events_.end(), changes.events().begin(), changes.events().end());
    }
  }

  v1::BodyInfo Body(const std::string& name) const {
    return Get<v1::GetBodyRequest, v1::GetBodyResponse>(bodies_.at(name)).body();
  }
  v1::Vec3 Position(const std::string& name) const { return Body(name).body().position(); }
  v1::ConstraintState Joint(const std::string& name) const {
    return Get<v1::GetConstraintRequest, v1::GetConstraintResponse>(joints_.at(name)).state();
  }
  const std::vector<v1::Event>& events() const { return events_; }

 private:
  template <typename Request, typename Response>
  Response Get(uint32_t id) const {
    Request request;
    request.set_id(id);
    return static_cast<const Response&>(*world_.Read(request).value());
  }

  LocalWorld world_;
  std::map<std::string, uint32_t> bodies_, joints_;
  std::vector<v1::Event> events_;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_IMPORT_PLAYBACK_H_
