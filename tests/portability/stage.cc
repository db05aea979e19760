#include "tests/portability/stage.h"

#include "taut/embed/record.h"

namespace taut::testing {
namespace {

std::string Sight(const std::string& what, auto value) {
  return what + " " + std::to_string(static_cast<int>(value));
}

void AddContactPair(const auto& touch, Hasher& hasher) {
  hasher.Add(touch.point, touch.normal, touch.part, touch.other_part, touch.material,
             touch.other_material);
}

}  // namespace

std::set<std::string> RequiredSights() {
  std::set<std::string> sights = {"a rig that is direct",
                                  "a rig that is stabilized",
                                  "a rig with more sub-steps",
                                  "a retry",
                                  "a crouch",
                                  "a hit in the past"};
  for (int kind = 0; kind <= static_cast<int>(EventKind::kChildShed); ++kind) {
    sights.insert(Sight("EventKind", kind));
  }
  for (const Footing footing : {Footing::kAirborne, Footing::kGrounded, Footing::kSliding}) {
    sights.insert(Sight("Footing", footing));
  }
  for (const Fallback fallback : {Fallback::kTooLarge, Fallback::kNoSolution}) {
    sights.insert(Sight("Fallback", fallback));
  }
  return sights;
}

void Stage::Play(int ticks) {
  Changes changes;
  for (int tick = 0; tick < ticks; ++tick) {
    world.Step(&changes);
    history_.Note(world, changes);
    transcript_.states.Add(world.hash());
    Write(changes);
    for (const RaisedRig& rig : world.raised_rigs()) Write(rig);
  }
}

void Stage::Ask(std::span<const Query> queries) {
  Answers answers;
  world.Ask(queries, answers);
  Write(answers);
}

void Stage::AskPast(std::span<const double> ticks, std::span<const Query> queries) {
  Answers answers;
  history_.Ask(ticks, queries, answers);
  Write(answers);
  if (!answers.hits.empty()) transcript_.seen.insert("a hit in the past");
}

void Stage::ReadBodies() {
  Hasher& hasher = transcript_.readings;
  for (const BodyId id : world.BodyIds()) {
    const MassProperties mass = Must(world.GetBody(id)).mass;
    hasher.Add(mass.mass, mass.center_of_mass, mass.inertia);
    for (const Contact& contact : Must(world.GetContacts(id))) {
      AddContactPair(contact, hasher.Add(contact.other, contact.other_tag, contact.force));
    }
  }
}

void Stage::Reload() {
  const std::string caches = CachesOf(world);
  for (const char byte : caches) transcript_.readings.Add(static_cast<uint8_t>(byte));
  World rebuilt = Must(Rebuild(RecordOf(world), caches));
  world.Restore(*rebuilt.Save());
}

void Stage::Write(const Changes& changes) {
  Hasher& hasher = transcript_.readings;
  for (const BodyState& body : changes.bodies) hasher.Add(body.id, body.activity, body.position);
  for (const BodyId id : changes.removed_bodies) hasher.Add(id);
  for (const ConstraintState& c : changes.constraints) {
    hasher.Add(c.id, c.enabled, c.broken, c.angle, c.swing, c.swing_y, c.swing_z, c.offset,
               c.distance, c.linear_error, c.angular_error, c.force, c.torque);
  }
  for (const GroupState& group : changes.groups) Write(group);
  for (const CharacterState& c : changes.characters) {
    hasher.Add(c.id, c.footing, c.crouched, c.ground, c.ground_material, c.ground_normal,
               c.ground_velocity);
    transcript_.seen.insert(Sight("Footing", c.footing));
    if (c.crouched) transcript_.seen.insert("a crouch");
  }
  hasher.Add(changes.vehicles);
  for (const Event& e : changes.events) {
    hasher.Add(e.kind, e.id, e.tag, e.tick, e.force, e.torque, e.other_id, e.other_tag);
    if (e.contact) AddContactPair(*e.contact, hasher.Add(e.contact->speed, e.contact->impulse));
    transcript_.seen.insert(Sight("EventKind", e.kind));
  }
}

void Stage::Write(const GroupState& group) {
  transcript_.readings.Add(group.id, group.linear_error, group.angular_error, group.solver,
                           group.fallback, group.multiplier, group.projected, group.rows,
                           group.iterations, group.work);
  std::set<std::string>& seen = transcript_.seen;
  seen.insert(Sight("Fallback", group.fallback));
}

void Stage::Write(const RaisedRig& rig) {
  transcript_.readings.Add(rig);
  std::set<std::string>& seen = transcript_.seen;
  if (rig.direct) seen.insert("a rig that is direct");
  if (rig.stabilized) seen.insert("a rig that is stabilized");
  if (rig.substeps > world.settings().substeps) seen.insert("a rig with more sub-steps");
  if (rig.retries > 0) seen.insert("a retry");
}

void Stage::Write(const Answers& answers) {
  for (const absl::Status& status : answers.statuses) Must(status);
  for (const uint32_t end : answers.ends) transcript_.readings.Add(end);
  for (const Hit& hit : answers.hits) {
    transcript_.readings.Add(hit.body, hit.part, hit.tag, hit.point, hit.normal, hit.distance,
                             hit.material);
  }
}

}  // namespace taut::testing
