// Edits go to the body that the user wrote.
// RUN: try-transform -t keep-in-registers %s -- -I%S/Inputs --extended-lambda | FileCheck %s
// RUN: try-transform -t load-ahead -k product %s -- -I%S/Inputs --extended-lambda | FileCheck %s --check-prefix=AHEAD
// AHEAD: aAhead[turn] = a(i,

#include <Kokkos_Core.hpp>

using Field = Kokkos::View<float>;

// CHECK-LABEL: kernel decay
// CHECK: assumes: level never overlaps rate
// CHECK: + float levelValue = level(i);
// CHECK: + level(i) = levelValue;
struct Decay {
  Field level, rate;
  int steps;
  KOKKOS_FUNCTION void operator()(int i) const {
    for (int s = 0; s < steps; ++s)
      level(i) *= rate(s);
  }
};

void step(Field a, Field x, Field y, int n) {
  Kokkos::parallel_for("decay", n, Decay{y, x, n});

  // CHECK-LABEL: kernel product
  // CHECK: assumes: y never overlaps a or x
  // CHECK-NOT: {{^ *[-+].*}}parallel_for
  // CHECK: + {{.*}}yValue += a(i, j) * x(j);
  Kokkos::parallel_for("product", n, KOKKOS_LAMBDA(int i) {
    for (int j = 0; j < n; ++j)
      y(i) += a(i, j) * x(j);
  });

  // One of the elements that are read may be the one that is summed into.
  // CHECK-LABEL: kernel own input
  // CHECK-NOT: yValue
  Kokkos::parallel_for("own input", n, KOKKOS_LAMBDA(int i) {
    for (int j = 0; j < n; ++j)
      y(i) += y(i, j);
  });
}
