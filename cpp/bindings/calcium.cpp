#include "bindings/bindings.hpp"
#include "calcium/posterior/partition.hpp"
#include "calcium/sampler.hpp"

namespace cytobayes::bindings {
namespace {

using namespace calcium;

// Each field of a state or a tally is a number or one array.

template <class T>
Input<T> matrix(py::handle value) {
  const auto array = value.cast<Input<T>>();
  require(array.ndim() == 2, "a table of the model or state is not 2-dimensional");
  return array;
}

void read(py::handle value, std::size_t& into) { into = value.cast<std::size_t>(); }

template <class T>
void read(py::handle value, std::vector<T>& into) {
  into = to_vector(value.cast<Input<T>>());
}

template <class T>
void read(py::handle value, std::vector<std::vector<T>>& into) {
  const auto array = matrix<T>(value);
  for (py::ssize_t row = 0; row < array.shape(0); ++row) {
    const T* first = array.data() + row * array.shape(1);
    into.emplace_back(first, first + array.shape(1));
  }
}

void each_cell(std::size_t rows, std::size_t frames, auto&& body) {
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t t = 0; t < frames; ++t) body(row, t, row * frames + t);
  }
}

void read(py::handle value, Sheet& into) {
  const auto array = matrix<float>(value);
  const float* cells = array.data();
  into = Sheet(array.shape(0), array.shape(1));
  each_cell(into.rows(), into.frames(),
            [&](auto row, auto t, auto cell) { into.at(row, t) = cells[cell]; });
}

// 0 is no spike, and j + 1 is a spike with atom j.
void read(py::handle value, SpikeTrains& into) {
  const auto array = matrix<std::uint8_t>(value);
  const std::uint8_t* cells = array.data();
  into.resize(array.shape(0));
  each_cell(array.shape(0), array.shape(1), [&](auto row, auto t, auto cell) {
    if (cells[cell] > 0) into[row].push_back({static_cast<int>(t), cells[cell] - 1});
  });
}

template <class Record>
Record from_dict(const py::dict& fields) {
  Record record;
  record.visit([&](const char* name, auto& field) { read(fields[name], field); });
  return record;
}

// All of the model but its traces.
Settings to_settings(const py::dict& model) {
  Settings settings;
  for (const auto [key, value] : model) {
    const auto name = key.cast<std::string>();
    if (name == "traces") continue;
    const auto array = value.cast<Input<double>>();
    settings.add(name, {array.shape(), array.shape() + array.ndim()}, to_vector(array));
  }
  return settings;
}

Model to_model(const py::dict& model) {
  Sheet traces;
  read(model["traces"], traces);
  return {std::move(traces), to_settings(model)};
}

struct Writer {
  std::size_t frames;

  py::object operator()(std::size_t value) const { return py::int_(value); }

  template <class T>
  py::object operator()(const std::vector<T>& values) const {
    return to_array(values);
  }

  template <class T>
  py::object operator()(const std::vector<std::vector<T>>& rows) const {
    const std::size_t columns = rows.empty() ? 0 : rows[0].size();
    py::array_t<T> array({rows.size(), columns});
    T* next = array.mutable_data();
    for (const auto& row : rows) {
      require(row.size() == columns, "the tally is from another model");
      next = std::ranges::copy(row, next).out;
    }
    return array;
  }

  py::object operator()(const Sheet& sheet) const {
    py::array_t<float> array({sheet.rows(), frames});
    float* cells = array.mutable_data();
    each_cell(sheet.rows(), frames,
              [&](auto row, auto t, auto cell) { cells[cell] = sheet.at(row, t); });
    return array;
  }

  py::object operator()(const SpikeTrains& trains) const {
    py::array_t<std::uint8_t> array({trains.size(), frames});
    std::uint8_t* cells = array.mutable_data();
    std::fill_n(cells, array.size(), 0);
    for (std::size_t row = 0; row < trains.size(); ++row) {
      for (const auto [frame, atom] : trains[row])
        cells[row * frames + frame] = static_cast<std::uint8_t>(atom + 1);
    }
    return array;
  }
};

template <class... Records>
py::dict to_dict(const Sampler& sampler, const Records&... records) {
  const Writer write{sampler.tally().spikes.frames()};
  py::dict fields;
  const auto add = [&](const char* name, const auto& field) { fields[name] = write(field); };
  (const_cast<Records&>(records).visit(add), ...);
  return fields;
}

std::size_t neurons_of(const Input<std::uint8_t>& draws) {
  require(draws.ndim() == 2 && draws.size() > 0, "draws must be (draws, neurons), and not empty");
  return draws.shape(1);
}

}  // namespace

void register_calcium(py::module_ module) {
  using Unlocked = py::call_guard<py::gil_scoped_release>;
  py::class_<Sampler>(module, "Sampler", py::module_local())
      .def(py::init([](const py::dict& model, const py::dict& state, std::uint64_t seed,
                       const std::vector<std::uint64_t>& path, int threads) {
        return std::make_unique<Sampler>(to_model(model), from_dict<State>(state),
                                         from_dict<FiringStates>(state), seed, path, threads);
      }))
      .def(
          "run",
          [](Sampler& sampler, std::size_t warmup, std::size_t thinning, std::size_t until,
             double seconds) {
            require(thinning > 0, "thinning must be positive");
            sampler.run({warmup, thinning}, until, seconds);
            return sampler.state().sweep;
          },
          Unlocked())
      .def("update", &Sampler::update, Unlocked())
      .def("add_paths", &Sampler::add_paths, Unlocked())
      .def("log_likelihoods", &Sampler::log_likelihoods, Unlocked())
      .def("label_log_weights", &Sampler::label_log_weights, Unlocked())
      .def(
          "curves",
          [](const Sampler& sampler) { return Writer{}(sampler.firing_states().ensembles.curves); })
      .def("state",
           [](const Sampler& sampler) {
             return to_dict(sampler, sampler.state(), sampler.firing_states());
           })
      .def("tally", [](const Sampler& sampler) { return to_dict(sampler, sampler.tally()); })
      .def("resume_tally", [](Sampler& sampler, const py::dict& tally) {
        sampler.resume_tally(from_dict<Tally>(tally));
      });
  module.attr("LEAST_RATE") = least_rate;
  module.attr("MOST_ATOMS") = most_amplitudes;
  module.def("step_names",
             [](const py::dict& model) { return Sampler::step_names(to_settings(model)); });
  module.def(
      "similarity",
      [](const Input<std::uint8_t>& draws, Output<float> out, int threads) {
        const std::size_t neurons = neurons_of(draws);
        require(static_cast<std::size_t>(out.size()) == neurons * neurons,
                "out must be (neurons, neurons)");
        float* data = out.mutable_data();
        const py::gil_scoped_release release;
        fill_similarity(view(draws), neurons, data, threads);
      },
      "draws"_a, "out"_a.noconvert(), "threads"_a);
  module.def("central_partition", [](const Input<std::uint8_t>& draws, int threads) {
    const std::size_t neurons = neurons_of(draws);
    const py::gil_scoped_release release;
    return central_partition(view(draws), neurons, threads);
  });
}

}  // namespace cytobayes::bindings
