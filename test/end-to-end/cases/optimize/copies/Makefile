app: copies.cu
	nvcc -O2 -ccbin mpicxx -o $@ copies.cu
