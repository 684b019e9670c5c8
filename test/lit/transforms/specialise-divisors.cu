// RUN: try-transform --run --sizes 16x4,7x3,1x1 -t specialise-divisors %s | FileCheck %s

__device__ unsigned rowOf(unsigned at, unsigned width) { return at / width; }

// Dividends of either sign keep their results, and so do other divisors.
// CHECK-LABEL: kernel lattice
// CHECK: offer specialise-divisors way=masks: exact
// CHECK-NOT: assumes
// CHECK: run: passed
// CHECK: +__device__ unsigned rowOf(unsigned at, unsigned width) { return quickQuotient(at, width); }
// CHECK: + out[i] = quickRemainder(quickQuotient(signedIndex, n), m) + i % 3;
// CHECK: offer specialise-divisors way=wrap: exact
// CHECK: run: passed
// CHECK: + out[i + 64] = wrapAround(signedIndex + n - 1, n) * 100 + rowOf(i, n);
__global__ void lattice(int *out, int n, int m) {
  int i = threadIdx.x, signedIndex = 3 * i - 90;
  out[i] = signedIndex / n % m + i % 3;
  out[i + 64] = (signedIndex + n - 1) % n * 100 + rowOf(i, n);
  // An unsigned divisor makes the dividend unsigned too.
  out[i + 128] = signedIndex % unsigned(n);
  out[i + 192] = signedIndex / unsigned(n);
}

// CHECK-LABEL: kernel ring
// CHECK: offer specialise-divisors way=indices: exact
// CHECK: assumes: n and the indices that are taken modulo it are not negative
// CHECK: run: passed
// CHECK: + out[i] = in[wrapIndex(i * 3, n)] + quickRemainder(i - 9, n);
__global__ void ring(const int *in, int *out, int n) {
  int i = threadIdx.x;
  out[i] = in[i * 3 % n] + (i - 9) % n;
}

// CHECK-LABEL: kernel byData
// CHECK-NOT: offer
__global__ void byData(int *v) { v[0] = v[1] / v[2]; }

void runLattice(int n, int m) { lattice<<<1, 64>>>(zeros<int>(256), n, m); }
void runRing(int n, int) { ring<<<1, 64>>>(buffer<int>(n, 0, 99), zeros<int>(64), n); }
void runByData(int, int) { byData<<<1, 1>>>(buffer<int>(3, 1, 9)); }
