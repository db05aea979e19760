#include "client/import/urdf_parse.h"

#include <exception>
#include <map>
#include <mutex>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/xml.h"
#include "console_bridge/console.h"
#include "urdf_parser/urdf_parser.h"

namespace taut::importer {
namespace {

// urdfdom gives its reasons only to a log, which the whole process shares.
class UrdfLog : public console_bridge::OutputHandler {
 public:
  void log(const std::string& text, console_bridge::LogLevel level, const char* /*file*/,
           int /*line*/) override {
    if (level >= console_bridge::CONSOLE_BRIDGE_LOG_ERROR && errors.size() < 3)
      errors.push_back(text.substr(0, 200));
  }

  std::vector<std::string> errors;
};

absl::StatusOr<std::shared_ptr<urdf::ModelInterface>> RunUrdfdom(const std::string& text) {
  static std::mutex mutex;
  static UrdfLog log;
  const std::scoped_lock lock(mutex);
  console_bridge::OutputHandler* const before = console_bridge::getOutputHandler();
  console_bridge::useOutputHandler(&log);
  std::shared_ptr<urdf::ModelInterface> tree;
  try {
    tree = urdf::parseURDF(text);
  } catch (const std::exception& error) {
    log.errors.emplace_back(error.what());
  }
  console_bridge::useOutputHandler(before);
  const std::vector<std::string> errors = std::exchange(log.errors, {});
  if (tree != nullptr && errors.empty()) return tree;
  return Invalid("it is not a valid URDF robot: ", absl::StrJoin(errors, "; "));
}

void RemoveAll(TiXmlElement& parent, const char* name) {
  for (TiXmlElement* child : ChildrenOf(&parent, name)) parent.RemoveChild(child);
}

void DefaultToZero(TiXmlElement* element, std::initializer_list<const char*> attributes) {
  for (const char* attribute : attributes) {
    if (element != nullptr && element->Attribute(attribute) == nullptr)
      element->SetAttribute(attribute, "0");
  }
}

// Takes out what is not physics, since a fault in a <visual> would cost a link its <collision>s,
// and fills in what simulators let files leave out.
void Tidy(TiXmlElement& robot, Notes& notes) {
  for (TiXmlElement* element : ChildrenOf(&robot)) {
    const std::string kind = element->ValueStr();
    if (kind == "link") {
      RemoveAll(*element, "visual");
      if (element->FirstChildElement("contact") != nullptr)
        notes.Add("<contact> elements are left out");
      if (TiXmlElement* inertial = element->FirstChildElement("inertial")) {
        for (const char* part : {"mass", "inertia"}) {
          if (inertial->FirstChildElement(part) == nullptr)
            inertial->InsertEndChild(TiXmlElement(part));
        }
        DefaultToZero(inertial->FirstChildElement("mass"), {"value"});
        DefaultToZero(inertial->FirstChildElement("inertia"),
                      {"ixx", "ixy", "ixz", "iyy", "iyz", "izz"});
      }
    } else if (kind == "joint") {
      for (const char* part : {"safety_controller", "calibration"}) RemoveAll(*element, part);
      DefaultToZero(element->FirstChildElement("limit"), {"effort", "velocity"});
      DefaultToZero(element->FirstChildElement("dynamics"), {"damping", "friction"});
    } else {
      if (kind != "material") notes.Add("<", kind.substr(0, 80), "> elements are left out");
      robot.RemoveChild(element);
    }
  }
}

// urdfdom would keep the last of two parents, and takes a loop beside the tree.
absl::Status CheckTree(TiXmlElement& robot) {
  std::map<std::string, std::string> parents;
  for (const TiXmlElement* joint : ChildrenOf(&robot, "joint")) {
    const std::string child = AttributeOf(joint->FirstChildElement("child"), "link");
    const std::string parent = AttributeOf(joint->FirstChildElement("parent"), "link");
    if (child.empty()) continue;
    if (parents.size() == kMaxLinks)
      return OverLimit("a robot may have at most ", kMaxLinks, " joints");
    const std::string* above = &parent;
    while (*above != child && parents.contains(*above)) above = &parents[*above];
    if (*above == child || !parents.emplace(child, parent).second) {
      return Invalid("line ", joint->Row(), ": joint ", Quoted(AttributeOf(joint, "name")),
                     " closes a loop at link ", Quoted(child), ", but links must form a tree");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Robot> ParseUrdf(const std::string& text, Notes& notes) {
  TiXmlDocument document;
  TAUT_RETURN_IF_ERROR(ParseXml(text, document));
  TiXmlElement& root = *document.RootElement();
  if (root.ValueStr() != "robot")
    return Invalid("it is XML with the root ", Quoted(root.ValueStr()), ", not a URDF <robot>");
  for (const TiXmlElement* element : ChildrenOf(&root)) {
    if (!absl::StartsWith(element->ValueStr(), "xacro:")) continue;
    return Invalid("line ", element->Row(),
                   ": it has xacro macros; expand them with `xacro` first");
  }
  if (root.Attribute("name") == nullptr) root.SetAttribute("name", "robot");
  Tidy(root, notes);
  TAUT_RETURN_IF_ERROR(CheckTree(root));
  TiXmlPrinter printer;
  root.Accept(&printer);
  absl::StatusOr<std::shared_ptr<urdf::ModelInterface>> tree = RunUrdfdom(printer.Str());
  TAUT_RETURN_IF_ERROR(tree.status());
  Robot robot = {*std::move(tree)};
  for (const TiXmlElement* element : ChildrenOf(&root)) {
    const std::string name = AttributeOf(element, "name");
    const bool is_link = element->ValueStr() == "link";
    if (is_link) robot.links.push_back(robot.tree->getLink(name).get());
    if (!is_link) robot.joints.push_back(robot.tree->getJoint(name).get());
    if (is_link ? robot.links.back() == nullptr : robot.joints.back() == nullptr) {
      return Invalid("line ", element->Row(), ": the name ", Quoted(name), " cannot be read");
    }
  }
  return robot;
}

}  // namespace taut::importer
