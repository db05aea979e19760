// Van den Bergen's expanding polytope. The differences between the target's points and the mover's
// make a convex set that holds the origin, and the way out is to the nearest point of its surface.
// A polytope grows inside the set, always at the face that is nearest the origin. Offsets are
// signed, so the first tetrahedron need not hold the origin.
#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "solver/queries/separation.h"

namespace taut {
namespace {

constexpr int kMaxVertices = 160;
constexpr int kMaxFaces = 2 * kMaxVertices;
constexpr double kPrecision = 1e-8;  // m
constexpr double kRelativeNoise = 1e-13;

class Expansion {
 public:
  Expansion(const Convex& target, const Convex& mover) : target_(target), mover_(mover) {}

  // Each direction tried is a true way out, so stopping early only gives a longer one.
  Separation Run() {
    if (target_.is_triangle()) Probe(target_.Normal());
    if (!Begin()) return best_;
    while (vertex_count_ < kMaxVertices) {
      const Face& nearest =
          *std::min_element(faces_.begin(), faces_.begin() + face_count_,
                            [](const Face& a, const Face& b) { return a.offset < b.offset; });
      const WideVec vertex = Probe(nearest.normal);
      if (-best_.distance - nearest.offset <= kPrecision + noise_ || !Grow(vertex)) break;
    }
    return best_;
  }

 private:
  struct Face {
    WideVec normal;
    double offset;
    std::array<uint8_t, 3> corners;
  };
  struct Edge {
    uint8_t from, to;
  };

  WideVec Probe(const WideVec& unit) {
    const WideVec vertex = target_.Support(unit) - mover_.Support(-1 * unit);
    noise_ = std::max(noise_, kRelativeNoise * SumOfMagnitudes(vertex));
    const double distance = -Dot(unit, vertex);
    if (distance > best_.distance + noise_) best_ = {distance, unit};
    return vertex;
  }

  // Adds the vertex that is furthest from the first, either way along any of the directions.
  // Returns false if the set has no width along them, and so no depth.
  bool AddFurthest(std::initializer_list<WideVec> directions) {
    double most = 0;
    for (const WideVec& direction : directions) {
      for (const WideVec& unit : {direction, -1 * direction}) {
        const WideVec vertex = Probe(unit);
        const double reach = Dot(vertex - vertices_[0], unit);
        if (reach <= most) continue;
        most = reach;
        vertices_[vertex_count_] = vertex;
      }
    }
    ++vertex_count_;
    return most > kPrecision + noise_;
  }

  bool Begin() {
    vertices_[vertex_count_++] = Probe({0, 1, 0});
    if (!AddFurthest({{0, 1, 0}, {1, 0, 0}, {0, 0, 1}})) return false;
    const WideVec along = Normalized(vertices_[1] - vertices_[0]);
    const WideVec across = Normalized(Across(along));
    if (!AddFurthest({across, Cross(along, across)})) return false;
    const WideVec normal = Normalized(Cross(along, vertices_[2] - vertices_[0]));
    if (!AddFurthest({normal})) return false;
    if (Dot(vertices_[3] - vertices_[0], normal) > 0) std::swap(vertices_[1], vertices_[2]);
    return AddFace(0, 1, 2) && AddFace(1, 0, 3) && AddFace(2, 1, 3) && AddFace(0, 2, 3);
  }

  bool AddFace(uint8_t a, uint8_t b, uint8_t c) {
    const WideVec area = Cross(vertices_[b] - vertices_[a], vertices_[c] - vertices_[a]);
    if (face_count_ == kMaxFaces || Dot(area, area) == 0) return false;
    const WideVec normal = Normalized(area);
    faces_[face_count_++] = {normal, Dot(normal, vertices_[a]), {a, b, c}};
    return true;
  }

  // Replaces the faces that the vertex is in front of with a fan from their rim.
  bool Grow(const WideVec& vertex) {
    std::array<Edge, 3 * kMaxFaces> rim;
    auto end = rim.begin();
    for (int i = face_count_ - 1; i >= 0; --i) {
      if (Dot(faces_[i].normal, vertex) - faces_[i].offset <= noise_) continue;
      for (int side = 0; side < 3; ++side) {
        const Edge edge = {faces_[i].corners[side], faces_[i].corners[(side + 1) % 3]};
        const auto twin = std::find_if(rim.begin(), end, [&](const Edge& other) {
          return other.from == edge.to && other.to == edge.from;
        });
        if (twin == end) {
          *end++ = edge;
        } else {
          *twin = *--end;
        }
      }
      faces_[i] = faces_[--face_count_];
    }
    const auto apex = static_cast<uint8_t>(vertex_count_++);
    vertices_[apex] = vertex;
    return end != rim.begin() && std::all_of(rim.begin(), end, [&](const Edge& edge) {
             return AddFace(edge.from, edge.to, apex);
           });
  }

  const Convex& target_;
  const Convex& mover_;
  std::array<WideVec, kMaxVertices> vertices_;
  std::array<Face, kMaxFaces> faces_;
  int vertex_count_ = 0, face_count_ = 0;
  double noise_ = 0;
  Separation best_ = {-kInfinity};
};

}  // namespace

Separation CorePenetration(const Convex& target, const Convex& mover) {
  return Expansion(target, mover).Run();
}

}  // namespace taut
