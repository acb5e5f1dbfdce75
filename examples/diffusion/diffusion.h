#ifndef DIFFUSION_H
#define DIFFUSION_H

// The plate has SIDE x SIDE cells inside a cold border. Each rank holds a band of rows, with a
// halo row above and below.
#define SIDE 240
#define PITCH (SIDE + 2)
#define RATE 0.2

// These take device pointers.
void diffuse(const double *now, double *next, int rows);
double total_heat(const double *plate, int rows);

#endif
