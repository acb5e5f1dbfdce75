# Written for the compilers of a cluster that is gone: Intel's for C, and Cray's driver for C++.
CC = mpiicc
CXX = CC
CFLAGS = -fast -ipo -xCORE-AVX512 -fp-model precise -no-ansi-alias -openmp
CXXFLAGS = -O2 -qopenmp -diag-disable 161

app: main.o scale.o report.o
	$(CXX) -o $@ $^ -openmp
