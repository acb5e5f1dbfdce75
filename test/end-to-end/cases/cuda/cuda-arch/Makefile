app: sides.cu
	nvcc -O2 -arch=sm_35 --extended-lambda -o $@ $<
