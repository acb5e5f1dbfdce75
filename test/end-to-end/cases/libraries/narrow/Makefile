NVCC = nvcc
NVCCFLAGS = -O2 -arch=sm_80 -std=c++17

app: narrow.cu
	$(NVCC) $(NVCCFLAGS) -o $@ $<
