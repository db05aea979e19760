// play SCRIPT plays script.txt through the C API, from the root of the checkout.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "taut/taut.h"

enum { kMaxBodies = 1024, kMaxFileBytes = 1 << 20, kMaxLineBytes = 4096 };
static const uint32_t kFnvBasis = 2166136261U, kFnvPrime = 16777619U;

static taut_reply* reply;
static taut_world* world;
static uint32_t readings;

static void Fail(const char* what, const char* why) {
  (void)fprintf(stderr, "%s: %s\n", what, why);
  exit(1);
}

static void Must(taut_code code) {
  if (code != TAUT_OK) Fail("refused", taut_reply_error(reply));
}

// FNV-1a, which is three lines in any language.
static uint32_t Fold(uint32_t hash, const void* data, size_t size) {
  for (size_t i = 0; i < size; ++i) hash = (hash ^ ((const uint8_t*)data)[i]) * kFnvPrime;
  return hash;
}

static void Note(const void* data, size_t size) { readings = Fold(readings, data, size); }

static void NoteReply(void) {
  Note(taut_reply_data(reply), taut_reply_size(reply));
  Note(taut_reply_error(reply), strlen(taut_reply_error(reply)));
}

static void NoteChanges(void) {
  static uint32_t ids[kMaxBodies];
  static double positions[3 * kMaxBodies];
  static float rotations[4 * kMaxBodies];
  const taut_body_arrays arrays = {
      .capacity = kMaxBodies, .ids = ids, .positions = positions, .rotations = rotations};
  size_t count = 0;
  Must(taut_world_bodies(world, false, &arrays, &count, reply));
  Note(ids, count * sizeof(*ids));
  Note(positions, 3 * count * sizeof(*positions));
  Note(rotations, 4 * count * sizeof(*rotations));
  Must(taut_world_changes(world, false, reply));
  NoteReply();
}

static const char* ReadFile(const char* path, size_t* size) {
  static char bytes[kMaxFileBytes];
  FILE* file = fopen(path, "rb");
  if (file == NULL) Fail(path, "cannot be opened");
  *size = fread(bytes, 1, sizeof(bytes), file);
  if (!feof(file)) Fail(path, "cannot be read whole");
  (void)fclose(file);
  return bytes;
}

// Cuts the first word off `*text`.
static char* TakeWord(char** text) {
  char* word = *text;
  *text += strcspn(word, " ");
  if (**text == ' ') *(*text)++ = '\0';
  return word;
}

static void Parse(const char* type, const char* json) {
  Must(taut_parse_json(type, json, strlen(json), reply));
}

static void Load(const void* save, size_t size) {
  taut_world_destroy(world);
  Must(taut_world_load(save, size, 1, &world, reply));
}

static void Create(char* rest) {
  const uint32_t history_ticks = strtoul(TakeWord(&rest), NULL, 10);
  size_t size = 0;
  const char* json = ReadFile(rest, &size);
  Must(taut_parse_json("Scene", json, size, reply));
  taut_world_destroy(world);
  Must(taut_world_create(taut_reply_data(reply), taut_reply_size(reply), history_ticks, 2, &world,
                         reply));
}

static void Read(char* rest) {
  const char* method = TakeWord(&rest);
  char type[64];
  (void)snprintf(type, sizeof(type), "%sRequest", method);
  Parse(type, rest);
  Must(taut_world_read(world, method, taut_reply_data(reply), taut_reply_size(reply), reply));
  NoteReply();
}

static void Check(const char* name) {
  taut_version version;
  Must(taut_world_version(world, &version, reply));
  Must(taut_world_save(world, true, reply));
  printf("%s state %016" PRIx64 " readings %08" PRIx32 " save %08" PRIx32 "\n", name, version.hash,
         readings, Fold(kFnvBasis, taut_reply_data(reply), taut_reply_size(reply)));
  readings = kFnvBasis;
}

static void Play(char* rest) {
  const char* verb = TakeWord(&rest);
  if (strcmp(verb, "create") == 0) {
    Create(rest);
  } else if (strcmp(verb, "load") == 0) {
    size_t size = 0;
    const char* save = ReadFile(rest, &size);
    Load(save, size);
  } else if (strcmp(verb, "reload") == 0) {
    Must(taut_world_save(world, true, reply));
    Load(taut_reply_data(reply), taut_reply_size(reply));
  } else if (strcmp(verb, "apply") == 0) {
    Parse("Batch", rest);
    taut_world_apply(world, taut_reply_data(reply), taut_reply_size(reply), reply);
    NoteReply();
  } else if (strcmp(verb, "rewind") == 0) {
    Parse("Rewind", rest);
    Must(taut_world_rewind(world, taut_reply_data(reply), taut_reply_size(reply), reply));
  } else if (strcmp(verb, "step") == 0) {
    for (long left = strtol(rest, NULL, 10); left > 0; --left) {
      Must(taut_world_step(world, reply));
      NoteChanges();
    }
  } else if (strcmp(verb, "flush") == 0) {
    Must(taut_world_flush(world, reply));
    NoteChanges();
  } else if (strcmp(verb, "read") == 0) {
    Read(rest);
  } else if (strcmp(verb, "check") == 0) {
    Check(rest);
  } else {
    Fail(verb, "is not a verb");
  }
}

int main(int argc, char** argv) {
  FILE* script = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (script == NULL) Fail("usage", "play SCRIPT");
  reply = taut_reply_create();
  readings = kFnvBasis;
  for (char line[kMaxLineBytes]; fgets(line, sizeof(line), script) != NULL;) {
    line[strcspn(line, "\n")] = '\0';
    if (line[0] != '\0' && line[0] != '#') Play(line);
  }
  taut_world_destroy(world);
  taut_reply_destroy(reply);
  return fclose(script);
}
