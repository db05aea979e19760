// Writes values into the scene's messages.
#ifndef TAUT_CLIENT_IMPORT_ENCODE_H_
#define TAUT_CLIENT_IMPORT_ENCODE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/import/clean_mesh.h"
#include "client/import/model.h"
#include "taut/v1/scene.pb.h"

namespace taut::importer {

// To nine decimals, so that equal shapes are equal messages, and print briefly.
double Rounded(double number);
v1::Vec3 ToMessage(const Point& point);
// Empty for the identity.
std::optional<v1::Quat> ToQuat(const Eigen::Matrix3d& rotation);

// For any message with a `position` and a `rotation`.
template <typename Message>
void EncodePose(const Transform& pose, Message& out) {
  if (!pose.translation.isZero(1e-9)) *out.mutable_position() = ToMessage(pose.translation);
  if (const std::optional<v1::Quat> turn = ToQuat(pose.linear)) *out.mutable_rotation() = *turn;
}

absl::Status CheckIds(uint32_t first_id, size_t count);

// Raises `max_distance` for a body that is far out.
void MakeRoomFor(const Point& position, v1::Scene& scene);

// Cut to what a body or a constraint may have, between two characters.
std::string FitName(const std::string& name);

void EncodeMesh(const CleanMesh& mesh, uint32_t first_id, v1::Mesh& out);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_ENCODE_H_
