#include <array>

#include "client/examples/large_scenes/scenes.h"

namespace taut::examples {
namespace {

constexpr uint32_t kGround = 1, kBall = 2;  // a shape and a body each
constexpr uint32_t kBlockShape = 3, kTileShape = 4, kFirstPiece = 101;
constexpr uint32_t kWelds = 1;  // their quality group

// A storey is 20 columns of 6 blocks, under a floor of 130 tiles of 1 m.
constexpr int kStoreys = 8, kBlocksInColumn = 6;
constexpr int kTilesX = 13, kTilesZ = 10, kTilesBetweenColumns = 3;
constexpr double kBlockHeight = 0.5, kTileHeight = 0.25;  // m
constexpr double kStoreyHeight = kBlocksInColumn * kBlockHeight + kTileHeight;

struct Strength {
  double force;   // N
  double torque;  // N m
};

constexpr Strength kFloorStrength = {60e3, 25e3};

// Each column is built for the storeys that it carries.
Strength ColumnStrength(int storey) { return {70e3 * (kStoreys - storey + 1), 40e3}; }

class Builder {
 public:
  explicit Builder(v1::Scene& scene) : scene_(scene) {
    for (auto& row : tops_) row.fill(kGround);
  }

  void AddStorey(int storey) {
    for (int x = 0; x < kTilesX; ++x) {
      for (int z = 0; z < kTilesZ; ++z) {
        const bool has_column = x % kTilesBetweenColumns == 0 && z % kTilesBetweenColumns == 0;
        if (has_column) AddColumn(storey, x, z);
        const double y = (storey + 1) * kStoreyHeight - kTileHeight / 2;
        const uint32_t tile = AddPiece(kTileShape, Vector(x, y, z));
        if (has_column)
          Weld(tops_[x][z], tile, Vector(x, y - kTileHeight / 2, z), ColumnStrength(storey));
        if (x > 0) Weld(tops_[x - 1][z], tile, Vector(x - 0.5, y, z), kFloorStrength);
        if (z > 0) Weld(tops_[x][z - 1], tile, Vector(x, y, z - 0.5), kFloorStrength);
        tops_[x][z] = tile;
      }
    }
  }

 private:
  void AddColumn(int storey, int x, int z) {
    for (int i = 0; i < kBlocksInColumn; ++i) {
      const double base = storey * kStoreyHeight + i * kBlockHeight;
      const uint32_t block = AddPiece(kBlockShape, Vector(x, base + kBlockHeight / 2, z));
      Weld(tops_[x][z], block, Vector(x, base, z), ColumnStrength(storey));
      tops_[x][z] = block;
    }
  }

  uint32_t AddPiece(uint32_t shape, const v1::Vec3& position) {
    return AddBody(scene_, next_piece_++, shape, position).id();
  }

  void Weld(uint32_t a, uint32_t b, const v1::Vec3& anchor, const Strength& strength) {
    v1::Constraint& weld = *scene_.add_constraints();
    weld.set_id(scene_.constraints_size());
    weld.set_body_a(a);
    weld.set_body_b(b);
    weld.set_group(kWelds);
    weld.set_break_force(strength.force);
    weld.set_break_torque(strength.torque);
    *weld.mutable_weld()->mutable_anchor() = anchor;
  }

  v1::Scene& scene_;
  uint32_t next_piece_ = kFirstPiece;
  std::array<std::array<uint32_t, kTilesZ>, kTilesX> tops_{};  // the highest body at each place
};

void AddBall(v1::Scene& scene) {
  constexpr double kRadius = 2, kSpeed = 25;
  AddShape(scene, kBall).mutable_sphere()->set_radius(kRadius);
  v1::Body& ball = AddBody(scene, kBall, kBall, Vector(-4 * kSpeed - kRadius - 1, kRadius, 4.5));
  ball.set_mass(60'000);
  ball.mutable_linear_velocity()->set_x(kSpeed);
  ball.mutable_angular_velocity()->set_z(-kSpeed / kRadius);
}

}  // namespace

v1::Scene BuildingScene() {
  v1::Scene scene;
  // A block at the foot carries 150 times its weight, and would be squashed at the default quality.
  scene.mutable_settings()->set_substeps(8);
  v1::Group& welds = *scene.add_groups();
  welds.set_id(kWelds);
  welds.set_name("welds");
  welds.set_multiplier(2);
  *AddShape(scene, kGround).mutable_box()->mutable_half_extents() = Vector(1000, 1, 1000);
  *AddShape(scene, kBlockShape).mutable_box()->mutable_half_extents() =
      Vector(0.3, kBlockHeight / 2, 0.3);
  // A little small, so that tiles that meet only at a corner make no contact.
  *AddShape(scene, kTileShape).mutable_box()->mutable_half_extents() =
      Vector(0.48, kTileHeight / 2, 0.48);
  AddBody(scene, kGround, kGround, Vector(0, -1, 0)).set_motion(v1::MOTION_STATIC);
  AddBall(scene);

  Builder builder(scene);
  for (int storey = 0; storey < kStoreys; ++storey) builder.AddStorey(storey);
  return scene;
}

}  // namespace taut::examples
