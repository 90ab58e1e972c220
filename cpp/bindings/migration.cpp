#include <algorithm>

#include "bindings/bindings.hpp"
#include "migration/experiment.hpp"
#include "migration/histogram.hpp"
#include "migration/paths.hpp"

namespace cytobayes::bindings {
namespace {

using namespace migration;
using Indices = Input<std::int32_t>;

bool all_below(std::span<const std::int32_t> indices, std::size_t limit) {
  return std::ranges::all_of(indices, [&](std::size_t index) { return index < limit; });
}

std::vector<Gap> to_gaps(const Input<std::int64_t>& steps, const Input<float>& dt) {
  require(steps.size() == dt.size(), "a dt for each gap");
  std::vector<Gap> gaps;
  for (std::size_t i = 0; i < view(dt).size(); ++i) {
    require(view(steps)[i] >= 0, "steps must not be negative");
    gaps.push_back({view(steps)[i], view(dt)[i]});
  }
  return gaps;
}

// lifetimes is (cells, 2): the snapshots at which each cell appears and is last seen.
// sightings is (sightings, 3): snapshot, row and cell, sorted. Unless they are `tracked`, a
// sighting is of any cell that is there.
std::shared_ptr<Design> make_design(std::vector<Wound> wounds, const Indices& snapshot_wounds,
                                    const Input<std::int64_t>& steps, const Input<float>& dt,
                                    const Input<float>& start, const Input<float>& origins,
                                    const Indices& choices, const Indices& lifetimes,
                                    const Indices& sightings, bool tracked,
                                    const Input<float>& edges, std::size_t rows, bool moments) {
  const std::vector<Gap> gaps = to_gaps(steps, dt);
  const std::size_t cells = origins.size();
  require(view(snapshot_wounds).size() == gaps.size() && view(start).size() == 2 * cells &&
              view(choices).size() == cells && view(lifetimes).size() == 2 * cells &&
              sightings.size() % 3 == 0 && all_below(view(snapshot_wounds), wounds.size()) &&
              all_below(view(lifetimes), gaps.size()) && rows > 0 && edges.size() > 0,
          "the design's arrays do not match");
  Design design{std::move(wounds), {},   to_vector(start), to_vector(origins), to_vector(choices),
                to_vector(edges),  rows, moments};
  for (std::size_t s = 0; s < gaps.size(); ++s) {
    design.snapshots.push_back(
        {static_cast<std::size_t>(view(snapshot_wounds)[s]), gaps[s], {}, {}});
  }
  for (std::size_t cell = 0; cell < cells; ++cell) {
    require(static_cast<std::size_t>(design.choices[cell]) <= cell, "too many choices");
    for (auto s = view(lifetimes)[2 * cell] + 1; s <= view(lifetimes)[2 * cell + 1]; ++s) {
      design.snapshots[s].moving.push_back(static_cast<std::int32_t>(cell));
    }
  }
  for (auto rest = view(sightings); !rest.empty(); rest = rest.subspan(3)) {
    const std::size_t snapshot = rest[0], row = rest[1], cell = rest[2];
    require(snapshot < gaps.size() && row < rows && cell < cells, "a sighting is out of range");
    auto& groups = design.snapshots[snapshot].groups;
    if (groups.empty() || groups.back().row != row) {
      groups.push_back({row, 0, {}});
      if (!tracked) groups.back().cells = design.snapshots[snapshot].moving;
    }
    if (tracked) groups.back().cells.push_back(rest[2]);
    ++groups.back().shown;
  }
  return std::make_shared<Design>(std::move(design));
}

template <class Real>
void bind_histograms(const Output<Real>& values, const Input<double>& edges, Output<double> out,
                     int threads) {
  require(values.ndim() == 2 && out.size() == values.shape(0) * (edges.size() + 1),
          "out must be (rows, bins)");
  const std::size_t rows = values.shape(0), length = values.shape(1);
  const auto cuts = view(edges);
  double* data = out.mutable_data();
  const py::gil_scoped_release release;
  histograms(values.data(), rows, length, cuts, data, threads);
}

}  // namespace

void register_migration(py::module_ module) {
  module.attr("MOST_STATES") = most_states;
  module.attr("LAW_STRIDE") = law_stride;

  py::class_<Law>(module, "Law", py::module_local())
      .def(py::init(
          [](abc::Signature signature, std::vector<float> states, std::uintptr_t function) {
            require(function ? states.size() <= most_states && !signature.parameters.empty()
                             : states.size() == 1 && signature.parameters.size() == 5,
                    "the law has the wrong number of states or parameters");
            return Law{signature, states, reinterpret_cast<LawFunction*>(function)};
          }));

  py::class_<Wound>(module, "Wound", py::module_local())
      .def(py::init([](int dimensions, bool reflecting) {
        require(dimensions >= 1 && dimensions <= 3, "dimensions must be 1, 2 or 3");
        using Shape = Wound::Shape;
        const Shape shapes[] = {reflecting ? Shape::mirror : Shape::line, Shape::point_2d,
                                Shape::point_3d};
        return Wound{shapes[dimensions - 1], {}};
      }))
      .def(py::init([](const Input<float>& planes, float halfway) {
        const auto side = planes.shape(0);
        require(side > 0 && side < 8192 && planes.size() == side * side * 3, "planes is no grid");
        Wound wound{Wound::Shape::outline, to_vector(planes), static_cast<int>(side), halfway};
        wound.planes.push_back(0);
        return wound;
      }));

  py::class_<Design, std::shared_ptr<Design>>(module, "Design", py::module_local())
      .def(py::init(&make_design));
  module.def("simulator", [](const Law& law, std::shared_ptr<Design> design) {
    require(design != nullptr, "a design is needed");
    return make_simulator(law, design);
  });

  module.def(
      "simulate_paths",
      [](const Law& law, const Wound& wound, const Input<float>& start,
         const Input<std::int64_t>& steps, const Input<float>& dt, const Input<double>& parameters,
         std::uint64_t seed, Output<float> out, std::size_t done, double seconds, int threads) {
        require(out.ndim() == 3 && out.shape(1) == steps.size() &&
                    2 * out.shape(2) == start.size() && threads > 0 &&
                    view(parameters).size() == out.shape(0) * law.signature.parameters.size(),
                "out must be (draws, snapshots, cells)");
        const std::vector<Gap> gaps = to_gaps(steps, dt);
        const PathRequest request{law, wound, view(start), gaps, view(parameters), seed};
        float* data = out.mutable_data();
        const py::gil_scoped_release release;
        return simulate_paths(request, data, done, seconds, threads);
      });

  module.def("histograms", bind_histograms<float>, "values"_a.noconvert(), "edges"_a,
             "out"_a.noconvert(), "threads"_a);
  module.def("histograms", bind_histograms<double>, "values"_a.noconvert(), "edges"_a,
             "out"_a.noconvert(), "threads"_a);

  module.def("cha_srihari", [](const Input<double>& sets, const Input<double>& observed,
                               Output<double> out, int threads) {
    require(observed.ndim() == 2 && sets.size() == out.size() * observed.size(),
            "sets must be (count, snapshots, bins)");
    const std::size_t count = out.size(), bins = observed.shape(1);
    const auto target = view(observed);
    double* data = out.mutable_data();
    const py::gil_scoped_release release;
    cha_srihari(sets.data(), count, target, bins, data, threads);
  });
}

}  // namespace cytobayes::bindings
