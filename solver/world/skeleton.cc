#include "solver/world/skeleton.h"

#include <algorithm>
#include <map>

#include "solver/world/ids.h"

namespace taut {
namespace {

// The slots of the dynamic bodies that are joined to the one in `slot`, by id.
std::map<BodyId, uint32_t> JoinedTo(const State& state, uint32_t slot, GroupId group) {
  std::map<BodyId, uint32_t> joined;
  state.joints.ForEach(slot, [&](uint32_t joint, uint32_t other) {
    const bool followed = group == 0 || state.joint_defs[joint].group == group;
    if (followed && state.joints[joint].enabled && state.bodies[other].dynamic()) {
      joined.emplace(state.bodies[other].id, other);
    }
  });
  return joined;
}

}  // namespace

absl::StatusOr<std::vector<Bone>> FindBones(const State& state, const Skeleton& skeleton) {
  TAUT_ASSIGN_OR_RETURN(root, FindBody(state, "skeleton.root", skeleton.root));
  if (!state.bodies[root].dynamic()) {
    return FieldError("skeleton.root", "must be a dynamic body",
                      absl::StatusCode::kFailedPrecondition);
  }
  if (skeleton.group != 0) {
    TAUT_RETURN_IF_ERROR(FindGroup(state, "skeleton.group", skeleton.group).status());
  }

  std::vector<Bone> bones;
  std::map<BodyId, uint32_t> indices;
  for (std::map<BodyId, uint32_t> level = {{skeleton.root, root}}; !level.empty();) {
    const auto first = static_cast<uint32_t>(bones.size());
    for (const auto& [id, slot] : level) {
      indices[id] = bones.size();
      bones.push_back({.slot = slot});
    }
    level.clear();
    for (uint32_t bone = first; bone < bones.size(); ++bone) {
      uint32_t parent = first;
      for (const auto& [id, slot] : JoinedTo(state, bones[bone].slot, skeleton.group)) {
        const auto known = indices.find(id);
        if (known == indices.end()) {
          level.emplace(id, slot);
        } else if (known->second < bone) {
          parent = std::min(parent, known->second);
          bones[bone].neighbors.push_back(known->second);
          bones[known->second].neighbors.push_back(bone);
        }
      }
      if (bone > 0) bones[parent].children.push_back(bone);
    }
  }
  return bones;
}

}  // namespace taut
