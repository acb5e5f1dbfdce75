NVCC = nvcc
NVCCFLAGS = -O2 -arch=sm_75 -std=c++14

app: groups.cu
	$(NVCC) $(NVCCFLAGS) -o $@ $<
