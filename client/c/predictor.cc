// The C API's functions on a predictor.
#include "client/c/body_arrays.h"
#include "client/c/handle.h"

using taut::Predictor;
namespace c = taut::c;

taut_code taut_predictor_create(float smoothing_seconds, float snap_distance, uint32_t threads,
                                taut_predictor** predictor, taut_reply* reply) {
  return c::Open(threads, predictor, reply, [&] {
    return Predictor::Create({smoothing_seconds, snap_distance});
  });
}

void taut_predictor_destroy(taut_predictor* predictor) { delete predictor; }

taut_code taut_predictor_preload(taut_predictor* predictor, const void* scene, size_t size,
                                 taut_reply* reply) {
  return c::Use(predictor, reply, [&](Predictor& used, std::string&) {
    taut::v1::Scene message;
    TAUT_RETURN_IF_ERROR(c::Parse("scene", scene, size, message));
    return used.Preload(message);
  });
}

taut_code taut_predictor_join(taut_predictor* predictor, taut_reply* reply) {
  return c::Use(predictor, reply, [](Predictor& used, std::string& bytes) {
    bytes = used.Join();
    return absl::OkStatus();
  });
}

taut_code taut_predictor_receive(taut_predictor* predictor, const void* packet, size_t size,
                                 taut_reply* reply) {
  return c::Use(predictor, reply, [&](Predictor& used, std::string&) {
    TAUT_ASSIGN_OR_RETURN(bytes, c::ViewOf("packet", packet, size));
    return used.Receive(bytes);
  });
}

taut_code taut_predictor_feedback(taut_predictor* predictor, taut_reply* reply) {
  return c::Use(predictor, reply, [](Predictor& used, std::string& bytes) {
    bytes = used.TakeFeedback();
    return absl::OkStatus();
  });
}

taut_code taut_predictor_step(taut_predictor* predictor, const void* batch, size_t size,
                              uint64_t* tick, taut_reply* reply) {
  return c::Use(predictor, reply, [&](Predictor& used, std::string&) {
    TAUT_RETURN_IF_ERROR(c::CheckNotNull("tick", tick));
    taut::v1::Batch message;
    TAUT_RETURN_IF_ERROR(c::Parse("batch", batch, size, message));
    TAUT_ASSIGN_OR_RETURN(stamp, used.Step(message));
    *tick = stamp;
    return absl::OkStatus();
  });
}

taut_code taut_predictor_bodies(taut_predictor* predictor, bool smoothed, float fraction,
                                const taut_body_arrays* arrays, size_t* count, taut_reply* reply) {
  return c::Use(predictor, reply, [&](Predictor& used, std::string&) {
    return c::WriteBodies(smoothed ? used.SmoothedBodies(fraction) : used.world().BodyStates(),
                          arrays, count);
  });
}

taut_code taut_predictor_snapshot(taut_predictor* predictor, taut_world** world,
                                  taut_reply* reply) {
  if (world != nullptr) *world = nullptr;
  return c::Use(predictor, reply, [&](Predictor& used, std::string&) {
    return c::MakeHandle(1, world, [&] { return used.Snapshot(); });
  });
}

taut_code taut_predictor_status(taut_predictor* predictor, taut_prediction* status,
                                taut_reply* reply) {
  return c::Use(predictor, reply, [&](Predictor& used, std::string&) {
    TAUT_RETURN_IF_ERROR(c::CheckNotNull("status", status));
    const auto [ready, in_step, tick, server_tick, confirmed_tick, confirmed_hash, desyncs,
                restarts] = used.status();
    *status = {tick,    server_tick, confirmed_tick, confirmed_hash,
               desyncs, restarts,    ready,          in_step};
    return absl::OkStatus();
  });
}

taut_code taut_predictor_inject_desync(taut_predictor* predictor, const void* batch, size_t size,
                                       taut_reply* reply) {
  return c::Use(predictor, reply, [&](Predictor& used, std::string&) {
    taut::v1::Batch message;
    TAUT_RETURN_IF_ERROR(c::Parse("batch", batch, size, message));
    return used.InjectDesync(message);
  });
}
