CUDA_HOME ?= /usr/local/cuda
NVCC = $(CUDA_HOME)/bin/nvcc
MPICXX = mpicxx

NVCCFLAGS = -O2 -arch=sm_75
CXXFLAGS = -O2 -Wall -I$(CUDA_HOME)/include
LDLIBS = -L$(CUDA_HOME)/lib64 -lcudart

app: main.o kernels.o
	$(MPICXX) -o $@ $^ $(LDLIBS)

main.o: main.cpp diffusion.h
	$(MPICXX) $(CXXFLAGS) -c $<

kernels.o: kernels.cu diffusion.h
	$(NVCC) $(NVCCFLAGS) -c $<

clean:
	rm -f app *.o

.PHONY: clean
