#ifndef TAUT_TESTS_HISTORY_SEAT_H_
#define TAUT_TESTS_HISTORY_SEAT_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/simulation/prediction/players.h"
#include "taut/predictor.h"
#include "tests/support/messages.h"

namespace taut::test {

// A player's predictor, and what a game's server keeps for it.
struct Seat {
  Seat(uint32_t body, double radius) : body(body) {
    request.set_source(absl::StrCat("player-", body));
    v1::Area& area = *request.mutable_interest()->add_areas();
    area.set_radius(radius);
    area.set_follow(body);
  }

  v1::PlayerUpdate Take(v1::PlayerUpdate update) {
    request.set_cursor(update.cursor());
    request.clear_feedback();
    for (const std::string& packet : update.packets()) bytes += packet.size();
    return update;
  }

  v1::PlayerUpdate Update(simulation::Simulation& sim) {
    prediction::Players players;
    *players.Add() = request;
    return Take(prediction::UpdatePlayers(sim, players)[0]);
  }

  // One round trip, with no delay. Returns its bytes.
  size_t Exchange(simulation::Simulation& sim) {
    const size_t before = bytes;
    if (std::string feedback = predictor.TakeFeedback(); !feedback.empty()) {
      bytes += feedback.size();
      request.add_feedback(std::move(feedback));
    }
    const v1::PlayerUpdate update = Update(sim);
    if (update.has_error()) Must(absl::InternalError(update.error().message()));
    for (const std::string& packet : update.packets()) Must(predictor.Receive(packet));
    return bytes - before;
  }

  // Predicts a tick, and returns the batch for the server.
  v1::Batch Play(v1::Batch input) {
    input.set_tick(Must(predictor.Step(input)));
    input.set_source(request.source());
    return input;
  }

  uint32_t body;
  v1::Player request;
  Predictor predictor = Must(Predictor::Create());
  size_t bytes = 0;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_HISTORY_SEAT_H_
