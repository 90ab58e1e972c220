// Summaries of a sample of partitions. `draws` is (count, neurons), with labels from 0 to 255.
#pragma once

#include <span>

#include "calcium/model.hpp"

namespace cytobayes::calcium {

using Draws = std::span<const std::uint8_t>;

// Fills (neurons, neurons) with the share of draws in which two neurons are together. Here, the
// label `alone` ties a neuron to no other.
inline constexpr std::uint8_t alone = 255;
void fill_similarity(Draws draws, std::size_t neurons, float* out, int threads);

// The partition with the least mean variation of information from the draws that greedy moves and
// merges find (Rastelli and Friel 2018), starting from several of the draws and from one cluster.
Labels central_partition(Draws draws, std::size_t neurons, int threads);

}  // namespace cytobayes::calcium
