#include "chemistry.h"

__global__ void dock(const Atom *protein, int proteinAtoms, const Atom *ligand, int ligandAtoms,
                     const float *angle, const float *shift, float *energy, int poses) {
  const int pose = blockIdx.x * blockDim.x + threadIdx.x;
  if (pose >= poses)
    return;
  const float cosine = cosf(angle[pose]), sine = sinf(angle[pose]);
  float total = 0;
  for (int l = 0; l < ligandAtoms; ++l) {
    const Atom moved = ligand[l];
    const float x = cosine * moved.x - sine * moved.y, y = sine * moved.x + cosine * moved.y;
    const float z = moved.z + shift[pose];
    for (int p = 0; p < proteinAtoms; ++p) {
      const Atom fixed = protein[p];
      total += pairEnergy(fixed, moved, x, y, z);
    }
  }
  energy[pose] = total;
}

__global__ void buildFock(const double *place, const double *density, double *fock, int n,
                          int quartets) {
  const int quartet = blockIdx.x * blockDim.x + threadIdx.x;
  if (quartet >= quartets)
    return;
  int ij, kl, i, j, k, l;
  unpair(quartet, ij, kl);
  unpair(ij, i, j);
  unpair(kl, k, l);
  const double value = weight(i, j, k, l) * repulsion(place, i, j, k, l);
  atomicAdd(&fock[i * n + j], 4 * value * density[k * n + l]);
  atomicAdd(&fock[k * n + l], 4 * value * density[i * n + j]);
  atomicAdd(&fock[i * n + k], -value * density[j * n + l]);
  atomicAdd(&fock[i * n + l], -value * density[j * n + k]);
  atomicAdd(&fock[j * n + k], -value * density[i * n + l]);
  atomicAdd(&fock[j * n + l], -value * density[i * n + k]);
}

int main(int argc, char **argv) {
  constexpr int block = 128;
  if (isChosen("docking", argc, argv)) {
    Docking p;
    measure(p, [&] {
      dock<<<Docking::poses / block, block>>>(p.protein, Docking::proteinAtoms, p.ligand,
                                              Docking::ligandAtoms, p.angle, p.shift, p.energy,
                                              Docking::poses);
    });
  }
  if (isChosen("hartree-fock", argc, argv)) {
    HartreeFock p;
    const int n = HartreeFock::n, quartets = HartreeFock::quartets;
    measure(p, [&] {
      cudaMemset(p.fock, 0, n * n * sizeof *p.fock);
      buildFock<<<(quartets + block - 1) / block, block>>>(p.place, p.density, p.fock, n, quartets);
    });
  }
}
