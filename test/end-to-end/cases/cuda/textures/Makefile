NVCC = nvcc

app: textures.cu
	$(NVCC) -O2 -arch=sm_35 -o $@ $<
