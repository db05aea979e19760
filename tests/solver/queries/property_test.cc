// Every kind of query against every kind of shape, checked by brute force, near the origin and
// 500 km from it.
#include <algorithm>
#include <map>

#include "gtest/gtest.h"
#include "tests/solver/queries/brute_force.h"
#include "tests/solver/queries/samples.h"

namespace taut::testing {
namespace {

constexpr double kTolerance = 5e-5;  // m
constexpr float kFar = 20;           // m

// What the nearest part gives, and what each does.
struct Expected {
  void Offer(uint32_t part, double value) {
    double& held = by_part.try_emplace(part, value).first->second;
    held = std::min(held, value);
    least = std::min(least, value);
  }

  std::map<uint32_t, double> by_part;
  double least = kInfinity;
};

class QueryProperty : public ::testing::TestWithParam<int> {
 protected:
  void PlaceTarget() {
    builder_.world.Clear();
    const ShapeDef def = RandomShape(static_cast<Sample>(GetParam()), random_);
    const Quat rotation = random_.Rotation();
    site_ = random_.OneIn(2) ? Position{} : Position{500000.123, -499999.7, 400000.01};
    builder_.Static(builder_.Add(def), site_, rotation);
    if (random_.OneIn(2)) builder_.Step();
    target_ = PiecesOf(def, {}, rotation);
  }

  Vec3 NearTarget(float reach) {
    return Narrow(target_[random_.Below(target_.size())].Middle()) + random_.Within(reach);
  }
  const Piece& PieceOf(const Hit& hit) const {
    return *std::ranges::find(target_, hit.part, &Piece::part);
  }

  // Returns whether there is a hit.
  bool Compare(const std::vector<Hit>& hits, const Expected& expected, double limit) const {
    if (std::fabs(expected.least - limit) < kTolerance) return false;
    EXPECT_EQ(hits.size(), expected.least < limit ? 1 : 0) << expected.least;
    if (hits.empty() || expected.least > limit) return false;
    EXPECT_NEAR(hits[0].distance, expected.least, kTolerance);
    EXPECT_NEAR(expected.by_part.at(hits[0].part), expected.least, kTolerance);
    return true;
  }

  // The point is on its part, and the plane through it at right angles to the normal touches that.
  void CheckOnSurface(const Hit& hit) const {
    const WideVec point = Widen(hit.point - site_);
    EXPECT_NEAR(Length(hit.normal), 1, 1e-5);
    EXPECT_LT(Gap(PieceOf(hit), {{point}}), kTolerance);
    EXPECT_NEAR(PieceOf(hit).Reach(Widen(hit.normal)), Dot(point, Widen(hit.normal)),
                4 * kTolerance);
  }

  // Of the mover's pieces from the hit's part, along the hit's normal.
  bool HasGap(const std::vector<Piece>& mover, const Hit& hit, double gap) const {
    return std::ranges::any_of(mover, [&](const Piece& piece) {
      return std::fabs(GapAlong(PieceOf(hit), piece, Widen(hit.normal)) - gap) < 4 * kTolerance;
    });
  }

  Random random_{static_cast<uint32_t>(100 + GetParam())};
  Builder builder_;
  Position site_;
  std::vector<Piece> target_;
};

TEST_P(QueryProperty, Ray) {
  int outside_hits = 0;
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    PlaceTarget();
    const Vec3 origin = NearTarget(trial % 4 == 0 ? 0.7F : 4);
    const Vec3 aim = trial % 5 == 0 ? RandomDirection(random_) : NearTarget(0.5F) - origin;
    const WideVec direction = Normalized(Widen(aim));
    const float limit = random_.OneIn(4) ? 3 : kFar;
    Expected expected;
    for (const Piece& piece : target_) {
      if (piece.front && Dot(*piece.front, direction) > 0) continue;
      if (const auto travel = Travel(piece, {{Widen(origin)}}, direction)) {
        expected.Offer(piece.part, *travel);
      }
    }
    const std::vector<Hit> hits = HitsOf(builder_.world, {RayQuery{site_ + origin, aim, limit}});
    if (!Compare(hits, expected, limit)) continue;
    EXPECT_LT(Length(Widen(hits[0].point - site_ - origin) - expected.least * direction),
              kTolerance);
    if (hits[0].distance == 0) continue;
    CheckOnSurface(hits[0]);
    EXPECT_LE(Dot(hits[0].normal, aim), 0);
    ++outside_hits;
  }
  EXPECT_GT(outside_hits, 25);
}

TEST_P(QueryProperty, Closest) {
  int outside_hits = 0;
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    PlaceTarget();
    const Vec3 point = NearTarget(trial % 4 == 0 ? 0.4F : 2);
    const float limit = random_.OneIn(4) ? 1 : kFar;
    Expected expected;
    for (const Piece& piece : target_) {
      if (Length(piece.Middle() - Widen(point)) - piece.Radius() > expected.least) continue;
      expected.Offer(piece.part, std::max(Gap(piece, {{Widen(point)}}), 0.0));
    }
    const std::vector<Hit> hits = HitsOf(builder_.world, {ClosestQuery{site_ + point, limit}});
    if (!Compare(hits, expected, limit)) continue;
    EXPECT_LT(Length(hits[0].point - site_ + hits[0].distance * hits[0].normal - point),
              kTolerance);
    if (hits[0].distance == 0) continue;
    CheckOnSurface(hits[0]);
    ++outside_hits;
  }
  EXPECT_GT(outside_hits, 15);
}

TEST_P(QueryProperty, Cast) {
  int outside_hits = 0;
  for (int trial = 0; trial < 12 * kSolidSamples; ++trial) {
    SCOPED_TRACE(trial);
    PlaceTarget();
    const auto shape = Make(RandomShape(static_cast<Sample>(trial % kSolidSamples), random_));
    const Vec3 start = NearTarget(4);
    const Quat rotation = random_.Rotation();
    const Vec3 aim = random_.OneIn(8) ? RandomDirection(random_) : NearTarget(1) - start;
    const WideVec direction = Normalized(Widen(aim));
    const float limit = random_.OneIn(4) ? 2 : kFar;
    const std::vector<Piece> mover = PiecesOf(shape->def(), start, rotation);
    Expected expected;
    for (const Piece& moving : mover) {
      const WideVec center = moving.Middle();
      for (const Piece& piece : target_) {
        const auto travel = Travel(piece, moving, direction);
        if (!travel) continue;
        if (piece.front && Dot(center + *travel * direction - piece.points[0], *piece.front) < 0) {
          continue;
        }
        expected.Offer(piece.part, *travel);
      }
    }
    const std::vector<Hit> hits =
        HitsOf(builder_.world, {CastQuery{shape, site_ + start, rotation, aim, limit}});
    if (!Compare(hits, expected, limit) || hits[0].distance == 0) continue;
    CheckOnSurface(hits[0]);
    EXPECT_TRUE(HasGap(mover, hits[0], -expected.least * Dot(direction, Widen(hits[0].normal))));
    ++outside_hits;
  }
  EXPECT_GT(outside_hits, 15);
}

// Brute force may miss the shortest way out, so a depth must be no more than it finds, and real.
TEST_P(QueryProperty, Overlap) {
  int overlaps = 0;
  int agreed = 0;
  for (int trial = 0; trial < 8 * kSolidSamples; ++trial) {
    SCOPED_TRACE(trial);
    PlaceTarget();
    const auto shape = Make(RandomShape(static_cast<Sample>(trial % kSolidSamples), random_));
    const Vec3 position = NearTarget(random_.OneIn(3) ? 0.2F : 1.2F);
    const Quat rotation = random_.Rotation();
    const std::vector<Piece> mover = PiecesOf(shape->def(), position, rotation);
    Expected expected;
    for (const Piece& moving : mover) {
      for (const Piece& piece : target_) {
        if (GapAlong(piece, moving, moving.Middle() - piece.Middle()) > 0) continue;
        expected.Offer(piece.part, Gap(piece, moving));
      }
    }
    const std::vector<Hit> hits =
        HitsOf(builder_.world, {OverlapQuery{shape, site_ + position, rotation}});
    ASSERT_EQ(hits.size(), expected.least < 0 ? 1 : 0) << expected.least;
    if (hits.empty()) continue;
    EXPECT_GT(hits[0].distance, expected.by_part.at(hits[0].part) - kTolerance);
    EXPECT_TRUE(HasGap(mover, hits[0], hits[0].distance));
    CheckOnSurface(hits[0]);
    ++overlaps;
    agreed += hits[0].distance < expected.least + kTolerance ? 1 : 0;
  }
  EXPECT_GT(overlaps, 15);
  EXPECT_GT(agreed, 0.8 * overlaps);
}

INSTANTIATE_TEST_SUITE_P(EveryShape, QueryProperty, ::testing::Range(0, kSamples));

}  // namespace
}  // namespace taut::testing
