// Finds the shapes that are better uploaded than sent inline, and cuts one into parts.
#ifndef TAUT_CLIENT_CPP_LARGE_SHAPES_H_
#define TAUT_CLIENT_CPP_LARGE_SHAPES_H_

#include <functional>
#include <string>
#include <vector>

#include "taut/v1/batch.pb.h"
#include "taut/v1/upload.pb.h"

namespace taut::client {

struct PlacedShape {
  v1::Shape* shape;
  std::string path;  // as an error names it
};

std::vector<PlacedShape> LargeShapesOf(v1::Scene& scene);
std::vector<PlacedShape> LargeShapesOf(v1::Batch& batch);

// Stops when `send` returns false. The parts have no id.
using SendPart = std::function<bool(const v1::UploadShapeRequest&)>;
void ForEachPart(const v1::Shape& shape, SendPart send);

}  // namespace taut::client

#endif  // TAUT_CLIENT_CPP_LARGE_SHAPES_H_
