// `taut diff`: where two saves, or two recordings, differ.
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/output.h"
#include "client/cli/recorded_ticks.h"
#include "client/cli/save_files.h"
#include "client/cli/support.h"
#include "client/cli/trace.h"
#include "server/simulation/save/diff.h"

namespace taut::cli {
namespace {

absl::StatusOr<Verdict> DiffSaves(const DiffOptions& options) {
  const absl::StatusOr<std::string> a = ReadSave(options.a);
  TAUT_RETURN_IF_ERROR(a.status());
  const absl::StatusOr<std::string> b = ReadSave(options.b);
  TAUT_RETURN_IF_ERROR(b.status());
  const absl::StatusOr<save::Diff> diff = save::Compare(*a, *b, options.most);
  const bool is_a = absl::StartsWith(diff.status().message(), "a");
  TAUT_RETURN_IF_ERROR(WithFileName(is_a ? options.a : options.b, is_a ? "a" : "b", diff.status()));

  std::string text;
  Json listed = Json::array();
  for (const save::Difference& difference : diff->first) {
    absl::StrAppend(&text, difference.object, ": ", difference.field,
                    difference.field.empty() ? "" : ": ", difference.a, " != ", difference.b, "\n");
    listed.push_back({{"object", difference.object},
                      {"field", difference.field},
                      {"a", difference.a},
                      {"b", difference.b}});
  }
  if (diff->count > diff->first.size())
    absl::StrAppend(&text, diff->count, " differences in all\n");
  PrintResult(text, {{"count", diff->count}, {"differences", listed}});
  return diff->count == 0 ? Verdict::kSame : Verdict::kDifferent;
}

struct BodyDifference {
  BodyId id = 0;
  std::string how;
  size_t count = 0;  // of all the bodies that differ
};

double Distance(const auto& a, const auto& b) {
  return std::hypot(double{a.x} - b.x, double{a.y} - b.y, double{a.z} - b.z);
}

// From the chord, which is exact for small angles.
double AngleBetween(const Quat& a, const Quat& b) {
  const auto chord = [&](double sign) {
    return std::hypot(std::hypot(a.x + sign * b.x, a.y + sign * b.y), a.z + sign * b.z,
                      a.w + sign * b.w);
  };
  return 4 * std::asin(std::min(chord(1), chord(-1)) / 2);
}

// Empty if they do not differ. A tolerance is for poses, and lets the rest pass.
std::string HowTheyDiffer(const BodyState& a, const BodyState& b, double tolerance) {
  const auto by = [](const char* field, double amount, const char* unit) {
    return absl::StrFormat("its %s differs by %.3g %s", field, amount, unit);
  };
  if (const double gap = Distance(a.position, b.position); gap > tolerance)
    return by("position", gap, "m");
  if (const double angle = AngleBetween(a.rotation, b.rotation); angle > tolerance)
    return by("rotation", angle, "rad");
  if (tolerance > 0) return "";
  if (a.linear_velocity != b.linear_velocity)
    return by("velocity", Distance(a.linear_velocity, b.linear_velocity), "m/s");
  if (a.angular_velocity != b.angular_velocity)
    return by("spin", Distance(a.angular_velocity, b.angular_velocity), "rad/s");
  return a.activity == b.activity ? "" : "it is awake in only one";
}

// The one of lowest id.
BodyDifference CompareBodies(const std::vector<BodyState>& a, const std::vector<BodyState>& b,
                             double tolerance) {
  BodyDifference first;
  const auto note = [&](BodyId id, std::string how) {
    if (!how.empty() && first.count++ == 0) first = {id, std::move(how), 1};
  };
  for (auto i = a.begin(), j = b.begin(); i != a.end() || j != b.end();) {
    if (j == b.end() || (i != a.end() && i->id < j->id)) {
      note(i++->id, "it is only in A");
    } else if (i == a.end() || j->id < i->id) {
      note(j++->id, "it is only in B");
    } else {
      note(i->id, HowTheyDiffer(*i, *j++, tolerance));
      ++i;
    }
  }
  return first;
}

struct InputDifference {
  uint64_t tick = 0;  // the number of ticks done when they ran
  std::vector<std::string> only_a, only_b;
};

std::vector<std::string> Without(const std::vector<std::string>& lines,
                                 const std::vector<std::string>& others) {
  std::multiset<std::string> unmatched(others.begin(), others.end());
  std::vector<std::string> left;
  for (const std::string& line : lines) {
    if (!unmatched.extract(line)) left.push_back(line);
  }
  return left;
}

class RecordingComparison {
 public:
  RecordingComparison(const DiffOptions& options, recording::Reader& a, recording::Reader& b)
      : options_(options),
        a_(a),
        b_(b),
        hashes_compare_(a.segment().simulation_version == b.segment().simulation_version) {}

  absl::StatusOr<Verdict> Run(std::string& text, Json& json) {
    TAUT_RETURN_IF_ERROR(Align());
    const uint64_t first = tick();
    for (;;) {
      if (Differ()) return Report(first, text, json);
      const uint64_t last = tick();
      const absl::StatusOr<bool> in_a = a_.Next(), in_b = b_.Next();
      TAUT_RETURN_IF_ERROR(InFile(options_.a, in_a.status()));
      TAUT_RETURN_IF_ERROR(InFile(options_.b, in_b.status()));
      if (*in_a && *in_b) {
        NoteInputs();
        continue;
      }
      absl::StrAppend(&text, "they agree from tick ", first, " to tick ", last,
                      *in_a || *in_b ? absl::StrCat(", where ", *in_a ? "B" : "A", " ends") : "",
                      "\n");
      json.update({{"verdict", "same"}, {"first_tick", first}, {"last_tick", last}});
      return Verdict::kSame;
    }
  }

 private:
  uint64_t tick() const { return a_.version().tick(); }

  absl::Status Align() {
    TAUT_RETURN_IF_ERROR(InFile(options_.a, a_.Open()));
    TAUT_RETURN_IF_ERROR(InFile(options_.b, b_.Open()));
    // A first frame may come after edits of its tick, which the other's frame of that tick lacks.
    // So unless they begin together, the next tick is the first that compares.
    const uint64_t from_a = tick(), from_b = b_.version().tick();
    const uint64_t start = from_a == from_b ? from_a : std::max(from_a, from_b) + 1;
    for (const auto& [ticks, path] : {std::pair(&a_, &options_.a), {&b_, &options_.b}}) {
      while (ticks->version().tick() < start) {
        const absl::StatusOr<bool> moved = ticks->Next();
        TAUT_RETURN_IF_ERROR(InFile(*path, moved.status()));
        if (!*moved) return absl::OutOfRangeError("the recordings have no tick in common");
      }
    }
    return absl::OkStatus();
  }

  void NoteInputs() {
    if (!cause_ && a_.inputs() != b_.inputs())
      cause_ = {tick() - 1, Without(a_.inputs(), b_.inputs()), Without(b_.inputs(), a_.inputs())};
  }

  bool Differ() {
    if (hashes_compare_ && a_.version().hash() == b_.version().hash()) {
      cause_.reset();  // it made no difference
      return false;
    }
    body_ = CompareBodies(a_.Bodies(), b_.Bodies(), options_.tolerance);
    return body_.count > 0 || (hashes_compare_ && options_.tolerance == 0);
  }

  absl::StatusOr<Verdict> Report(uint64_t first, std::string& text, Json& json) {
    absl::StrAppend(&text, "they first differ at tick ", tick(), "\n");
    json.update({{"verdict", "different"}, {"first_tick", first}, {"tick", tick()}});
    if (cause_) {
      ReportCause(*cause_, text, json["input"]);
    } else {
      text += tick() == first ? "  that is where they begin, so compare their saves there\n"
                              : "  their input has been the same\n";
    }
    // A change of friction, say, shows in a body only later.
    while (body_.count == 0 && a_.Next().value_or(false) && b_.Next().value_or(false))
      body_ = CompareBodies(a_.Bodies(), b_.Bodies(), 0);
    if (body_.count == 0) {
      text += "  no body has been affected by the end\n";
      return Verdict::kDifferent;
    }
    const std::string name = std::max(a_.NameOf(body_.id), b_.NameOf(body_.id));
    absl::StrAppend(&text, "  tick ", tick(), ": body ", body_.id,
                    name.empty() ? "" : absl::StrCat(" \"", Printable(name), "\""), ": ", body_.how,
                    body_.count > 1 ? absl::StrCat("; ", body_.count, " bodies differ") : "", "\n");
    json["body"] = {{"tick", tick()},
                    {"id", body_.id},
                    {"name", name},
                    {"difference", body_.how},
                    {"count", body_.count}};
    return Verdict::kDifferent;
  }

  void ReportCause(const InputDifference& cause, std::string& text, Json& json) const {
    json = {{"tick", cause.tick}, {"only_a", cause.only_a}, {"only_b", cause.only_b}};
    const std::string heading = absl::StrCat("  tick ", cause.tick, ": ");
    if (cause.only_a.empty() && cause.only_b.empty())
      absl::StrAppend(&text, heading, "the same commands ran in another order\n");
    for (const auto& [side, lines] : {std::pair("A", &cause.only_a), {"B", &cause.only_b}}) {
      for (size_t i = 0; i < std::min<size_t>(lines->size(), options_.most); ++i)
        absl::StrAppend(&text, heading, "only in ", side, ": ", Shortened((*lines)[i]), "\n");
    }
  }

  const DiffOptions& options_;
  RecordedTicks a_, b_;
  const bool hashes_compare_;
  std::optional<InputDifference> cause_;  // the first since the hashes were last equal
  BodyDifference body_;
};

absl::StatusOr<Verdict> DiffRecordings(const DiffOptions& options) {
  absl::StatusOr<recording::Reader> a = recording::Reader::Open(options.a);
  TAUT_RETURN_IF_ERROR(InFile(options.a, a.status()));
  absl::StatusOr<recording::Reader> b = recording::Reader::Open(options.b);
  TAUT_RETURN_IF_ERROR(InFile(options.b, b.status()));
  std::string text;
  Json json = Json::object();
  TAUT_ASSIGN_OR_RETURN(verdict, RecordingComparison(options, *a, *b).Run(text, json));
  for (const auto& [side, reader] : {std::pair("A", &*a), {"B", &*b}}) {
    const recording::Segment& segment = reader->segment();
    if (segment.stray_bytes == 0) continue;
    const std::string problem = absl::StrCat(
        side, ": ", segment.damage.empty() ? "the file was cut short" : segment.damage);
    absl::StrAppend(&text, Printable(problem), "\n");
    json["problems"].push_back(problem);
  }
  PrintResult(text, json);
  return verdict;
}

}  // namespace

absl::StatusOr<Verdict> Diff(const DiffOptions& options) {
  if (!(options.tolerance >= 0)) return absl::InvalidArgumentError("--tolerance must be 0 or more");
  if (recording::IsRecording(options.a) && recording::IsRecording(options.b))
    return DiffRecordings(options);
  if (options.tolerance > 0) return absl::InvalidArgumentError("--tolerance is for two recordings");
  return DiffSaves(options);
}

}  // namespace taut::cli
