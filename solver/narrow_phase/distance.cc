// The distance algorithm of Gilbert, Johnson and Keerthi, extended to shallow overlap.
//
// GJK needs the shapes apart. If they overlap by d along a unit vector n, lifting B by t > d along
// n parts them, and GJK then finds the best axis m for the lifted pair. With f the separation
// along an axis, f(m) + t n.m >= f(n) + t, so f(m) >= f(n): each lift climbs towards the nearest
// way out. From the last tick's axis one is enough, so resting contact costs no more than distance.
#include "solver/narrow_phase/core_pair.h"
#include "solver/narrow_phase/cylinder.h"
#include "solver/narrow_phase/simplex.h"

namespace taut {
namespace {

constexpr int kMaxDescents = 48;
constexpr int kMaxLifts = 6;
// Shares of the pair's size.
constexpr float kPrecision = 1e-5F;
constexpr float kLiftedGap = 1e-3F;
// A search for shapes out of reach goes on until it has proved this share of their distance.
constexpr double kUsefulClearance = 0.75;
// The squared cosine between the last normal and one from the last features, for those to be used.
constexpr double kLeastAgreement = 0.8;

class Gjk {
 public:
  Gjk(const CorePair& pair, const ContactReach& reach)
      : pair_(pair),
        rounding_(pair.rounding_a + pair.rounding_b),
        reach_{reach.travel, reach.margin + rounding_},
        origin_(Widen(pair.origin_a)),
        tolerance_(kPrecision * pair.size + pair.noise) {}

  ShapeDistance Run(SimplexCache& hint) {
    const bool warm = std::fabs(LengthSquared(hint.normal) - 1) < 1e-5F;
    if (!warm) {
      simplex_.Add(Probe(FirstGuess()));
      Search();
    } else if (!Resume(hint) && !(separation_ > -Shallow() && Climb())) {
      Search();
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
  ShapeDistance Gap(const Vec3& point) const { return {normal_, separation_ - rounding_, point}; }

  WideVec FirstGuess() const {
    return LengthSquared(pair_.origin_a) > 1e-12F ? -1 * origin_ : WideVec{0, 1, 0};
  }

  // Without a solid core there is no thickness to tell a near way out from the far side.
  float Shallow() const {
    return pair_.a->faces.size() > 1 || pair_.b->faces.size() > 1 ? kShallowShare * pair_.size : 0;
  }

  SimplexVertex VertexOf(int a, int b) const {
    return {Widen(pair_.a->vertices[a]) + origin_ -
                Widen(Rotate(pair_.rotation_b, pair_.b->vertices[b])),
            static_cast<uint8_t>(a), static_cast<uint8_t>(b)};
  }

  bool Load(const SimplexCache& hint) {
    for (int i = 0; i < hint.count; ++i) {
      if (hint.a[i] < pair_.a->vertices.size() && hint.b[i] < pair_.b->vertices.size()) {
        simplex_.Add(VertexOf(hint.a[i], hint.b[i]));
      }
    }
    return simplex_.size() > 0;
  }

  // Makes `direction` the current axis, and returns the vertices that set the separation along it.
  // Finding them need not wait for the direction to be normalised.
  SimplexVertex Probe(const WideVec& direction) {
    const Vec3 along = Narrow(direction);
    const SimplexVertex vertex =
        VertexOf(SupportVertex(pair_.a->vertex_lanes, along),
                 SupportVertex(pair_.b->vertex_lanes, Unrotate(pair_.rotation_b, -along)));
    axis_ = Normalized(direction);
    normal_ = Narrow(axis_);
    separation_ = static_cast<float>(-Dot(axis_, vertex.point + lift_));
    return vertex;
  }

  // Tries the features that were nearest last time, and returns whether that settles it.
  bool Resume(const SimplexCache& hint) {
    const WideVec last = Widen(hint.normal);
    if (Load(hint)) {
      const WideVec outward = simplex_.Reduce();
      const double agreement = Dot(outward, last);
      // In overlap the origin is behind the triangle, and no other simplex tells the normal.
      if ((agreement > 0 || simplex_.size() == 3) &&
          agreement * agreement > kLeastAgreement * Dot(outward, outward) + 1e-60) {
        const SimplexVertex vertex = Probe(std::copysign(1.0, agreement) * outward);
        const double claimed = -Dot(axis_, simplex_[0].point);
        if (claimed - separation_ <= tolerance_) return separation_ > -Shallow();
        if (ProvesClearance(claimed)) return true;
        if (separation_ > -Shallow() || agreement > 0) simplex_.Add(vertex);
        return false;
      }
    }
    const SimplexVertex vertex = Probe(last);
    if (simplex_.size() == 0) {
      simplex_.Add(vertex);
      simplex_.Reduce();
    }
    return reach_.Excludes(normal_, separation_);
  }

  bool ProvesClearance(double distance) const {
    return reach_.Excludes(normal_, separation_) &&
           separation_ - rounding_ > kUsefulClearance * (distance - rounding_);
  }

  void Search() {
    Lift({});
    if (!Descend()) Escape();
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
      const WideVec outward = simplex_.Reduce();
      if (Dot(outward, outward) < 1e-60) return false;
      const SimplexVertex vertex = Probe(outward);
      const double distance = -Dot(axis_, simplex_[0].point);
      const double proven = -Dot(axis_, vertex.point);
      if (distance <= 0.1 * tolerance_) return false;
      if (distance - proven <= tolerance_ || ProvesClearance(distance)) return true;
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
    const Vec3 axis = MinimumPenetration(pair_, [](const Vec3&) { return true; }).normal;
    const auto restart = [&] {
      simplex_.Clear();
      simplex_.Add(Probe(Widen(axis)));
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
  WideVec axis_ = {};
  Vec3 normal_;           // the same
  float separation_ = 0;  // of the cores along `normal_`, without the lift
};

}  // namespace

ShapeDistance FindDistance(const CorePair& pair, const ContactReach& reach, SimplexCache& hint) {
  if (HasCylinder(pair)) return FindCylinderDistance(pair, reach, hint);
  return Gjk(pair, reach).Run(hint);
}

}  // namespace taut
