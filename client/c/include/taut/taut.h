/* Taut's simulation in your process, for C and for any language that can call C. It gives the bits
 * that a server gives. docs/c.md shows it in use.
 *
 * A message is the Protobuf bytes of a type in proto/taut/v1, or made from JSON by taut_parse_json.
 * The library keeps no pointer that it is given. One thread at a time may use a world, a
 * predictor or a reply. */
#ifndef TAUT_TAUT_H_
#define TAUT_TAUT_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef TAUT_API
#define TAUT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): this is C */

/* gRPC's status codes, as a server gives them. A call that fails changes nothing, unless it ran out
 * of memory: every later call on that world then fails too. */
typedef enum taut_code {
  TAUT_OK = 0,
  TAUT_INVALID_ARGUMENT = 3,
  TAUT_NOT_FOUND = 5,
  TAUT_ALREADY_EXISTS = 6,
  TAUT_RESOURCE_EXHAUSTED = 8,
  TAUT_FAILED_PRECONDITION = 9,
  TAUT_ABORTED = 10,
  TAUT_OUT_OF_RANGE = 11,
  TAUT_UNIMPLEMENTED = 12,
  TAUT_INTERNAL = 13,
  TAUT_DATA_LOSS = 15
} taut_code;

typedef struct taut_world taut_world;
typedef struct taut_predictor taut_predictor;

/* Holds what the latest call that was given it returned: bytes, or an error. Reuse one. A call may
 * take the reply's own bytes as its input, and takes NULL for a reply that is not wanted. */
typedef struct taut_reply taut_reply;

/* As in taut.v1.Version. */
typedef struct taut_version {
  uint64_t tick;
  uint64_t revision;
  uint64_t hash;
} taut_version;

/* The caller's arrays for `capacity` bodies, laid out as in taut.v1.BodyStates. Any may be NULL. */
typedef struct taut_body_arrays {
  size_t capacity;
  uint32_t* ids;
  uint8_t* activities;       /* values of taut.v1.Activity */
  double* positions;         /* x, y, z */
  float* rotations;          /* x, y, z, w */
  float* linear_velocities;  /* x, y, z */
  float* angular_velocities; /* x, y, z */
} taut_body_arrays;

/* As in taut::PredictorStatus. */
typedef struct taut_prediction {
  uint64_t tick; /* the predicted present */
  uint64_t server_tick;
  uint64_t confirmed_tick;
  uint64_t confirmed_hash;
  uint64_t desyncs;
  uint64_t restarts;
  bool ready;
  bool in_step;
} taut_prediction;

/* NOLINTEND(modernize-use-using) */

/* A server with the same value gives the same bits. */
TAUT_API uint32_t taut_simulation_version(void);
/* "scalar", "avx2", "avx512", "neon" or "wasm". It changes speed, never results. */
TAUT_API const char* taut_simd(void);

/* NULL if there is no memory. */
TAUT_API taut_reply* taut_reply_create(void);
/* Every function that destroys takes NULL. */
TAUT_API void taut_reply_destroy(taut_reply* reply);
/* These four last until the reply is next given to a call. A call that fails leaves no bytes. */
TAUT_API const uint8_t* taut_reply_data(const taut_reply* reply);
TAUT_API size_t taut_reply_size(const taut_reply* reply);
/* "<field>: <reason>" in UTF-8, or "" after a success. */
TAUT_API const char* taut_reply_error(const taut_reply* reply);
/* The field alone, such as "bodies[3].mass", or "". */
TAUT_API const char* taut_reply_field(const taut_reply* reply);

/* Replies with a message of `type`, such as "Scene" or "Batch", from UTF-8 JSON in the forms that a
 * scene file takes. */
TAUT_API taut_code taut_parse_json(const char* type, const char* json, size_t size,
                                   taut_reply* reply);

/* From a Scene, with up to 1,024 ticks of history. The world's calls use at most `threads`: 1 is
 * the caller's thread alone, and 0 is every core. On failure *world is NULL. */
TAUT_API taut_code taut_world_create(const void* scene, size_t size, uint32_t history_ticks,
                                     uint32_t threads, taut_world** world, taut_reply* reply);
/* The same from a save, a server's or its own. */
TAUT_API taut_code taut_world_load(const void* save, size_t size, uint32_t threads,
                                   taut_world** world, taut_reply* reply);
TAUT_API void taut_world_destroy(taut_world* world);
/* Replies with a save. */
TAUT_API taut_code taut_world_save(taut_world* world, bool with_history, taut_reply* reply);

/* Applies all of a Batch or none, or takes a stamped one for its tick. Replies with a BatchResult.
 */
TAUT_API taut_code taut_world_apply(taut_world* world, const void* batch, size_t size,
                                    taut_reply* reply);
/* Takes a Rewind. */
TAUT_API taut_code taut_world_rewind(taut_world* world, const void* rewind, size_t size,
                                     taut_reply* reply);
/* Runs one tick. Its changes, and those of the edits before it, replace the world's earlier ones.
 */
TAUT_API taut_code taut_world_step(taut_world* world, taut_reply* reply);
/* The same without a tick. It also makes the correction for late batches. */
TAUT_API taut_code taut_world_flush(taut_world* world, taut_reply* reply);

/* Replies with the Changes of the latest step or flush. Without bodies it is often empty. */
TAUT_API taut_code taut_world_changes(taut_world* world, bool with_bodies, taut_reply* reply);
/* Writes the bodies of those changes, or `all` bodies as they are now, in order of id, and sets
 * *count. If they do not fit, it sets only *count, and fails with TAUT_OUT_OF_RANGE. */
TAUT_API taut_code taut_world_bodies(taut_world* world, bool all, const taut_body_arrays* arrays,
                                     size_t* count, taut_reply* reply);
TAUT_API taut_code taut_world_version(taut_world* world, taut_version* version, taut_reply* reply);
/* Calls a method of WorldService that only reads a world: "Query", "Draw", or one that gets or
 * lists its objects, such as "GetBody". It ignores the request's `world`, and replies with the
 * response. */
TAUT_API taut_code taut_world_read(taut_world* world, const char* method, const void* request,
                                   size_t size, taut_reply* reply);

/* Takes a Player, as a Step does, and replies with a PlayerUpdate, which may hold an error. */
TAUT_API taut_code taut_world_update_player(taut_world* world, const void* player, size_t size,
                                            taut_reply* reply);

/* Predicts a player's surroundings: docs/netcode.md is the guide. The usual smoothing is 0.1 s and
 * 2 m, and `threads` is as for a world. On failure *predictor is NULL. */
TAUT_API taut_code taut_predictor_create(float smoothing_seconds, float snap_distance,
                                         uint32_t threads, taut_predictor** predictor,
                                         taut_reply* reply);
TAUT_API void taut_predictor_destroy(taut_predictor* predictor);
/* Takes the shapes of a Scene, so that the server need not send them after a join. */
TAUT_API taut_code taut_predictor_preload(taut_predictor* predictor, const void* scene, size_t size,
                                          taut_reply* reply);
/* Replies with the first feedback of a connection. */
TAUT_API taut_code taut_predictor_join(taut_predictor* predictor, taut_reply* reply);
/* Takes one of PlayerUpdate.packets. */
TAUT_API taut_code taut_predictor_receive(taut_predictor* predictor, const void* packet,
                                          size_t size, taut_reply* reply);
/* Replies with bytes for Player.feedback, or as a rule with none. */
TAUT_API taut_code taut_predictor_feedback(taut_predictor* predictor, taut_reply* reply);
/* Runs the commands of a Batch, which may be empty, and one tick. Sets *tick to their stamp. */
TAUT_API taut_code taut_predictor_step(taut_predictor* predictor, const void* batch, size_t size,
                                       uint64_t* tick, taut_reply* reply);
/* As taut_world_bodies, for all that it holds. If `smoothed`, they are as they should be drawn,
 * `fraction` of the way through the latest tick. */
TAUT_API taut_code taut_predictor_bodies(taut_predictor* predictor, bool smoothed, float fraction,
                                         const taut_body_arrays* arrays, size_t* count,
                                         taut_reply* reply);
/* A copy of the prediction, for queries and other reads. The caller destroys it. */
TAUT_API taut_code taut_predictor_snapshot(taut_predictor* predictor, taut_world** world,
                                           taut_reply* reply);
TAUT_API taut_code taut_predictor_status(taut_predictor* predictor, taut_prediction* status,
                                         taut_reply* reply);
/* For tests: runs a Batch on the confirmed state, as a fault in this machine might. */
TAUT_API taut_code taut_predictor_inject_desync(taut_predictor* predictor, const void* batch,
                                                size_t size, taut_reply* reply);

#ifdef __cplusplus
}
#endif

#endif /* TAUT_TAUT_H_ */
