#include "server/transfer/recorder.h"

#include <atomic>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/simulation/recording/sampler.h"
#include "server/simulation/recording/writer.h"
#include "taut/v1/transfer.pb.h"

namespace taut::transfer {
namespace {

using recording::Sample;

class Recorder : public storage::JournalObserver, public std::enable_shared_from_this<Recorder> {
 public:
  Recorder(std::weak_ptr<Download> download, TaskThread& encoder, Quota& bytes)
      : download_(std::move(download)), encoder_(encoder), unencoded_(bytes) {}

  void Begin(const WorldView& world) override { EncodeSoon(sampler_.Begin(world.simulation)); }

  bool Observe(const WorldView& world, std::span<const simulation::JournalEntry> entries,
               const simulation::Report& report) override {
    const std::shared_ptr<Download> download = download_.lock();
    if (download == nullptr || failed_) return false;
    if (entries.empty()) return true;
    Sample sample = sampler_.Take(world.simulation, entries, report);
    absl::Status status = CheckLag(*download, sample.version);
    if (status.ok()) status = unencoded_.Add(sample.bytes);
    if (!status.ok()) {
      End(world, status);
      return false;
    }
    EncodeSoon(std::move(sample));
    return true;
  }

  void End(const WorldView& /*world*/, const absl::Status& why) override {
    encoder_.RunSoon([weak = download_, why] {
      if (const std::shared_ptr<Download> download = weak.lock()) download->End(why);
    });
  }

  bool gone() const override { return download_.expired(); }

 private:
  absl::Status CheckLag(const Download& download, const v1::Version& now) const {
    const size_t lag = unencoded_.amount() + download.waiting_bytes();
    if (lag <= kMaxRecordingLagBytes + first_bytes_) return absl::OkStatus();
    return FieldError("world",
                      absl::StrCat("its recording fell more than ", kMaxRecordingLagBytes >> 20,
                                   " MiB behind it, and ends before tick ", now.tick(),
                                   ", revision ", now.revision()),
                      absl::StatusCode::kResourceExhausted);
  }

  void EncodeSoon(Sample sample) {
    encoder_.RunSoon([self = shared_from_this(), sample = std::move(sample)] {
      self->Encode(sample);
      self->unencoded_.Remove(sample.bytes);
    });
  }

  void Encode(const Sample& sample) {
    const std::shared_ptr<Download> download = download_.lock();
    if (download == nullptr || failed_) return;
    if (absl::Status status = Send(sample, *download); !status.ok()) {
      failed_ = true;
      download->End(std::move(status));
    }
  }

  absl::Status Send(const Sample& sample, Download& download) {
    const absl::StatusOr<std::string> bytes = writer_.Encode(sample);
    TAUT_RETURN_IF_ERROR(bytes.status());
    if (first_bytes_ == 0) first_bytes_ = bytes->size();
    v1::RecordWorldResponse part;
    for (size_t sent = 0; sent < bytes->size(); sent += kTransferPartBytes) {
      part.set_data(bytes->substr(sent, kTransferPartBytes));
      if (sent + kTransferPartBytes >= bytes->size()) *part.mutable_version() = sample.version;
      TAUT_RETURN_IF_ERROR(download.Send(part));
    }
    return absl::OkStatus();
  }

  const std::weak_ptr<Download> download_;
  TaskThread& encoder_;
  Quota::Share unencoded_;
  std::atomic<size_t> first_bytes_ = 0;
  std::atomic<bool> failed_ = false;

  recording::Sampler sampler_;  // for the world's task
  recording::Writer writer_;    // for the encoder
};

}  // namespace

std::shared_ptr<storage::JournalObserver> NewRecorder(std::weak_ptr<Download> download,
                                                      TaskThread& encoder, Quota& bytes) {
  return std::make_shared<Recorder>(std::move(download), encoder, bytes);
}

}  // namespace taut::transfer
