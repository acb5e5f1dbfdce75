NVCC = nvcc
NVCCFLAGS = -O2 -arch=sm_75 -std=c++17 --extended-lambda

app: language.cu
	$(NVCC) $(NVCCFLAGS) -o $@ $<
