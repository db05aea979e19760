#include "client/viewer/frames.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace taut::viewer {
namespace {

using client::ToJson;

constexpr double kOriginGrid = 1024;  // m
constexpr uint32_t kMaxGroups = 256, kMaxRigs = 256;

Json Describe(const Timeline& timeline) {
  return {{"first", timeline.first},
          {"last", timeline.last},
          {"at", timeline.at},
          {"playing", timeline.playing},
          {"live", timeline.live},
          {"starts_clock", timeline.starts_clock},
          {"editable", timeline.editable},
          {"rewindable", timeline.rewindable},
          {"restartable", timeline.restartable},
          {"notice", timeline.notice}};
}

std::optional<std::array<double, 3>> ChooseOrigin(const WorldView& view) {
  const std::vector<Layout::Body>& bodies = view.layout->bodies;
  auto chosen = std::ranges::find(bodies, v1::MOTION_DYNAMIC, &Layout::Body::motion);
  if (chosen == bodies.end()) chosen = bodies.begin();
  if (chosen == bodies.end()) return std::nullopt;
  const std::optional<client::BodyCopy> state = view.state_of(chosen->id);
  if (!state) return std::nullopt;
  std::array<double, 3> origin = state->pose.position;
  for (double& coordinate : origin) coordinate = std::round(coordinate / kOriginGrid) * kOriginGrid;
  return origin;
}

absl::Status AddGroups(const WorldReader& reads, Json& header) {
  v1::ListGroupsRequest request;
  request.set_page_size(kMaxGroups);
  const auto page = reads.Call(request);
  TAUT_RETURN_IF_ERROR(page.status());
  for (int i = 0; i < std::min(page->groups_size(), page->states_size()); ++i) {
    header["groups"].push_back(
        {{"group", ToJson(page->groups(i))}, {"state", ToJson(page->states(i))}});
  }
  return absl::OkStatus();
}

absl::Status AddRigs(const WorldReader& reads, Json& header) {
  v1::ListRaisedRigsRequest request;
  request.set_page_size(kMaxRigs);
  const auto page = reads.Call(request);
  TAUT_RETURN_IF_ERROR(page.status());
  for (const v1::RaisedRig& rig : page->rigs()) header["rigs"].push_back(ToJson(rig));
  return absl::OkStatus();
}

// Two for each body: the gap and the angle, or -1 if it has no joint.
absl::Status AddErrors(const WorldReader& reads, const Layout& layout, Packet& packet) {
  std::vector<float> errors(2 * layout.bodies.size(), -1);
  const auto blame = [&](uint32_t body, const v1::ConstraintState& state) {
    const std::optional<size_t> place = layout.Find(body);
    if (!place || !state.enabled()) return;
    float* worst = &errors[2 * *place];
    worst[0] = std::max<float>(worst[0], state.linear_error());
    worst[1] = std::max<float>(worst[1], state.angular_error());
  };
  TAUT_RETURN_IF_ERROR(
      reads.ForEachPage<v1::ListConstraintsRequest>([&](const v1::ListConstraintsResponse& page) {
        for (int i = 0; i < std::min(page.constraints_size(), page.states_size()); ++i) {
          blame(page.constraints(i).body_a(), page.states(i));
          blame(page.constraints(i).body_b(), page.states(i));
        }
      }));
  packet.Add("errors", errors);
  return absl::OkStatus();
}

absl::Status AddDrawing(const WorldReader& reads, const v1::DrawRequest& request, Json& header,
                        Packet& packet) {
  if (!request.constraints() && !request.contacts() && !request.bounds()) return absl::OkStatus();
  const auto drawing = reads.Call(request);
  TAUT_RETURN_IF_ERROR(drawing.status());
  packet.Add("lines", drawing->lines().vertices());
  packet.Add("line_colors", drawing->lines().colors());
  packet.Add("triangles", drawing->triangles().vertices());
  packet.Add("triangle_colors", drawing->triangles().colors());
  header["truncated"] = drawing->truncated();
  return absl::OkStatus();
}

// Null if there is no such body.
Json Inspect(const WorldView& view, uint32_t id) {
  if (view.reads) {
    v1::GetBodyRequest request;
    request.set_id(id);
    const auto reply = view.reads->Call(request);
    return reply.ok() ? ToJson(reply->body()) : Json();
  }
  const auto found = view.frame->bodies.find(id);
  return found != view.frame->bodies.end() ? ToJson(recording::InfoOf(found->second)) : Json();
}

// Moves a shape's long lists to `packet`, under names that begin with `prefix`.
void MoveBulk(v1::Shape& shape, const std::string& prefix, Packet& packet) {
  if (shape.has_mesh()) {
    v1::Mesh& mesh = *shape.mutable_mesh();
    for (const v1::Vec3& vertex : mesh.vertices()) {
      for (const double value : {vertex.x(), vertex.y(), vertex.z()}) mesh.add_coordinates(value);
    }
    packet.Add(prefix + "coordinates", mesh.coordinates());
    packet.Add(prefix + "indices", mesh.indices());
    mesh.Clear();
  } else if (shape.has_height_field()) {
    v1::HeightField& field = *shape.mutable_height_field();
    packet.Add(prefix + "heights", field.heights());
    packet.Add(prefix + "holes", field.holes());
    field.clear_heights();
    field.clear_holes();
    field.clear_triangle_materials();
  }
}

}  // namespace

absl::StatusOr<std::string> FrameEncoder::Frame(Source& source, const FrameRequest& request) {
  const absl::StatusOr<WorldView> view = source.CurrentView();
  TAUT_RETURN_IF_ERROR(view.status());
  if (*view->layout != layout_) {
    layout_ = *view->layout;
    ++layout_number_;
  }

  Packet packet;
  Json header = {{"version", ToJson(view->version)},
                 {"timeline", Describe(source.timeline())},
                 {"groups", Json::array()},
                 {"rigs", Json::array()},
                 {"body", request.body == 0 ? Json() : Inspect(*view, request.body)}};
  if (request.known_layout != layout_number_) AddLayout(header, packet);
  AddPoses(*view, header, packet);
  if (view->reads) {
    TAUT_RETURN_IF_ERROR(AddGroups(*view->reads, header));
    TAUT_RETURN_IF_ERROR(AddRigs(*view->reads, header));
    TAUT_RETURN_IF_ERROR(AddDrawing(*view->reads, request.draw, header, packet));
    if (request.errors) TAUT_RETURN_IF_ERROR(AddErrors(*view->reads, layout_, packet));
  }
  return packet.Finish(std::move(header));
}

void FrameEncoder::AddLayout(Json& header, Packet& packet) const {
  std::vector<uint32_t> numbers;
  Json derived = Json::array(), names = Json::array();
  for (const Layout::Body& body : layout_.bodies) {
    if (!body.name.empty()) names.push_back(Json::array({body.id, body.name}));
    if (body.scale != Layout::Body().scale || !body.children.empty() || !body.patches.empty())
      derived.push_back({{"id", body.id},
                         {"scale", body.scale},
                         {"children", body.children},
                         {"patches", body.patches}});
    numbers.insert(numbers.end(),
                   {body.id, body.shape, body.group, static_cast<uint32_t>(body.motion),
                    static_cast<uint32_t>(body.presence)});
  }
  packet.Add("layout", numbers);
  header["layout"] = {{"number", layout_number_},
                      {"shapes", layout_.shapes},
                      {"derived", derived},
                      {"names", names}};
}

// Eight for each body: its position, its rotation and its activity, which is 0 if it is gone.
void FrameEncoder::AddPoses(const WorldView& view, Json& header, Packet& packet) {
  if (!origin_) origin_ = ChooseOrigin(view);
  const std::array<double, 3> origin = origin_.value_or(std::array<double, 3>{});
  std::vector<float> numbers;
  numbers.reserve(8 * layout_.bodies.size());
  for (const Layout::Body& body : layout_.bodies) {
    const client::BodyCopy state =
        view.state_of(body.id).value_or(client::BodyCopy{.activity = v1::ACTIVITY_UNSPECIFIED});
    for (int axis = 0; axis < 3; ++axis)
      numbers.push_back(state.pose.position[axis] - origin[axis]);
    numbers.insert(numbers.end(), state.pose.rotation.begin(), state.pose.rotation.end());
    numbers.push_back(state.activity);
  }
  packet.Add("poses", numbers);
  header["origin"] = origin;
}

absl::StatusOr<std::string> PackShapes(Source& source, const std::vector<std::string>& keys) {
  Packet packet;
  Json shapes = Json::array();
  for (const std::string& key : keys) {
    absl::StatusOr<v1::Shape> shape = source.GetShape(key);
    TAUT_RETURN_IF_ERROR(shape.status());
    MoveBulk(*shape, absl::StrCat(shapes.size(), "."), packet);
    shapes.push_back(ToJson(*shape));
  }
  return packet.Finish({{"shapes", shapes}});
}

}  // namespace taut::viewer
