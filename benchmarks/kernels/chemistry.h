// Molecular docking, which scores poses of a ligand against a protein, and the two-electron part of
// a Fock matrix over s-type Gaussians.
#pragma once

#include "measure.h"

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__ inline
#else
#define ANYWHERE inline
#endif

struct Atom {
  float x, y, z, radius, charge;
};

// Of a protein's atom with a ligand's that has been moved to (x, y, z).
ANYWHERE float pairEnergy(const Atom &protein, const Atom &ligand, float x, float y, float z) {
  const float dx = x - protein.x, dy = y - protein.y, dz = z - protein.z;
  const float gap = sqrtf(dx * dx + dy * dy + dz * dz) - (protein.radius + ligand.radius);
  const float clash = gap < 0 ? -38 * gap : 0;
  const float reach = gap < 4 ? 1 - 0.25F * gap : 0;
  return clash + 45 * protein.charge * ligand.charge * (gap < 0 ? 1 : reach);
}

// A pose is a turn about the z axis and a shift.
struct Docking {
  static constexpr int poses = 8192, proteinAtoms = 512, ligandAtoms = 24;

  static Atom atom(int i) {
    return {20 * noise(5 * i), 20 * noise(7 * i), 20 * noise(11 * i), 1 + noise(i), noise(13 * i)};
  }
  bool isRight() const {
    for (int pose = 0; pose < poses; pose += 251) {
      double sum = 0;
      for (const Atom *l = ligand; l != ligand + ligandAtoms; ++l)
        for (const Atom *p = protein; p != protein + proteinAtoms; ++p)
          sum += pairEnergy(*p, *l, std::cos(angle[pose]) * l->x - std::sin(angle[pose]) * l->y,
                            std::sin(angle[pose]) * l->x + std::cos(angle[pose]) * l->y,
                            l->z + shift[pose]);
      if (!near(energy[pose], sum, 1e-3))
        return false;
    }
    return true;
  }

  Atom *protein = filled<Atom>(proteinAtoms, atom);
  Atom *ligand = filled<Atom>(ligandAtoms, [](int i) { return atom(1000 + i); });
  float *angle = filled<float>(poses, noise), *energy = zeros<float>(poses);
  float *shift = filled<float>(poses, [](int i) { return noise(3 * i); });
};

// The integral (ij|kl) of functions on a line, each the sum of two Gaussians.
ANYWHERE double repulsion(const double *place, int i, int j, int k, int l) {
  const double ij = place[i] - place[j], kl = place[k] - place[l];
  double sum = 0;
  for (int which = 0; which < 16; ++which) {
    const double a = which & 1 ? 1.2 : 0.3, b = which & 2 ? 1.2 : 0.3;
    const double c = which & 4 ? 1.2 : 0.3, d = which & 8 ? 1.2 : 0.3;
    const double p = a + b, q = c + d;
    const double apart = (a * place[i] + b * place[j]) / p - (c * place[k] + d * place[l]) / q;
    const double t = sqrt(p * q / (p + q) * apart * apart) + 1e-9;
    sum += exp(-a * b / p * ij * ij - c * d / q * kl * kl) * erf(t) / (t * p * q * sqrt(p + q));
  }
  return sum;
}

// The pair (high, low), with high >= low, that has this number.
ANYWHERE void unpair(int number, int &high, int &low) {
  high = int((sqrt(8.0 * number + 1) - 1) / 2);
  low = number - high * (high + 1) / 2;
}

// Only one of each eight equal integrals is computed, so those with fewer twins count for less.
ANYWHERE double weight(int i, int j, int k, int l) {
  return (i == j ? 0.5 : 1) * (k == l ? 0.5 : 1) * (i == k && j == l ? 0.5 : 1);
}

struct HartreeFock {
  static constexpr int n = 32, pairs = n * (n + 1) / 2, quartets = pairs * (pairs + 1) / 2;

  // The matrix is what `fock` and its transpose add up to.
  bool isRight() const {
    for (int i = 0; i < n; i += 5) {
      const int j = i * 7 % n;
      double sum = 0;
      for (int k = 0; k < n; ++k)
        for (int l = 0; l < n; ++l)
          sum += density[k * n + l] *
                 (2 * repulsion(place, i, j, k, l) - repulsion(place, i, k, j, l));
      if (!near(fock[i * n + j] + fock[j * n + i], sum, 1e-7))
        return false;
    }
    return true;
  }

  double *place = filled<double>(n, [](int i) { return 0.2 * i; });
  double *density =
      filled<double>(n * n, [](int at) { return 1.0 / (1 + std::abs(at / n - at % n)); });
  double *fock = zeros<double>(n * n);
};
