#include "client/cli/pose_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "client/cli/support.h"

namespace taut::cli {
namespace {

// Appends the `width` numbers that belong to the body at `index`.
template <typename Number>
void AppendColumns(const google::protobuf::RepeatedField<Number>& array, int index, int width,
                   std::string& row) {
  for (int i = index * width; i < (index + 1) * width; ++i) {
    std::array<char, 32> text = {','};
    row.append(text.data(), std::to_chars(&text[1], text.data() + text.size(), array[i]).ptr);
  }
}

}  // namespace

absl::StatusOr<PoseFile> PoseFile::Create(const std::string& path, std::vector<uint32_t> bodies) {
  PoseFile poses(path, std::move(bodies));
  TAUT_RETURN_IF_ERROR(poses.Append("tick,id,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz\n"));
  return poses;
}

absl::Status PoseFile::Write(uint64_t tick, const v1::BodyStates& states) {
  std::string rows;
  for (int i = 0; i < states.ids_size(); ++i) {
    if (!std::binary_search(bodies_.begin(), bodies_.end(), states.ids(i))) continue;
    absl::StrAppend(&rows, tick, ",", states.ids(i));
    AppendColumns(states.positions(), i, 3, rows);
    AppendColumns(states.rotations(), i, 4, rows);
    AppendColumns(states.linear_velocities(), i, 3, rows);
    AppendColumns(states.angular_velocities(), i, 3, rows);
    rows += '\n';
  }
  return Append(rows);
}

absl::Status PoseFile::Append(const std::string& text) {
  if (file_ << text << std::flush) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("cannot write ", path_, ": ", std::generic_category().message(errno)));
}

}  // namespace taut::cli
