// How long the server holds a shape, and what it takes in.
#include <chrono>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "server/shapes/cooker.h"
#include "tests/support/levels.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using shapes::Cooker;
using shapes::ShapeStore;
using simulation::KeyOf;
using simulation::ShapePtr;
using std::chrono::minutes;

ShapePtr Cook(ShapeStore& store, const v1::Shape& shape) {
  return Must(store.Cook(Must(simulation::DecodeShape(shape))));
}

std::string Upload(ShapeStore& store, const v1::Shape& shape) {
  const ShapePtr made = Cook(store, shape);
  store.Retain(*made);
  return KeyOf(*made);
}

TEST(ShapeStoreTest, EqualContentIsHeldOnce) {
  ShapeStore store;
  for (const int cells : {2, 180}) {  // the second is found without preparing it
    v1::Shape shape = GroundMesh(cells);
    const ShapePtr first = Cook(store, shape);
    EXPECT_EQ(Cook(store, shape), first);
    const int last_height = shape.mesh().coordinates_size() - 2;
    for (const float height : {-0.0F, 1e-3F}) {
      shape.mutable_mesh()->set_coordinates(last_height, height);
      EXPECT_NE(Cook(store, shape), first);
    }
  }
}

TEST(ShapeStoreTest, AnInlineShapeGoesWithItsLastUser) {
  ShapeStore store;
  ShapePtr user = Cook(store, GroundMesh(2));
  const std::string key = KeyOf(*user);
  EXPECT_TRUE(store.Sweep(Now() + minutes(99)));
  EXPECT_EQ(store.Find(key), user);
  user = nullptr;
  EXPECT_FALSE(store.Sweep(Now()));
  EXPECT_EQ(store.Find(key), nullptr);
}

TEST(ShapeStoreTest, AnUploadStaysForTenMinutesAfterItsLastUse) {
  ShapeStore store;
  ShapePtr user = store.Find(Upload(store, GroundMesh(2)));
  EXPECT_TRUE(store.Sweep(Now() + minutes(60)));
  user = nullptr;
  EXPECT_TRUE(store.Sweep(Now() + minutes(69)));
  EXPECT_FALSE(store.Sweep(Now() + minutes(71)));
}

TEST(ShapeStoreTest, TheLongestUnusedUploadsMakeRoom) {
  ShapeStore store(/*max_unused_bytes=*/10'000);  // for two
  std::vector<std::string> keys;
  for (const float height : {0, 1, 2, 3}) keys.push_back(Upload(store, GroundMesh(2, height)));
  const ShapePtr user = store.Find(keys[3]);
  store.Find(keys[0]);
  store.Sweep(Now());
  for (int i = 0; i < 4; ++i) EXPECT_EQ(store.Find(keys[i]) != nullptr, i != 1) << i;
}

class CookerTest : public testing::Test {
 protected:
  ~CookerTest() override { cooker_.Stop(); }

  std::shared_ptr<Cooker::Upload> Begin() { return std::make_shared<Cooker::Upload>(cooker_); }

  static absl::Status Add(Cooker::Upload& upload, const v1::Shape& part) {
    v1::UploadShapeRequest request;
    *request.mutable_part() = part;
    return upload.Add(std::move(request));
  }

  absl::StatusOr<v1::UploadShapeResponse> Finish(std::shared_ptr<Cooker::Upload> upload,
                                                 const std::stop_token& stop = {}) {
    const auto promise = std::make_shared<std::promise<absl::StatusOr<v1::UploadShapeResponse>>>();
    cooker_.Finish(std::move(upload),
                   {[promise](auto r) { promise->set_value(std::move(r)); }, stop});
    return promise->get_future().get();
  }

  Cooker cooker_;
};

TEST_F(CookerTest, PartsMustAgree) {
  const auto upload = Begin();
  const auto refuses = [&](const std::string& part, const std::string& field) {
    return Refused(Add(*upload, Parse<v1::Shape>(part)), Code::kInvalidArgument, field);
  };
  EXPECT_TRUE(refuses("", "kind"));
  EXPECT_TRUE(refuses("upload: 'x'", "kind"));
  EXPECT_TRUE(refuses("id: 1 mesh {}", "id"));
  EXPECT_TRUE(refuses("mesh { vertices {} }", "mesh.vertices"));
  Must(Add(*upload, Parse<v1::Shape>("mesh { coordinates: [0, 0] }")));
  EXPECT_TRUE(refuses("height_field {}", "kind"));
  EXPECT_TRUE(Refused(Finish(upload), Code::kInvalidArgument, "mesh.coordinates"));
  EXPECT_TRUE(Refused(Finish(Begin()), Code::kInvalidArgument, "part"));
}

TEST_F(CookerTest, UploadsAreBoundedEachAndTogether) {
  v1::Shape part;  // 16 MiB, as it is counted
  for (int i = 0; i < (1 << 16) - 1; ++i) part.mutable_compound()->add_children();
  const auto fill = [&](Cooker::Upload& upload) {
    for (int i = 0; i < 16; ++i) Must(Add(upload, part));
  };
  auto first = Begin();
  fill(*first);
  EXPECT_TRUE(
      Refused(Add(*first, Parse<v1::Shape>("compound {}")), Code::kResourceExhausted, "part"));
  const auto second = Begin();
  fill(*second);
  const auto third = Begin();
  EXPECT_TRUE(Refused(Add(*third, GroundMesh(1)), Code::kResourceExhausted, "part"));
  first = nullptr;
  Must(Add(*third, GroundMesh(1)));
}

TEST_F(CookerTest, ACancelledUploadLeavesNothing) {
  const auto upload = Begin();
  Must(Add(*upload, GroundMesh(40)));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(Finish(upload, stop.get_token()).status().code(), Code::kCancelled);
  v1::GetUploadRequest request;
  request.set_key(KeyOf(*Must(simulation::MakeShape(GroundMesh(40), {}))));
  EXPECT_TRUE(Refused(cooker_.Read(request), Code::kNotFound, "key"));
}

TEST_F(CookerTest, ASceneComesOutWithNothingLeftToCook) {
  v1::Scene scene = SceneOn(GroundMesh(40));
  *scene.add_prefabs()->mutable_scene() = SceneOn(GroundMesh(40));
  std::promise<absl::StatusOr<simulation::Uploads>> promise;
  std::thread::id thread;
  const auto reply = [&](absl::StatusOr<simulation::Uploads> uploads) {
    thread = std::this_thread::get_id();
    promise.set_value(std::move(uploads));
  };
  cooker_.Cook(shapes::ShapesToCook(scene), 0, {reply});
  const simulation::Uploads uploads = Must(promise.get_future().get());
  cooker_.Stop();
  EXPECT_NE(thread, std::this_thread::get_id());
  ASSERT_EQ(uploads.size(), 1);
  const std::string expected = "id: 1 upload: '" + uploads.begin()->first + "'";
  EXPECT_TRUE(Equals(scene.shapes(0), expected));
  EXPECT_TRUE(Equals(scene.prefabs(0).scene().shapes(0), expected));
}

}  // namespace
}  // namespace taut::test
