// The point of a segment, triangle or tetrahedron that is nearest the origin.
#ifndef TAUT_SOLVER_NARROW_PHASE_SIMPLEX_H_
#define TAUT_SOLVER_NARROW_PHASE_SIMPLEX_H_

#include <array>
#include <cstdint>
#include <limits>

#include "solver/geometry/wide_vec.h"

namespace taut {

// A vertex of A minus a vertex of B.
struct SimplexVertex {
  WideVec point;
  uint8_t a, b;
};

class Simplex {
 public:
  int size() const { return size_; }
  const SimplexVertex& operator[](int i) const { return vertices_[i]; }
  double weight(int i) const { return weights_[i]; }

  void Clear() { size_ = 0; }
  void Add(const SimplexVertex& vertex) { vertices_[size_++] = vertex; }
  void Move(const WideVec& by) {
    for (int i = 0; i < size_; ++i) vertices_[i].point = vertices_[i].point + by;
  }

  // Keeps only the vertices, three at most, that the nearest point is a blend of. Returns a vector
  // towards the origin from there, which for a triangle is a normal even if the origin lies in it,
  // and zero if the origin is inside. A fourth vertex must be on the origin's side of the others.
  WideVec Reduce() {
    Blend nearest;
    switch (size_) {
      case 1:
        weights_[0] = 1;
        return -1 * vertices_[0].point;
      case 2:
        nearest = OnSegment(0, 1);
        break;
      case 3:
        nearest = OnTriangle(0, 1, 2);
        break;
      default:
        nearest = OnTetrahedron();
    }
    for (int i = 0; i < nearest.size; ++i) {
      if (nearest.vertices[i] != i) vertices_[i] = vertices_[nearest.vertices[i]];
    }
    size_ = nearest.size;
    weights_ = nearest.weights;
    return nearest.outward;
  }

 private:
  struct Blend {
    WideVec outward;
    double distance_squared;
    std::array<double, 3> weights;
    std::array<int, 3> vertices;  // rising
    int size;
  };

  static void KeepNearer(const Blend& other, Blend& nearest) {
    if (other.distance_squared < nearest.distance_squared) nearest = other;
  }

  Blend OnVertex(int i) const {
    const WideVec& point = vertices_[i].point;
    return {-1 * point, Dot(point, point), {1}, {i}, 1};
  }

  Blend OnSegment(int i, int j) const {
    const WideVec& a = vertices_[i].point;
    const WideVec edge = vertices_[j].point - a;
    const double along = -Dot(a, edge);
    const double length_squared = Dot(edge, edge);
    if (along <= 0) return OnVertex(i);
    if (along >= length_squared) return OnVertex(j);
    const double t = along / length_squared;
    const WideVec outward = -t * edge - a;
    return {outward, Dot(outward, outward), {1 - t, t}, {i, j}, 2};
  }

  Blend OnTriangle(int i, int j, int k) const {
    const WideVec& a = vertices_[i].point;
    const WideVec ab = vertices_[j].point - a;
    const WideVec ac = vertices_[k].point - a;
    const WideVec normal = Cross(ab, ac);
    const WideVec lever = Cross(a, normal);
    // The barycentric coordinates of the origin's shadow, times |normal|^2.
    const double total = Dot(normal, normal);
    const double v = Dot(ac, lever);
    const double w = -Dot(ab, lever);
    const double u = total - v - w;
    if (u > 0 && v > 0 && w > 0) {
      const double scale = 1 / total;
      const double side = Dot(a, normal);
      return {std::copysign(1.0, -side) * normal,
              side * side * scale,
              {u * scale, v * scale, w * scale},
              {i, j, k},
              3};
    }
    Blend nearest = u <= 0 ? OnSegment(j, k) : v <= 0 ? OnSegment(i, k) : OnSegment(i, j);
    if (u <= 0 && v <= 0) KeepNearer(OnSegment(i, k), nearest);
    if (w <= 0 && (u <= 0 || v <= 0)) KeepNearer(OnSegment(i, j), nearest);
    return nearest;
  }

  // Only the faces at the newest vertex can be nearer than the one opposite it was.
  Blend OnTetrahedron() const {
    const WideVec& apex = vertices_[3].point;
    const WideVec a = vertices_[0].point - apex;
    const WideVec b = vertices_[1].point - apex;
    const WideVec c = vertices_[2].point - apex;
    const WideVec bc = Cross(b, c);
    const WideVec lever = Cross(apex, a);
    const double volume = Dot(a, bc);
    Blend nearest = {{0, 0, 0}, std::numeric_limits<double>::infinity(), {1}, {3}, 1};
    if (volume * Dot(apex, bc) >= 0) KeepNearer(OnTriangle(1, 2, 3), nearest);
    if (volume * Dot(c, lever) <= 0) KeepNearer(OnTriangle(0, 2, 3), nearest);
    if (volume * Dot(b, lever) >= 0) KeepNearer(OnTriangle(0, 1, 3), nearest);
    return nearest;
  }

  std::array<SimplexVertex, 4> vertices_;
  std::array<double, 3> weights_;
  int size_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_SIMPLEX_H_
