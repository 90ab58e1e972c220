// A user's experiment as an ABC simulator: its cells are moved, and binned as they were seen.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "abc/simulator.hpp"
#include "migration/model.hpp"

namespace cytobayes::migration {

struct Design {
  // Sightings that are binned together, into one row of the summary.
  struct Group {
    std::size_t row;
    std::size_t shown;  // of its cells; which ones differs from simulation to simulation
    std::vector<std::int32_t> cells;
  };

  struct Snapshot {
    std::size_t wound;
    Gap gap;
    std::vector<std::int32_t> moving;  // during the gap
    std::vector<Group> groups;
  };

  std::vector<Wound> wounds;        // one for each animal
  std::vector<Snapshot> snapshots;  // of one animal after another
  std::vector<float> start;         // (cells, 2), as Bundle::place takes them
  std::vector<float> origins;       // (cells,), what each cell's binned value is measured from
  // (cells,): 0, unless the first snapshot missed the cell. It then starts on one of this many
  // cells before it: a Polya urn, which allows for how little those tell of the population.
  std::vector<std::int32_t> choices;
  std::vector<float> edges;  // between bins, so one fewer than they are
  std::size_t rows;

  // A row holds the share of its sightings below each edge: the running sum of eq. 4, so that the
  // L1 distance between summaries is eq. 5. With `moments`, their mean and spread follow.
  bool moments;
};

std::shared_ptr<abc::Simulator> make_simulator(Law law, std::shared_ptr<const Design> design);

}  // namespace cytobayes::migration
