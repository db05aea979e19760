#include <array>

#include "tests/c/c_world.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

// A predictor of the C API, and a real server that feeds it.
class CPredictorTest : public ServerFixture {
 protected:
  void SetUp() override {
    ServerFixture::SetUp();
    Must(Call<v1::UpdateWorldRequest>("world: 'w' history_ticks: 30"));
    Do(taut_predictor_create(0.1F, 2, 1, &predictor_, reply()));
    const std::string scene = SmallScene().SerializeAsString();
    Do(taut_predictor_preload(predictor_, scene.data(), scene.size(), reply()));
    player().add_feedback(Do(taut_predictor_join(predictor_, reply())));
  }
  ~CPredictorTest() override { taut_predictor_destroy(predictor_); }

  std::string Do(taut_code code) const { return Must(replies_.BytesOf(code)); }
  taut_reply* reply() const { return replies_.reply(); }
  v1::Player& player() { return *request_.mutable_players(0); }

  taut_prediction Status() const {
    taut_prediction status;
    Do(taut_predictor_status(predictor_, &status, reply()));
    return status;
  }

  double HeightOfCube(bool smoothed) const {
    std::array<double, 6> positions = {};
    const taut_body_arrays arrays = {.capacity = 2, .positions = positions.data()};
    size_t count = 0;
    Do(taut_predictor_bodies(predictor_, smoothed, 1, &arrays, &count, reply()));
    EXPECT_EQ(count, 2);
    return positions[4];
  }

  v1::PlayerUpdate Exchange(int ticks) {
    v1::PlayerUpdate update;
    for (int i = 0; i < ticks; ++i) {
      const std::string feedback = Do(taut_predictor_feedback(predictor_, reply()));
      if (!feedback.empty()) player().add_feedback(feedback);
      update = Must(client_.Call(request_)).players(0);
      EXPECT_EQ(update.error().message(), "");
      request_.clear_batches();
      player().clear_feedback();
      player().set_cursor(update.cursor());
      for (const std::string& packet : update.packets())
        Do(taut_predictor_receive(predictor_, packet.data(), packet.size(), reply()));
    }
    return update;
  }

  CWorld replies_{v1::Scene()};
  taut_predictor* predictor_ = nullptr;
  v1::StepRequest request_ = Parse<v1::StepRequest>(
      "world: 'w' ticks: 1 players { source: 'me' interest { areas { radius: 2 follow: 2 } } }");
};

TEST_F(CPredictorTest, PredictsWhatAServerThenDoesAndHeals) {
  EXPECT_FALSE(Status().ready);
  Exchange(20);
  v1::Batch kick = BatchOf({"apply_impulse { id: 2 impulse { y: 50 } }"});
  const std::string bytes = kick.SerializeAsString();
  uint64_t tick = 0;
  Do(taut_predictor_step(predictor_, bytes.data(), bytes.size(), &tick, reply()));
  kick.set_tick(tick);
  kick.set_source("me");
  for (int i = 0; i < 9; ++i) Do(taut_predictor_step(predictor_, nullptr, 0, &tick, reply()));
  const double foreseen = HeightOfCube(/*smoothed=*/true);
  EXPECT_GT(foreseen, 1);

  Exchange(5);
  *request_.add_batches() = kick;
  const v1::PlayerUpdate update = Exchange(5);
  EXPECT_EQ(Status().confirmed_tick, update.confirmed_tick());
  EXPECT_EQ(Status().confirmed_hash, update.confirmed_hash());
  EXPECT_EQ(HeightOfCube(/*smoothed=*/false), foreseen);
  EXPECT_EQ(Must(Call<v1::GetBodyRequest>("world: 'w' id: 2")).body().body().position().y(),
            foreseen);

  Do(taut_predictor_inject_desync(predictor_, bytes.data(), bytes.size(), reply()));
  Exchange(8);
  EXPECT_TRUE(Status().in_step);
  EXPECT_EQ(Status().desyncs, 1);
  EXPECT_EQ(Status().restarts, 1);

  taut_world* snapshot = nullptr;
  taut_version version;
  Do(taut_predictor_snapshot(predictor_, &snapshot, reply()));
  Do(taut_world_version(snapshot, &version, reply()));
  EXPECT_EQ(version.tick, Status().tick);
  taut_world_destroy(snapshot);
}

TEST_F(CPredictorTest, BadInputIsRefused) {
  const auto field_of = [&](taut_code code) { return FieldOf(replies_.StatusOf(code)); };
  uint64_t tick = 0;
  taut_predictor* other = predictor_;
  EXPECT_EQ(field_of(taut_predictor_create(-1, 2, 1, &other, reply())), "smoothing_seconds");
  EXPECT_EQ(other, nullptr);
  EXPECT_EQ(field_of(taut_predictor_join(nullptr, reply())), "predictor");
  EXPECT_EQ(field_of(taut_predictor_receive(predictor_, "nonsense", 8, reply())), "packet");
  EXPECT_EQ(field_of(taut_predictor_preload(predictor_, "\xff", 1, reply())), "scene");
  EXPECT_EQ(field_of(taut_predictor_step(predictor_, nullptr, 0, nullptr, reply())), "tick");
  EXPECT_EQ(taut_predictor_step(predictor_, nullptr, 0, &tick, reply()), TAUT_FAILED_PRECONDITION);
  while (request_.players_size() <= 256) request_.add_players();
  EXPECT_TRUE(Refused(client_.Call(request_), Code::kResourceExhausted, "players"));
}

}  // namespace
}  // namespace taut::test
