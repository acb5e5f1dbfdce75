app: ptx.cu
	nvcc -O2 -arch=sm_35 --extended-lambda -o $@ $<
