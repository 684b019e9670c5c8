#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <cstdio>

struct Discount {
  float rate;
  __host__ __device__ float operator()(float price) const { return price * exp(-0.5 * rate * price) + 0.1 * pow(price, 1.5); }
};

int main() {
  const int n = 1 << 22, rows = 1 << 18;
  int terms = 64;
  thrust::device_vector<float> price(n, 0.75f), value(n), weight(terms, 0.5f), table(rows * terms, 0.25f);
  float *out = value.data().get();
  const float *w = weight.data().get(), *t = table.data().get();
  double total = 0;
  for (int step = 0; step < 20; ++step) {
    thrust::transform(price.begin(), price.end(), value.begin(), Discount{0.03f});
    thrust::for_each_n(thrust::device, thrust::counting_iterator<int>(0), rows, [=] __device__(int i) {
      for (int k = 0; k < terms; ++k)
        out[i] += t[k * rows + i] * w[k];
    });
    total += thrust::transform_reduce(price.begin(), price.end(), [] __device__(float p) -> float { return sin(0.3 * p) / 3.0; }, 0.f, cuda::std::plus<float>());
  }
  printf("total %.6g\n", total);
}
