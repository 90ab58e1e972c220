// The inner loop of ABC-SMC: propose, simulate, summarise, accept, weigh.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "abc/network.hpp"
#include "abc/prior.hpp"
#include "abc/proposal.hpp"
#include "abc/simulator.hpp"

namespace cytobayes::abc {

struct Model {
  std::shared_ptr<const Simulator> simulator;
  std::vector<Prior> priors;
  double probability;
};

// rho: how far a simulation is from the data.
struct Metric {
  std::vector<double> observed;  // after the network, if there is one
  bool euclidean;                // or else Manhattan; always true with a network
  std::optional<Network> network;
};

// The proposals numbered from `begin` up to `end` in the stage named by `key`. Work stops sooner
// once `wanted` are kept or `seconds` have passed.
struct Share {
  random::Key key;
  std::uint64_t begin, end, wanted;
  double seconds;
  int threads;
};

// Rows in the order of their proposals' numbers.
struct Particles {
  std::uint64_t end;  // every proposal before this one has been tried
  std::vector<std::int64_t> indices, models;
  std::vector<double> points;   // (rows, most free parameters), as prior quantiles
  std::vector<double> results;  // (rows,) distances from accept, (rows, outputs) from tabulate
  std::vector<double> log_weights;
};

// A share that begins at a multiple of this gives each simulator the same batches every time.
std::size_t block_size(const std::vector<Model>& models);

// The proposals that come within `tolerance` of the data, and their importance weights.
Particles accept(const std::vector<Model>& models, const Proposal& proposal, const Metric& metric,
                 double tolerance, const Share& share);

// Every proposal, with its simulator's whole output and no weight.
Particles tabulate(const std::vector<Model>& models, const Proposal& proposal, const Share& share);

}  // namespace cytobayes::abc
