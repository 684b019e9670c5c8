// A library's kernel goes by its label, and its data by the user's names. The library's own faults
// are not reported, though its folder is given with -I.
// RUN: gpuopt lint %s --format json -- -I%S/Inputs --extended-lambda > %t.json
// RUN: FileCheck %s --implicit-check-not=Kokkos_Core.hpp --implicit-check-not='"rule"' < %t.json

#include <Kokkos_Core.hpp>

using Field = Kokkos::View<float>;

struct Halve {
  Field level;
  KOKKOS_FUNCTION void operator()(int i) const { level(i) = 0.5f * level(i); }
};

void step(Kokkos::View<float, Kokkos::LayoutRight> rows, Field columns, Field sums, int n) {
  // CHECK: "name": "row sums"
  // CHECK: "rule": "uncoalesced-access"
  // CHECK: "line": [[@LINE+6]]
  // CHECK: "message": "{{.*}} sectors of rows where
  // CHECK: "advice": "{{.*}}Kokkos::LayoutLeft
  Kokkos::parallel_for("row sums", n, KOKKOS_LAMBDA(int i) {
    float sum = 0;
    for (int j = 0; j < n; ++j)
      sum += rows(i, j);
    sums(i) = sum;
  });

  // CHECK: "name": "Kokkos::parallel_for<lambda at findings.cu:[[@LINE+1]]>"
  Kokkos::parallel_for(n, KOKKOS_LAMBDA(int i) { sums(i) = columns(i, 3); });

  // CHECK: "name": "Kokkos::parallel_for<Halve>"
  Kokkos::parallel_for(n, Halve{sums});
}
