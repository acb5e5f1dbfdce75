NVCC = nvcc
NVCCFLAGS = -O2 -arch=sm_75 -std=c++14

app: random.cu
	$(NVCC) $(NVCCFLAGS) -o $@ $< -lcurand
