#include <algorithm>
#include <bit>
#include <numeric>

#include "bindings/bindings.hpp"
#include "migration/tracks/cells.hpp"
#include "migration/tracks/chain.hpp"
#include "parallel/threads.hpp"

namespace cytobayes::bindings {
namespace {

using namespace migration::tracks;
using migration::Law;
using Unlocked = py::call_guard<py::gil_scoped_release>;

// A Wander or a Drift crosses as the row of its numbers.
template <class Record>
using Row = std::array<double, sizeof(Record) / sizeof(double)>;

template <class Record>
Record from_row(const Row<Record>& row) {
  return std::bit_cast<Record>(row);
}

template <class Record>
Row<Record> to_row(const Record& record) {
  return std::bit_cast<Row<Record>>(record);
}

abc::Prior to_prior(Vector knots) {
  require(!knots.empty(), "a prior needs a knot");
  return {std::move(knots)};
}

void check_parameters(const Law& law, std::size_t count) {
  require(count == (law.function ? law.signature.parameters.size() : 2),
          "the law has other parameters");
}

Steps make_steps(const Input<std::int64_t>& lengths, const Input<float>& velocity,
                 const Input<float>& bearing, const Input<float>& distance,
                 const Input<float>& minutes, const Input<float>& last_weight,
                 const Input<float>& precision, const Input<float>& clear,
                 const Input<float>& least_fading, double interval) {
  const StepTable table{view(lengths),   view(velocity), view(bearing),
                        view(distance),  view(minutes),  view(last_weight),
                        view(precision), view(clear),    view(least_fading)};
  const auto count = static_cast<py::ssize_t>(table.minutes.size());
  const auto positive = [](auto value) { return value > 0; };
  require(count > 0 && velocity.ndim() == 2 && velocity.shape(0) == count &&
              velocity.shape(1) >= 1 && velocity.shape(1) <= py::ssize_t{most_axes} &&
              bearing.size() == velocity.size() && distance.size() == count &&
              last_weight.size() == count && precision.size() == count && clear.size() == count &&
              least_fading.size() == count && interval > 0 &&
              std::ranges::all_of(table.lengths, [&](auto n) { return n > 0 && n <= count; }) &&
              std::ranges::all_of(table.minutes, positive) &&
              std::reduce(table.lengths.begin(), table.lengths.end()) == count,
          "the steps' arrays do not match");
  const std::size_t axes = velocity.shape(1);
  const py::gil_scoped_release release;
  return Steps(table, axes, interval);
}

using FamilyRow = std::pair<Law, std::vector<Vector>>;
using HypothesisRow = std::tuple<std::size_t, Vector, Vector, PerAxis, bool, bool>;

Model make_model(bool brownian, double carried_sd, double least_noise, double least_seen,
                 Vector diffusivity, bool tight, const std::vector<FamilyRow>& families,
                 const std::vector<HypothesisRow>& hypotheses) {
  Model model{brownian, carried_sd, least_noise, least_seen, to_prior(diffusivity), tight, {}, {}};
  for (const auto& [law, knots] : families) {
    check_parameters(law, knots.size());
    model.families.push_back({law, {}});
    std::ranges::transform(knots, std::back_inserter(model.families.back().priors), to_prior);
  }
  for (const auto& [family, amplitude, away, flow_sd, may_be_carried, compared] : hypotheses) {
    require(family < families.size(), "a hypothesis has no such family");
    model.hypotheses.push_back(
        {family, to_prior(amplitude), to_prior(away), flow_sd, may_be_carried, compared});
  }
  require(!hypotheses.empty() && model.hypotheses[0].compared,
          "the first hypothesis must be compared");
  return model;
}

void append(Vector& row, const auto& values) {
  row.insert(row.end(), values.begin(), values.end());
}

// A row for each draw: the Wander; diffusivity and variance; each gait's steps and speed; and for
// each hypothesis its chance, mean drift towards the wound, Drift and law's parameters.
void append(Vector& rows, const Draw& draw) {
  append(rows, to_row(draw.wander));
  append(rows, std::array{draw.diffusivity, draw.variance});
  append(rows, draw.steps);
  append(rows, draw.speeds);
  for (std::size_t index = 0; index < draw.candidates.size(); ++index) {
    const Candidate& candidate = draw.candidates[index];
    append(rows, std::array{candidate.chance, candidate.towards});
    append(rows, to_row(candidate.drift));
    append(rows, draw.parameters[index]);
  }
}

py::array_t<double> run(Chain& chain, std::size_t warmup, std::size_t until, double seconds) {
  Vector rows;
  {
    const py::gil_scoped_release release;
    const parallel::Deadline deadline(seconds);
    while (chain.sweeps() < until) {
      chain.sweep(warmup);
      if (chain.sweeps() > warmup) append(rows, chain.draw());
      if (deadline.passed()) break;
    }
  }
  return to_array(rows);
}

// Calls body(a track's share of a gait, its place in an array of (tracks, gaits)).
void each_share(const Steps& steps, auto& shares, auto&& body) {
  for (std::size_t index = 0; index < steps.groups.size(); ++index) {
    const Group& group = steps.groups[index];
    for (std::size_t i = 0; i < group.tracks * most_gaits; ++i) {
      const std::size_t lane = i / most_gaits, gait = i % most_gaits;
      body(shares[index][gait].lane[lane], group.track[lane] * most_gaits + gait);
    }
  }
}

void set_state(Chain& chain, const Row<Wander>& wander, const Input<float>& given,
               std::size_t hypothesis, const Vector& scores, const Row<Drift>& drift) {
  require(view(given).size() == chain.steps().tracks * most_gaits, "shares must be (tracks, 4)");
  Shares shares = chain.shares();
  each_share(chain.steps(), shares, [&](float& share, auto at) { share = view(given)[at]; });
  chain.set(from_row<Wander>(wander), std::move(shares), hypothesis, scores,
            from_row<Drift>(drift));
}

py::tuple get_state(const Chain& chain) {
  py::array_t<float> shares({chain.steps().tracks, most_gaits});
  each_share(chain.steps(), chain.shares(),
             [data = shares.mutable_data()](float share, auto at) { data[at] = share; });
  const Candidate& present = chain.choice().present();
  return py::make_tuple(to_row(chain.wander()), shares, chain.choice().hypothesis(), present.scores,
                        to_row(present.drift));
}

void register_cells(py::module_ module) {
  py::class_<Geometry>(module, "Geometry", py::module_local())
      .def(py::init([](const std::string& shape, PerAxis normal, const migration::Wound& outline) {
        const std::array names{"none", "point", "plane", "direction", "outline"};
        const auto found = std::ranges::find(names, shape);
        require(found != names.end() && (shape != "outline" || outline.side > 0), "no such shape");
        return Geometry{static_cast<Geometry::Shape>(found - names.begin()), normal, outline};
      }))
      .def("locate", [](const Geometry& geometry, const Input<float>& places) {
        require(places.ndim() == 2 && places.shape(1) >= 1 && places.shape(1) <= 3,
                "places must be (count, axes)");
        py::array_t<float> bearings({places.shape(0), places.shape(1)});
        py::array_t<float> distances(places.shape(0));
        locate_all(geometry, view(places), places.shape(1), distances.mutable_data(),
                   bearings.mutable_data());
        return py::make_tuple(distances, bearings);
      });
  py::class_<Cells>(module, "Cells", py::module_local())
      .def(py::init([](const Steps& steps, const Row<Wander>& wander, const Row<Drift>& drift,
                       const Law& law, const Vector& parameters, double least_noise,
                       std::uint64_t seed, int threads) {
             check_parameters(law, parameters.size());
             const py::gil_scoped_release release;
             return std::make_unique<Cells>(steps, from_row<Wander>(wander), from_row<Drift>(drift),
                                            law, parameters, least_noise, random::key_of(seed, 0),
                                            threads);
           }),
           py::keep_alive<1, 2>())
      .def("gaits",
           [](const Cells& cells) {
             py::array_t<std::uint8_t> gaits(cells.steps().count);
             cells.write_gaits(gaits.mutable_data());
             return gaits;
           })
      .def("simulate", [](const Cells& cells, const Geometry& geometry, const Input<float>& starts,
                          double spreading, std::uint64_t seed) {
        const Steps& steps = cells.steps();
        require(view(starts).size() == steps.tracks * steps.axes, "starts must be (tracks, axes)");
        py::array_t<float> places({steps.count, steps.axes});
        float* data = places.mutable_data();
        {
          const py::gil_scoped_release release;
          cells.simulate(geometry, view(starts), spreading, random::key_of(seed, 1), data);
        }
        return places;
      });
}

}  // namespace

void register_tracks(py::module_ module) {
  module.attr("GAITS") = most_gaits;
  module.attr("WANDER_SIZE") = Row<Wander>().size();
  module.attr("DRIFT_SIZE") = Row<Drift>().size();
  module.attr("FRAME_BYTES") = sizeof(Frame);
  py::class_<Steps>(module, "Steps", py::module_local()).def(py::init(&make_steps));
  py::class_<Model>(module, "Model", py::module_local()).def(py::init(&make_model));
  py::class_<Chain>(module, "Chain", py::module_local())
      .def(py::init([](const Steps& steps, const Model& model, double speed, std::uint64_t seed,
                       std::size_t index, int threads) {
             const py::gil_scoped_release release;
             return std::make_unique<Chain>(steps, model, speed, random::key_of(seed, index),
                                            threads);
           }),
           py::keep_alive<1, 2>())
      .def_property_readonly("sweeps", &Chain::sweeps)
      .def("run", &run)
      .def("state", &get_state)
      .def("set_state", &set_state)
      .def("log_likelihood", &Chain::log_likelihood, Unlocked());
  register_cells(module);
}

}  // namespace cytobayes::bindings
