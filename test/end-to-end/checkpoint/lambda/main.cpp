// A loop in a lambda, with virtual bases, adaptors, and globals that are hard to name.
#include "../preempt.h"
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <iomanip>
#include <iostream>
#include <mpi.h>
#include <queue>
#include <string>
#include <tuple>
#include <valarray>
#include <variant>
#include <vector>
namespace a {
namespace {
int hidden[3];
}
namespace b {
std::string name = "x";
template <class T>
struct S {
  static T v;
};
template <class T>
T S<T>::v = 2;
} // namespace b
inline long inl = 4;
} // namespace a
struct Op {
  virtual long f(long) = 0;
  virtual ~Op() {}
  long k = 1;
};
struct L : virtual Op {
  std::vector<long> l;
  long f(long x) override {
    l.push_back(x);
    return l[l.size() / 2] + k++;
  }
};
struct R : virtual Op {
  std::string r;
};
struct D : R, L {};
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long sum = 1;
  std::valarray<double> va(1.0, 10);
  std::priority_queue<std::pair<long, std::string>> q;
  std::tuple<int, std::vector<int>> t;
  std::atomic<long> at{0};
  Op *op = nullptr;
  long byval = 5;
  std::variant<int, double> var;
  long double ld = 1;
  auto run = [&, byval](int n) mutable {
    int s = 0;
    do {
      byval += s;
      va *= 1.01;
      q.push({sum % 17, std::to_string(sum) + "................"});
      if (s % 3 == 0)
        q.pop();
      std::get<1>(t).push_back(s);
      at += s;
      if (s % 7 == 0) {
        delete op;
        op = new D;
      }
      a::hidden[s % 3] += s;
      a::b::name += 'y';
      a::b::S<long>::v += s;
      a::inl += 2;
      ld *= 1.1L;
      if (s % 2)
        var = 1.5 * s;
      else
        var = s;
      sum = (sum * 3 + byval + (long)(va[3] * 100) + (q.empty() ? 0 : q.top().second.size()) +
             std::get<1>(t).size() + at + op->f(s) + a::hidden[1] + a::b::name.size() +
             a::b::S<long>::v + a::inl + (long)ld + var.index()) %
            1000003;
      MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
      if (s == 1)
        std::cout << std::hex << std::setfill('.');
      if (!rank)
        std::cout << std::setw(9) << sum << "\n";
      pace(s, rank);
    } while (++s < n);
  };
  run(40);
  return MPI_Finalize();
}
