// Six kinds of Kokkos kernel, as a first version would have them. See docs/layers.md.
#include <Kokkos_Core.hpp>

#include <cmath>
#include <cstdio>

using Vector = Kokkos::View<float *>;
using Grid = Kokkos::View<float **>;

constexpr int Cells = 1 << 22;
constexpr int Side = 2048;

struct Decay {
  Vector Level, Rate;
  int Steps;

  KOKKOS_INLINE_FUNCTION void operator()(int I) const {
    for (int Step = 0; Step < Steps; ++Step)
      Level(I) -= Rate(Step) * Level(I);
  }
};

static bool isNear(double Value, double Expected) { return std::abs(Value / Expected - 1) < 1e-3; }

static bool simulate() {
  constexpr int Steps = 64;
  const Vector Level("level", Cells), Rate("rate", Steps), Light("light", Cells);
  const Vector RowSums("row sums", Side);
  const Grid Field("field", Side, Side), Smooth("smooth", Side, Side);
  const Kokkos::View<int *> Place("place", Cells);
  Kokkos::deep_copy(Rate, 0.01F);
  Kokkos::deep_copy(Field, 2.0F);

  double Total = 0;
  int Bright = 0;
  for (int Round = 0; Round < 10; ++Round) {
    Kokkos::parallel_for("seed", Cells, KOKKOS_LAMBDA(int I) { Level(I) = 1 + I % 2; });
    Kokkos::parallel_for(Cells, Decay{Level, Rate, Steps});
    Kokkos::parallel_for(
        "shade", Cells, KOKKOS_LAMBDA(int I) { Light(I) = 0.5 * pow(Level(I), 2.2) + 0.1; });
    Kokkos::parallel_for(
        "smooth", Kokkos::MDRangePolicy({1, 1}, {Side - 1, Side - 1}), KOKKOS_LAMBDA(int I, int J) {
          Smooth(I, J) =
              0.25F * (Field(I - 1, J) + Field(I + 1, J) + Field(I, J - 1) + Field(I, J + 1));
        });
    Kokkos::parallel_for(
        "sum rows", Kokkos::TeamPolicy<>(Side, Kokkos::AUTO),
        KOKKOS_LAMBDA(const Kokkos::TeamPolicy<>::member_type &Team) {
          const int J = Team.league_rank();
          float Sum = 0;
          Kokkos::parallel_reduce(
              Kokkos::TeamThreadRange(Team, Side), [=](int I, float &Own) { Own += Smooth(I, J); },
              Sum);
          Kokkos::single(Kokkos::PerTeam(Team), [=] { RowSums(J) = Sum; });
        });
    Kokkos::parallel_reduce(
        "total", Cells, KOKKOS_LAMBDA(int I, double &Sum) { Sum += Light(I); }, Total);
    Kokkos::parallel_scan(
        "place", Cells,
        KOKKOS_LAMBDA(int I, int &Before, bool IsFinal) {
          if (IsFinal)
            Place(I) = Before;
          Before += Light(I) > 0.5F;
        },
        Bright);
  }

  float Row = 0;
  Kokkos::deep_copy(Row, Kokkos::subview(RowSums, 1));
  const double Left = std::pow(0.99, Steps);
  const double Mean = 0.25 * (std::pow(Left, 2.2) + std::pow(2 * Left, 2.2)) + 0.1;
  return isNear(Total, Mean * Cells) && Bright == Cells / 2 && isNear(Row, 2.0 * (Side - 2));
}

int main(int Count, char **Arguments) {
  const Kokkos::ScopeGuard Runtime(Count, Arguments);
  const bool IsRight = simulate();
  std::puts(IsRight ? "PASS" : "FAIL");
  return IsRight ? 0 : 1;
}
