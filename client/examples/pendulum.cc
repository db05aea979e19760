// Hangs a ball from the fixed world, kicks it, and prints its swing.
//
//   pendulum [ADDRESS]     with no address, it starts a private server
#include <cstdio>
#include <cstdlib>
#include <string>

#include "taut/client/client.h"
#include "taut/client/private_server.h"

namespace {

namespace v1 = taut::v1;

constexpr char kWorld[] = "pendulum";
constexpr uint32_t kSphere = 1;
constexpr uint32_t kBall = 1;

v1::Scene MakeScene() {
  v1::Scene scene;
  v1::Shape& sphere = *scene.add_shapes();
  sphere.set_id(kSphere);
  sphere.mutable_sphere()->set_radius(0.1);

  v1::Body& ball = *scene.add_bodies();
  ball.set_id(kBall);
  ball.set_shape(kSphere);
  ball.set_mass(2);
  ball.mutable_position()->set_y(1);

  v1::Constraint& rod = *scene.add_constraints();
  rod.set_body_b(kBall);  // body_a is 0, the fixed world
  rod.mutable_ball_socket()->mutable_anchor()->set_y(2);
  return scene;
}

// A game loop: each tick is one exchange, with commands in and changes out.
absl::Status Play(const taut::client::Client& client) {
  taut::client::StepStream stream = client.OpenStepStream();
  for (int tick = 1; tick <= 120; ++tick) {
    v1::StepRequest request;
    request.set_world(kWorld);
    request.set_ticks(1);
    if (tick == 1) {
      v1::ApplyImpulse& kick = *request.add_batches()->add_commands()->mutable_apply_impulse();
      kick.set_id(kBall);
      kick.mutable_impulse()->set_x(4);
    }

    const absl::StatusOr<v1::StepResponse> reply = stream.Step(request);
    if (!reply.ok()) return reply.status();
    for (const v1::BatchResult& result : reply->results()) {
      if (result.has_error()) return taut::client::StatusOf(result);
    }
    const v1::BodyStates& moved = reply->changes().bodies();
    for (int i = 0; i < moved.ids_size() && tick % 15 == 0; ++i) {
      std::printf("tick %3d: body %u at x = %6.3f, y = %6.3f\n", tick, moved.ids(i),
                  moved.positions(3 * i), moved.positions(3 * i + 1));
    }
  }
  return absl::OkStatus();
}

absl::Status RunOn(const std::string& address) {
  const taut::client::Client client(address);
  absl::Status status = client.CreateWorld(kWorld, MakeScene()).status();
  if (!status.ok()) return status;
  status = Play(client);
  status.Update(client.DeleteWorld(kWorld));
  return status;
}

absl::Status RunOnPrivateServer() {
  const auto server = taut::client::PrivateServer::Start();
  return server.ok() ? RunOn(server->address()) : server.status();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = argc > 1 ? RunOn(argv[1]) : RunOnPrivateServer();
  if (status.ok()) return EXIT_SUCCESS;
  std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return EXIT_FAILURE;
}
