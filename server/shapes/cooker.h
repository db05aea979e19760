#ifndef TAUT_SERVER_SHAPES_COOKER_H_
#define TAUT_SERVER_SHAPES_COOKER_H_

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/call.h"
#include "server/base/task_thread.h"
#include "server/shapes/shape_store.h"
#include "server/simulation/admission/admission.h"
#include "taut/assert.h"
#include "taut/v1/scene.pb.h"
#include "taut/v1/step.pb.h"
#include "taut/v1/upload.pb.h"

namespace taut::shapes {

// The shapes in a message that a world must not cook for itself: all but spheres and the like.
std::vector<v1::Shape*> ShapesToCook(v1::Scene& scene);
std::vector<v1::Shape*> ShapesToCook(v1::StepRequest& request);

// Cooks shapes on threads of its own, so that no tick waits for one. Any thread may call.
class Cooker {
 public:
  // The parts of one UploadShape call so far, for one thread at a time. Dropping it cancels it.
  class Upload {
   public:
    explicit Upload(Cooker& cooker) : cooker_(cooker) {}
    Upload(const Upload&) = delete;
    ~Upload() { cooker_.Release(bytes_); }

    absl::Status Add(v1::UploadShapeRequest request);

   private:
    friend class Cooker;

    Cooker& cooker_;
    std::vector<v1::Shape> parts_;
    size_t bytes_ = 0;
  };

  // Is asked before a shape that a caller sends is cooked. Its errors name the shape's field.
  using Admit = std::function<absl::StatusOr<simulation::Reservation>(const ShapeDef&)>;

  explicit Cooker(Admit admit = nullptr);

  // Fails the jobs that have not begun, now and later.
  void Close() { closed_ = true; }
  // Waits for the job in progress. Nothing may call after this.
  void Stop();

  // Makes each of `shapes` an `upload`, and replies with what their keys stand for. The shapes are
  // in a request of `bytes`, which the call keeps alive. A light job runs at once, on this thread.
  void Cook(std::vector<v1::Shape*> shapes, size_t bytes, Call<simulation::Uploads> call);
  void Finish(std::shared_ptr<Upload> upload, Call<v1::UploadShapeResponse> call);
  absl::StatusOr<v1::GetUploadResponse> Read(const v1::GetUploadRequest& request);

  // Cooks a shape of a save, on this thread, unless another world has it already.
  absl::StatusOr<simulation::ShapePtr> Make(ShapeDef def);
  // Lets a world's shape be read as an upload, even if that world ends.
  absl::Status Offer(const simulation::ShapePtr& shape);

 private:
  absl::Status Reserve(absl::string_view field, size_t bytes);
  void Release(size_t bytes) {
    TAUT_ASSERT(waiting_bytes_ >= bytes);
    waiting_bytes_ -= bytes;
  }
  void Run(size_t complexity, std::function<void()> job);
  absl::Status CheckNotStopped(const std::stop_token& stop) const;

  absl::StatusOr<simulation::Uploads> CookAll(const std::vector<v1::Shape*>& shapes,
                                              const std::stop_token& stop);
  absl::StatusOr<simulation::ShapePtr> CookOne(v1::Shape shape);
  absl::StatusOr<v1::UploadShapeResponse> Assemble(Upload& upload, const std::stop_token& stop);
  void SweepLater();

  const Admit admit_;
  ShapeStore store_;
  std::atomic<size_t> waiting_bytes_ = 0;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> sweep_due_ = false;
  // Two, so that one world's small shapes do not wait behind another's large mesh.
  TaskThread quick_jobs_, slow_jobs_;
};

}  // namespace taut::shapes

#endif  // TAUT_SERVER_SHAPES_COOKER_H_
