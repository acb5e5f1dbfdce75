#include "chemistry.h"

// A group of poses shares each pair of atoms, and fills the vector lanes.
static void dock(const Docking &d) {
  constexpr int group = 64;
#pragma omp parallel for
  for (int first = 0; first < Docking::poses; first += group) {
    float cosine[group], sine[group], x[group], y[group], z[group], total[group] = {};
    for (int k = 0; k < group; ++k) {
      cosine[k] = std::cos(d.angle[first + k]);
      sine[k] = std::sin(d.angle[first + k]);
    }
    for (int l = 0; l < Docking::ligandAtoms; ++l) {
      const Atom moved = d.ligand[l];
      for (int k = 0; k < group; ++k) {
        x[k] = cosine[k] * moved.x - sine[k] * moved.y;
        y[k] = sine[k] * moved.x + cosine[k] * moved.y;
        z[k] = moved.z + d.shift[first + k];
      }
      for (int p = 0; p < Docking::proteinAtoms; ++p) {
        const Atom fixed = d.protein[p];
#pragma omp simd
        for (int k = 0; k < group; ++k)
          total[k] += pairEnergy(fixed, moved, x[k], y[k], z[k]);
      }
    }
    std::copy_n(total, group, d.energy + first);
  }
}

static void buildFock(const double *place, const double *density, double *fock) {
  constexpr int n = HartreeFock::n;
  std::fill_n(fock, n * n, 0);
#pragma omp parallel for schedule(dynamic) reduction(+ : fock[ : n * n])
  for (int ij = 0; ij < HartreeFock::pairs; ++ij) {
    int i, j, k, l;
    unpair(ij, i, j);
    for (int kl = 0; kl <= ij; ++kl) {
      unpair(kl, k, l);
      const double value = weight(i, j, k, l) * repulsion(place, i, j, k, l);
      fock[i * n + j] += 4 * value * density[k * n + l];
      fock[k * n + l] += 4 * value * density[i * n + j];
      fock[i * n + k] -= value * density[j * n + l];
      fock[i * n + l] -= value * density[j * n + k];
      fock[j * n + k] -= value * density[i * n + l];
      fock[j * n + l] -= value * density[i * n + k];
    }
  }
}

int main(int argc, char **argv) {
  if (isChosen("docking", argc, argv)) {
    Docking p;
    measure(p, [&] { dock(p); });
  }
  if (isChosen("hartree-fock", argc, argv)) {
    HartreeFock p;
    measure(p, [&] { buildFock(p.place, p.density, p.fock); });
  }
}
