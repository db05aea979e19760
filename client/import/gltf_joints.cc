#include "client/import/gltf_joints.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>
#include <tuple>
#include <vector>

#include "client/import/errors.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

constexpr double kHalfTurn = std::numbers::pi;

bool IsLocked(const v1::Axis& axis) {
  return axis.has_limit() && axis.limit().min() == 0 && axis.limit().max() == 0 &&
         !axis.limit().has_feel();
}

v1::Limit LimitFrom(const GltfJson& limit, double unit) {
  v1::Limit out;
  out.set_min(unit * ValueIn<double>(limit, "min", -INFINITY));
  out.set_max(unit * ValueIn<double>(limit, "max", INFINITY));
  if (const double stiffness = ValueIn(limit, "stiffness", -1.0); stiffness >= 0) {
    v1::Elasticity& spring = *out.mutable_feel()->mutable_elasticity();
    spring.set_stiffness(stiffness);
    spring.set_damping(std::max(ValueIn(limit, "damping", 0.0), stiffness < 1e-8 ? 1e-8 : 0));
  }
  return out;
}

void Narrow(const v1::Limit& limit, v1::Axis& axis) {
  v1::Limit both = limit;
  if (axis.has_limit()) {
    both.set_min(std::max(limit.min(), axis.limit().min()));
    both.set_max(std::min(limit.max(), axis.limit().max()));
  }
  *axis.mutable_limit() = both;
}

// For each kilogram, stiffness = w^2 and damping = 2 ratio w. A pure damper gets the weakest spring
// that the range of the ratio allows.
void SetOscillator(double stiffness, double damping, v1::Oscillator& out) {
  const double w = std::max({std::sqrt(stiffness), damping / (1.99 * limits::kMaxFactor),
                             2.01 * kHalfTurn * limits::kMinFrequency});
  out.set_frequency(w / (2 * kHalfTurn));
  out.set_damping_ratio(damping / (2 * w));
}

class JointTranslator {
 public:
  JointTranslator(const RigidJoint& joint, Dialect dialect, double scale, Model& model)
      : joint_(joint), dialect_(dialect), scale_(scale), model_(model) {}

  absl::Status AddLimit(const GltfJson& limit) {
    for (const bool angular : {false, true}) {
      const auto listed =
          ValueIn<std::vector<int>>(limit, angular ? "angularAxes" : "linearAxes", {});
      const std::set<int> axes(listed.begin(), listed.end());
      if (axes.empty()) continue;
      if (*axes.rbegin() > 2) return Invalid("an axis must be 0, 1 or 2");
      v1::Limit range = LimitFrom(limit, angular ? 1 : scale_);
      if (range.min() > range.max()) return Invalid("its min is above its max");
      // On several axes it bounds a distance. OMI's files also give signed bounds, for each axis.
      if (axes.size() > 1 &&
          !(dialect_ != Dialect::kKhr && range.min() < 0 && std::isfinite(range.min()))) {
        range.set_min(std::max(range.min(), 0.0));
        if (range.max() > 0 && AddRoundLimit(axes, angular, range)) continue;
        if (range.max() > 0)
          Note("a round limit on several axes becomes one on each, without its min");
        range.set_min(0 - range.max());
      }
      for (const int axis : axes) Narrow(range, (angular ? turns_ : slides_)[axis]);
    }
    return absl::OkStatus();
  }

  // A drive is a spring and a damper, as a servo with a feel is.
  absl::Status AddDrive(const GltfJson& drive) {
    const std::string type = drive["type"], mode = ValueIn<std::string>(drive, "mode", "force");
    const int axis = drive["axis"];
    if (axis > 2) return Invalid("an axis must be 0, 1 or 2");
    if (type != "linear" && type != "angular") return Invalid("its type must be linear or angular");
    if (mode != "force" && mode != "acceleration")
      return Invalid("its mode must be force or acceleration");
    const double stiffness = ValueIn(drive, "stiffness", 0.0),
                 damping = ValueIn(drive, "damping", 0.0);
    if (stiffness < 0 || damping < 0)
      return Invalid("its stiffness and damping cannot be negative");
    if (stiffness + damping < 1e-8) return absl::OkStatus();
    v1::Axis& driven = (type == "linear" ? slides_ : turns_)[axis];
    if (driven.has_servo()) Note("of two drives on one axis, the first is left out");
    const double unit = type == "linear" ? scale_ : 1;
    v1::Servo& servo = *driven.mutable_servo();
    servo.set_target(unit * ValueIn(drive, "positionTarget", 0.0));
    servo.set_target_velocity(unit * ValueIn(drive, "velocityTarget", 0.0));
    servo.set_max_force(ValueIn<double>(drive, "maxForce", INFINITY));
    if (mode == "force") {
      servo.mutable_feel()->mutable_elasticity()->set_stiffness(stiffness);
      servo.mutable_feel()->mutable_elasticity()->set_damping(damping);
    } else {
      SetOscillator(stiffness, damping, *servo.mutable_feel()->mutable_oscillator());
    }
    return absl::OkStatus();
  }

  void Finish() {
    const int x = ChooseAxis();
    slides_ = {slides_[x], slides_[(x + 1) % 3], slides_[(x + 2) % 3]};
    turns_ = {turns_[x], turns_[(x + 1) % 3], turns_[(x + 2) % 3]};
    for (int i = 0; i < 3; ++i) FitTurn(turns_[i], i == 0 ? 2 * kHalfTurn : kHalfTurn);
    const auto is_free = [](const v1::Axis& axis) {
      return !axis.has_limit() && !axis.has_servo();
    };
    const auto copy = [](const v1::Axis& axis, auto& kind) {
      if (axis.has_limit()) *kind.mutable_limit() = axis.limit();
      if (axis.has_servo()) *kind.mutable_servo() = axis.servo();
    };
    const bool pinned = std::ranges::all_of(slides_, IsLocked),
               loose = std::ranges::all_of(turns_, is_free);
    const bool aligned = IsLocked(turns_[1]) && IsLocked(turns_[2]),
               rigid = aligned && IsLocked(turns_[0]);
    if (pinned && rigid) {
      Add(x).mutable_weld();
    } else if (pinned && loose) {
      Add(x).mutable_ball_socket();
    } else if (pinned && aligned) {
      copy(turns_[0], *Add(x).mutable_hinge());
    } else if (rigid && IsLocked(slides_[1]) && IsLocked(slides_[2])) {
      copy(slides_[0], *Add(x).mutable_prismatic());
    } else if (!has_round_limit_ || !loose || !std::ranges::all_of(slides_, is_free)) {
      v1::SixAxis& six = *Add(x).mutable_six_axis();
      const std::array along = {six.mutable_along_x(), six.mutable_along_y(),
                                six.mutable_along_z()};
      const std::array about = {six.mutable_about_x(), six.mutable_about_y(),
                                six.mutable_about_z()};
      for (int i = 0; i < 3; ++i) {
        *along[i] = slides_[i];
        *about[i] = turns_[i];
      }
    }
  }

 private:
  void Note(const char* words) { model_.notes.Add("joint ", Quoted(joint_.name), ": ", words); }

  // With the file's axis `x` as the constraint's X.
  v1::Constraint& Add(int x) {
    RigidJoint& joint = model_.joints.emplace_back(joint_);
    for (int i = 0; i < 3; ++i) {
      joint.frame_a.linear.col(i) = joint_.frame_a.linear.col((x + i) % 3);
      joint.frame_b.linear.col(i) = joint_.frame_b.linear.col((x + i) % 3);
    }
    return joint.properties;
  }

  bool AddRoundLimit(const std::set<int>& axes, bool angular, v1::Limit range) {
    if (axes.size() != (angular ? 2U : 3U)) return false;
    has_round_limit_ = true;
    if (angular) {
      cone_axis_ = 3 - *axes.begin() - *axes.rbegin();
      range.set_max(std::min(range.max(), kHalfTurn));
      *Add(cone_axis_).mutable_cone_limit()->mutable_limit() = range;
    } else {
      *Add(0).mutable_distance_limit()->mutable_limit() = range;
    }
    return true;
  }

  // Only the twist about X can go all the way round, so X is the axis that differs from the others.
  int ChooseAxis() const {
    if (cone_axis_ >= 0) return cone_axis_;
    const auto locks = std::ranges::count_if(turns_, IsLocked);
    const auto rank = [&](int i) {
      const v1::Axis& axis = locks == 3 ? slides_[i] : turns_[i];
      const double range = axis.has_limit() ? axis.limit().max() - axis.limit().min() : HUGE_VAL;
      return std::tuple(IsLocked(axis) == (locks == 1), range, axis.has_servo());
    };
    return std::max({0, 1, 2}, [&](int i, int j) { return rank(i) < rank(j); });
  }

  void FitTurn(v1::Axis& axis, double reach) {
    if (axis.has_limit()) {
      v1::Limit& limit = *axis.mutable_limit();
      limit.set_min(std::isinf(limit.min()) ? std::min(-kHalfTurn, limit.max()) : limit.min());
      limit.set_max(std::isinf(limit.max()) ? std::max(kHalfTurn, limit.min()) : limit.max());
      const double range = limit.max() - limit.min();
      if (range > 2 * kHalfTurn + 1e-3 || std::max(-limit.min(), limit.max()) > reach + 1e-3) {
        Note("a limit that reaches further round than a joint can tell is cut or left out");
      }
      limit.set_min(std::clamp(limit.min(), -reach, reach));
      limit.set_max(std::clamp(limit.max(), -reach, reach));
      if (range > 2 * kHalfTurn - 1e-6) axis.clear_limit();
    }
    if (!axis.has_servo()) return;
    const double target = axis.servo().target();
    if (!axis.has_limit() || target < axis.limit().min() || target > axis.limit().max()) {
      axis.mutable_servo()->set_target(std::remainder(target, 2 * kHalfTurn));
    }
  }

  const RigidJoint& joint_;
  Dialect dialect_;
  double scale_;
  Model& model_;
  std::array<v1::Axis, 3> slides_, turns_;
  int cone_axis_ = -1;
  bool has_round_limit_ = false;
};

}  // namespace

absl::Status AddGltfJoint(const GltfJson& settings, const RigidJoint& joint, Dialect dialect,
                          double scale, Model& model) {
  constexpr size_t kMostParts = 64;
  if (Member(settings, "limits").size() + Member(settings, "drives").size() > kMostParts) {
    return OverLimit("it may have at most ", kMostParts, " limits and drives");
  }
  JointTranslator translator(joint, dialect, scale, model);
  for (size_t i = 0; const GltfJson& limit : Member(settings, "limits")) {
    TAUT_RETURN_IF_ERROR(At(translator.AddLimit(limit), "limits[", i, "]"));
    ++i;
  }
  for (size_t i = 0; const GltfJson& drive : Member(settings, "drives")) {
    TAUT_RETURN_IF_ERROR(At(translator.AddDrive(drive), "drives[", i, "]"));
    ++i;
  }
  translator.Finish();
  if (model.joints.size() <= limits::kMaxConstraints) return absl::OkStatus();
  return OverLimit("a scene may have at most ", limits::kMaxConstraints, " constraints");
}

}  // namespace taut::importer
