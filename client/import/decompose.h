#ifndef TAUT_CLIENT_IMPORT_DECOMPOSE_H_
#define TAUT_CLIENT_IMPORT_DECOMPOSE_H_

#include <cstddef>
#include <vector>

#include "client/import/hull.h"
#include "client/import/model.h"

namespace taut::importer {

struct Decomposition {
  std::vector<Hull> hulls;
  double error = 0;  // how far a hull stands out from the solid, or the surface from the hulls
};

// Covers what a welded surface encloses with hulls that the solver takes. It aims for an error of
// 0.5% of the diagonal, and stops short of that at `max_hulls`.
Decomposition Decompose(Surface surface, size_t max_hulls);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_DECOMPOSE_H_
