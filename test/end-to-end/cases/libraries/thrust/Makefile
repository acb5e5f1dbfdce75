NVCC = nvcc
NVCCFLAGS = -O2 -arch=sm_75 -std=c++14 --extended-lambda

app: thrust.cu
	$(NVCC) $(NVCCFLAGS) -o $@ $<
