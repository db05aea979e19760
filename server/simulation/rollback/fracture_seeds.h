#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_FRACTURE_SEEDS_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_FRACTURE_SEEDS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>

#include "server/simulation/commands/world_state.h"
#include "server/simulation/rollback/footprint.h"
#include "taut/embed/reach.h"

namespace taut::simulation {

// The bodies with a `fracture` that some batches create, update or shed, and the ids that their
// pieces may take. A child is shed only if no body has its id, wherever that body is, so a partial
// correction takes all of these in. Hits on other bodies are left to ReachedSet.
class FractureSeeds {
 public:
  // `checkpoint` comes before the batches, which change no shape or prefab.
  explicit FractureSeeds(const WorldState& checkpoint) : checkpoint_(checkpoint) {}

  void Note(const Footprint& footprint);

  // At least as many as there can be.
  size_t CountPieces() const;
  void AddTo(ReachedSet& reached) const;

 private:
  // All that the bodies of one id may be at any time. Ids that the world assigns share one.
  struct Whole {
    std::set<BodyId> ids, first_piece_ids;
    uint32_t children = 0;  // the most that a shape of it has
    bool may_shed_any = false;
    std::set<uint32_t> shed;  // or else only these
  };

  void NoteSpawn(uint32_t prefab, uint32_t id_base);
  void Note(const Footprint::FractureEdit& edit);
  void NoteShape(ShapeId shape, Whole& whole) const;

  const WorldState& checkpoint_;
  std::map<BodyId, Whole> wholes_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_FRACTURE_SEEDS_H_
