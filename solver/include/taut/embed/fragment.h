// Moves islands between worlds. Islands are independent, so each goes on there with the same bits.
#ifndef TAUT_EMBED_FRAGMENT_H_
#define TAUT_EMBED_FRAGMENT_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "taut/embed/record.h"
#include "taut/world.h"

namespace taut {

struct Caches;

// Some of a world's objects. Each list ascends, and may name what does not exist. A constraint, an
// ignored pair or a contact goes with either of its bodies.
struct Selection {
  std::vector<BodyId> bodies;
  std::vector<GroupId> groups;
};

// The selected objects as they are now, with their caches and the shapes that they use.
struct Fragment {
  WorldRecord record;
  std::shared_ptr<const Caches> caches;
};

// With `among`, which ascends, it leaves out what links the selection to any body outside that.
Fragment Extract(const World& world, const Selection& selection,
                 const std::vector<BodyId>* among = nullptr);

// `among` ascends, as do the results. These are the groups of the bodies, which ascend too, and of
// their constraints within `among`.
std::vector<GroupId> GroupsOf(const World& world, const std::vector<BodyId>& bodies,
                              const std::vector<BodyId>& among);
// The bodies, and those of `among` that touch them or are joined to them, and so on. A contact with
// a body that is not dynamic does not count.
std::vector<BodyId> IslandsOf(const World& world, std::vector<BodyId> bodies,
                              const std::vector<BodyId>& among);

// Takes the selected objects out of `world` and puts those of `fragment` in, waking nothing and
// raising no event. The world takes the fragment's tick and next ids, and its edits must have been
// reported. An enabled constraint's dynamic bodies go together.
//
// The fragment may be hostile. After an error, which names a member of the record or "caches", the
// world may only be restored or destroyed.
absl::StatusOr<Differences> Replace(World& world, const Selection& selection,
                                    const Fragment& fragment);

// The arguments of one call of Replace.
struct Replacement {
  Selection selection;
  Fragment fragment;
};

// One that does what these would do in turn, and holds each object only once. There must be at
// least one, and all must come from sound worlds that have the same shapes.
Replacement Combine(std::span<const Replacement* const> replacements);

// As CachesOf, and back.
std::string EncodeCaches(const Caches& caches);
absl::StatusOr<std::shared_ptr<const Caches>> DecodeCaches(absl::string_view bytes);

}  // namespace taut

#endif  // TAUT_EMBED_FRAGMENT_H_
