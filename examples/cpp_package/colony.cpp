// A colony of cells that divide and die, counted once a day.
#include <cytobayes/simulator.hpp>
#include <stdexcept>

// parameters: the rates of division and of death. data: the first count, and the number of days.
static void grow(const double* parameters, const double* data, cytobayes::random::Stream& stream,
                 double* counts) {
  const double division = parameters[0], death = parameters[1];
  if (division < 0 || death < 0) throw std::domain_error("a rate is negative");
  double cells = data[0], now = 0;
  for (int day = 1; day <= data[1]; now = day++) {
    while (cells > 0 && (now -= std::log(stream.uniform()) / (cells * (division + death))) < day) {
      cells += stream.uniform() * (division + death) < division ? 1 : -1;
    }
    counts[day - 1] = cells;
  }
}

CYTOBAYES_SIMULATOR(colony, grow)
