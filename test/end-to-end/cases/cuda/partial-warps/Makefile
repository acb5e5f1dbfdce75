NVCC = nvcc

app: partial.cu
	$(NVCC) -O2 -std=c++17 --extended-lambda -o $@ $<
