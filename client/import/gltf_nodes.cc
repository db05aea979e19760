#include "client/import/gltf_nodes.h"

#include <cmath>

#include "Eigen/Geometry"
#include "client/import/errors.h"

namespace taut::importer {
namespace {

absl::StatusOr<Transform> LocalTransform(const GltfJson& node) {
  if (!node.contains("matrix")) {
    return Compose(NumbersIn(node, "translation"), NumbersIn(node, "rotation"),
                   NumbersIn(node, "scale"));
  }
  const Eigen::Matrix4d matrix(NumbersIn(node, "matrix").data());
  if ((matrix.row(3) - Eigen::RowVector4d::UnitW()).norm() > 1e-5) {
    return Invalid("its matrix must be listed by columns, with a last row of 0, 0, 0, 1");
  }
  return Transform{matrix.topLeftCorner<3, 3>(), matrix.topRightCorner<3, 1>()};
}

// Refuses nodes that are not a forest. With two parents each, 30 would show a mesh a billion times.
absl::StatusOr<std::vector<int>> FindParents(const GltfJson& nodes) {
  const int count = nodes.size();
  std::vector<int> parents(count, kNoParent);
  for (int i = 0; i < count; ++i) {
    for (const int child : Member(nodes[i], "children")) {
      if (parents[child] != kNoParent) {
        return Invalid("nodes[", child, "] is a child of nodes[", parents[child],
                       "] and again of nodes[", i, "], but nodes must form trees, without cycles");
      }
      parents[child] = i;
    }
  }
  std::vector<int> reached_from(count, -1);
  for (int start = 0; start < count; ++start) {
    int node = start;
    for (; node != kNoParent && reached_from[node] < 0; node = parents[node]) {
      reached_from[node] = start;
    }
    if (node != kNoParent && reached_from[node] == start) {
      return Invalid("nodes[", node, "] is in a cycle: it is its own ancestor");
    }
  }
  return parents;
}

}  // namespace

absl::StatusOr<Transform> Compose(std::span<const double> translation,
                                  std::span<const double> rotation, std::span<const double> scale) {
  Transform transform;
  if (!translation.empty()) transform.translation = Point(translation.data());
  if (!rotation.empty()) {
    const Eigen::Quaterniond turn(rotation.data());
    if (!std::isnormal(turn.squaredNorm())) {
      return Invalid("its rotation must be a quaternion that can be normalised, not one of length ",
                     turn.norm());
    }
    transform.linear = turn.normalized().toRotationMatrix();
  }
  if (!scale.empty()) transform.linear *= Point(scale.data()).asDiagonal();
  return transform;
}

absl::StatusOr<std::vector<int>> FindRoots(const GltfJson& file) {
  const absl::StatusOr<std::vector<int>> parents = FindParents(Member(file, "nodes"));
  TAUT_RETURN_IF_ERROR(parents.status());
  std::vector<int> roots;
  if (Member(file, "scenes").empty()) {
    for (size_t i = 0; i < parents->size(); ++i) {
      if ((*parents)[i] == kNoParent) roots.push_back(i);
    }
    return roots;
  }
  const int scene = ValueIn(file, "scene", 0);
  std::vector<bool> listed(parents->size());
  for (const int root : Member(file["scenes"][scene], "nodes")) {
    if (listed[root] || (*parents)[root] != kNoParent) {
      return Invalid("scenes[", scene, "] lists nodes[", root, "]",
                     listed[root] ? " twice" : ", which is a child of another node");
    }
    listed[root] = true;
    roots.push_back(root);
  }
  return roots;
}

absl::StatusOr<std::vector<PlacedNode>> PlaceNodes(const GltfJson& file,
                                                   const std::vector<int>& roots) {
  // Not by recursion, as the file chooses the depth.
  std::vector<PlacedNode> placed, pending;
  for (size_t i = roots.size(); i-- > 0;) pending.push_back({.index = roots[i]});
  while (!pending.empty()) {
    PlacedNode& node = placed.emplace_back(pending.back());
    pending.pop_back();
    const GltfJson& source = file["nodes"][node.index];
    const absl::StatusOr<Transform> local = LocalTransform(source);
    TAUT_RETURN_IF_ERROR(At(local.status(), "nodes[", node.index, "]"));
    node.transform = node.transform * *local;
    const GltfJson& children = Member(source, "children");
    for (size_t i = children.size(); i-- > 0;) {
      pending.push_back({children[i], node.index, node.transform});
    }
  }
  return placed;
}

std::string NameOfNode(const GltfJson& file, int index) {
  const GltfJson& node = file["nodes"][index];
  std::string name = TextIn(node, "name");
  if (name.empty() && node.contains("mesh"))
    name = TextIn(file["meshes"][IndexIn(node, "mesh")], "name");
  return name.empty() ? absl::StrCat("nodes[", index, "]") : name;
}

}  // namespace taut::importer
