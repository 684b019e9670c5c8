// Stands in for Kokkos, with its way of launching: lanes along y, and the functor inside a driver.
#pragma once

#define KOKKOS_LAMBDA [=] __host__ __device__
#define KOKKOS_FUNCTION __host__ __device__

namespace Kokkos {

struct LayoutLeft {};
struct LayoutRight {};

template <class T> class Storage {
protected:
  struct Record *m_tracker;
  T *m_ptr;
  long m_extents[2];
};

template <class T, class Layout = LayoutLeft> class View : Storage<T> {
public:
  KOKKOS_FUNCTION T &operator()(long i, long j = 0) const {
    const long at = offset(Layout(), i, j);
    return this->m_ptr[at];
  }

private:
  KOKKOS_FUNCTION long offset(LayoutLeft, long i, long j) const {
    return i + j * this->m_extents[0];
  }
  KOKKOS_FUNCTION long offset(LayoutRight, long i, long j) const {
    return i * this->m_extents[1] + j;
  }
};

namespace Impl {

template <class Functor> class ParallelFor {
public:
  ParallelFor(const Functor &functor, int end) : m_functor(functor), m_end(end) {}
  __device__ void operator()() const {
    const int i = blockIdx.x * blockDim.y + threadIdx.y;
    if (i < m_end)
      m_functor(i);
    if (m_log)
      m_log[i * 64] = 0.1 * m_log[i];
  }

private:
  Functor m_functor;
  int m_end;
  float *m_log = nullptr;
};

template <class Driver> __global__ static void launch(const Driver driver) { driver(); }

} // namespace Impl

template <class Functor> void parallel_for(const char *, int end, const Functor &functor) {
  Impl::launch<<<(end + 127) / 128, dim3(1, 128)>>>(Impl::ParallelFor<Functor>(functor, end));
}

template <class Functor> void parallel_for(int end, const Functor &functor) {
  parallel_for("", end, functor);
}

} // namespace Kokkos
