// The distance algorithm of Gilbert, Johnson and Keerthi, extended to shallow overlap.
//
// GJK needs the shapes apart. If they overlap by d along a unit vector n, lifting B by t > d along
// n parts them, and GJK then finds the best axis m for the lifted pair. With f the separation
// along an axis, f(m) + t n.m >= f(n) + t, so f(m) >= f(n): each lift climbs towards the nearest
// way out. From the last tick's axis one is enough, so resting contact costs no more than distance.
#include "solver/collision/narrow/core_pair.h"
#include "solver/collision/narrow/simplex.h"

namespace taut {
namespace {

constexpr int kMaxDescents = 48;
constexpr int kMaxLifts = 6;
// Shares of the pair's size.
constexpr float kPrecision = 1e-5F;
constexpr float kLiftedGap = 1e-3F;
// A search for shapes out of reach goes on until it has proved this share of their distance.
constexpr double kUsefulClearance = 0.75;

class GapSearch {
 public:
  GapSearch(const CorePair& pair, const ContactReach& reach)
      : pair_(pair),
        rounding_(pair.rounding_a + pair.rounding_b),
        reach_{reach.travel, reach.margin + rounding_},
        origin_(Widen(pair.origin_a)),
        tolerance_(kPrecision * pair.size + pair.noise) {}

  ShapeGap Run(GapHint& hint) {
    const bool warm = std::fabs(LengthSquared(hint.normal) - 1) < 1e-5F;
    const SimplexVertex first = Probe(warm ? hint.normal : FirstGuess());
    if (warm && reach_.Excludes(normal_, separation_)) return Gap({});
    if (!Load(hint)) simplex_.Add(first);
    // Without a solid core there is no thickness to tell a near way out from the far side.
    const bool solid = pair_.a->faces.size() > 1 || pair_.b->faces.size() > 1;
    const float shallow = solid ? kShallowShare * pair_.size : 0;
    if (!(warm && separation_ > -shallow && Climb())) {
      Lift({});
      if (!Descend()) Escape();
    }

    hint.normal = normal_;
    hint.count = simplex_.size();
    WideVec point = Widen(pair_.origin_a);
    for (int i = 0; i < simplex_.size(); ++i) {
      hint.a[i] = simplex_[i].a;
      hint.b[i] = simplex_[i].b;
      point = point + simplex_.weight(i) * Widen(pair_.a->vertices[simplex_[i].a]);
    }
    return Gap(Narrow(point));
  }

 private:
  ShapeGap Gap(const Vec3& point) const { return {normal_, separation_ - rounding_, point}; }

  Vec3 FirstGuess() const {
    return LengthSquared(pair_.origin_a) > 1e-12F ? -Normalized(pair_.origin_a) : Vec3{0, 1, 0};
  }

  SimplexVertex VertexOf(int a, int b) const {
    return {Widen(pair_.a->vertices[a]) + origin_ -
                Widen(Rotate(pair_.rotation_b, pair_.b->vertices[b])),
            static_cast<uint8_t>(a), static_cast<uint8_t>(b)};
  }

  bool Load(const GapHint& hint) {
    for (int i = 0; i < hint.count; ++i) {
      if (hint.a[i] < pair_.a->vertices.size() && hint.b[i] < pair_.b->vertices.size()) {
        simplex_.Add(VertexOf(hint.a[i], hint.b[i]));
      }
    }
    return simplex_.size() > 0;
  }

  // Makes `normal` the current axis, and returns the vertices that set the separation along it.
  SimplexVertex Probe(const Vec3& normal) {
    const SimplexVertex vertex =
        VertexOf(FurthestVertex(pair_.a->vertex_lanes, normal),
                 FurthestVertex(pair_.b->vertex_lanes, Unrotate(pair_.rotation_b, -normal)));
    normal_ = normal;
    separation_ = static_cast<float>(-Dot(Widen(normal), vertex.point + lift_));
    return vertex;
  }

  void Lift(const WideVec& lift) {
    simplex_.Move(lift_ - lift);
    lift_ = lift;
    origin_ = Widen(pair_.origin_a) - lift;
  }

  // GJK itself. Returns false if the cores, as lifted, overlap.
  bool Descend() {
    double last_distance = kInfinity;
    for (int step = 0;; ++step) {
      const WideVec nearest = simplex_.Reduce();
      const double distance = Length(nearest);
      if (distance <= 0.1 * tolerance_) return false;
      const WideVec direction = (-1 / distance) * nearest;
      const SimplexVertex vertex = Probe(Narrow(direction));
      const double proven = -Dot(direction, vertex.point);
      if (distance - proven <= tolerance_) return true;
      if (reach_.Excludes(normal_, separation_) &&
          proven - rounding_ > kUsefulClearance * (distance - rounding_)) {
        return true;
      }
      if (distance >= last_distance || step == kMaxDescents) return proven > 0;
      last_distance = distance;
      simplex_.Add(vertex);
    }
  }

  bool Climb() {
    const float lifted_gap = kLiftedGap * pair_.size + 4 * pair_.noise;
    for (int round = 0; round < kMaxLifts; ++round) {
      const Vec3 start = normal_;
      const float height = Max(lifted_gap - separation_, 0);
      Lift(Widen(height * start));
      if (!Descend()) return false;
      if (LengthSquared(height * (normal_ - start)) <= 0.25F * lifted_gap * lifted_gap) break;
    }
    return true;
  }

  // For overlap that is deep, or new. The climb only finds the point that goes with the axis.
  void Escape() {
    const Vec3 axis = LeastOverlap(pair_, [](const Vec3&) { return true; }).normal;
    const auto restart = [&] {
      simplex_.Clear();
      simplex_.Add(Probe(axis));
      simplex_.Reduce();
    };
    restart();
    if (!Climb()) restart();
  }

  const CorePair& pair_;
  const float rounding_;
  const ContactReach reach_;  // for the cores
  WideVec lift_ = {};
  WideVec origin_;  // of A, from the lifted B
  const double tolerance_;
  Simplex simplex_;
  Vec3 normal_;
  float separation_ = 0;  // of the cores along `normal_`, without the lift
};

}  // namespace

ShapeGap FindGap(const CorePair& pair, const ContactReach& reach, GapHint& hint) {
  return GapSearch(pair, reach).Run(hint);
}

}  // namespace taut
