NVCC = nvcc

app: graphs.cu
	$(NVCC) -O2 -arch=sm_35 -o $@ $<
