#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_FOOTPRINT_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_FOOTPRINT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "taut/embed/aabb.h"
#include "taut/fields.h"
#include "taut/v1/batch.pb.h"

namespace taut::simulation {

// What each command of a batch acts on, as far as that is known without a world.
class Footprint {
 public:
  enum class Kind : uint8_t {
    kEdits,            // the objects that it names
    kPlaces,           // likewise, and it may put a body somewhere else
    kDeletes,          // a body or a group, which may be an instance's
    kAssignsId,        // to what it creates
    kSpawns,           // its names are the prefab and the `id_base`
    kDeletesInstance,  // its name is the instance
    kBlasts,           // all that is in its box
    kAnything,
  };

  struct Name {
    uint32_t id = 0;
    IdSpace space = IdSpace::kNone;
    bool anchor = false;  // a constraint's body, which it changes only if that is dynamic
  };

  struct Command {
    Kind kind = Kind::kEdits;
    uint32_t first_name = 0, end_name = 0;
  };

  // A command that sheds a body's children, or may change which ids they would take.
  struct FractureEdit {
    uint32_t body = 0;            // 0 if the world assigns it
    uint32_t first_piece_id = 0;  // 0 unless it creates the body
    uint32_t shape = 0;           // 0 unless it sets one
    std::vector<uint32_t> shed;   // if it acts on these children alone
  };

  Footprint() = default;
  explicit Footprint(const v1::Batch& batch);

  const std::vector<Command>& commands() const { return commands_; }
  std::span<const Name> NamesOf(const Command& command) const {
    return std::span(names_).subspan(command.first_name, command.end_name - command.first_name);
  }
  // One for each command of kBlasts.
  const std::vector<Aabb>& blasts() const { return blasts_; }
  const std::vector<FractureEdit>& fracture_edits() const { return fracture_edits_; }

 private:
  Kind Add(const v1::Command& command);
  Kind Add(IdSpace space, uint32_t id, Kind kind = Kind::kEdits);
  Kind Add(const v1::Body& body, bool created);
  Kind Add(const v1::ShedChildren& shedding);
  Kind Add(const v1::Constraint& constraint);
  Kind Add(const v1::BodyPair& pair);
  Kind Add(const v1::RadialImpulse& blast);

  std::vector<Command> commands_;
  std::vector<Name> names_;
  std::vector<Aabb> blasts_;
  std::vector<FractureEdit> fracture_edits_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_FOOTPRINT_H_
