#include "solver/joints/spline.h"

#include <algorithm>
#include <cmath>

#include "solver/core/work_meter.h"

namespace taut {

Vec3 Spline::Point(int index) const {
  const int count = static_cast<int>(points_.size());
  return points_[(index + count) % count] - origin_;
}

// That of the parabola through the point and its neighbours.
Vec3 Spline::Direction(int index) const {
  const int count = static_cast<int>(points_.size());
  const auto chord = [&](int from) {
    return points_[(from + 1 + count) % count] - points_[(from + count) % count];
  };
  if (!closed_ && (index == 0 || index == count - 1))
    return Normalized(chord(std::max(index - 1, 0)));
  const Vec3 before = chord(index - 1), after = chord(index);
  const Vec3 sum = Length(after) * Normalized(before) + Length(before) * Normalized(after);
  return Normalized(LengthSquared(sum) > 1e-6F * LengthSquared(after) ? sum : after);
}

Spline::Sample Spline::At(float place) const {
  const int index = static_cast<int>(Clamp(place, 0, static_cast<float>(segments() - 1)));
  const float t = place - static_cast<float>(index);
  const Vec3 start = Point(index), chord = Point(index + 1) - start;
  const Vec3 leaving = Length(chord) * Direction(index),
             arriving = Length(chord) * Direction(index + 1);
  if (t < 0) return {start + t * leaving, leaving};
  if (t > 1) return {start + chord + (t - 1) * arriving, arriving};
  const Vec3 square = 3 * chord - 2 * leaving - arriving, cube = leaving + arriving - 2 * chord;
  return {start + t * (leaving + t * (square + t * cube)),
          leaving + t * (2 * square + 3 * t * cube), 2 * square + 6 * t * cube};
}

float Spline::Nearest() const {
  SpendWork(points_.size() / 8);
  float least = kInfinity, best = 0;
  for (int i = 0; i < segments(); ++i) {
    const Vec3 start = Point(i), chord = Point(i + 1) - start;
    const float share = Clamp(-Dot(start, chord) / LengthSquared(chord), 0, 1);
    if (const float distance = LengthSquared(start + share * chord); distance < least) {
      least = distance;
      best = static_cast<float>(i) + share;
    }
  }
  return NearestTo(best);
}

// By Gauss-Newton steps of at most a segment.
float Spline::NearestTo(float guess) const {
  constexpr int kMaxSteps = 64;
  constexpr float kSettled = 1e-4F;
  const auto end = static_cast<float>(segments());
  for (int i = 0; i < kMaxSteps; ++i) {
    const Sample sample = At(guess);
    const float step = Clamp(
        -Dot(sample.point, sample.velocity) / Max(LengthSquared(sample.velocity), 1e-20F), -1, 1);
    guess += step;
    if (closed_) guess -= end * std::floor(guess / end);
    if (std::fabs(step) < kSettled * Max(1, guess / 256)) break;
  }
  return guess;
}

}  // namespace taut
