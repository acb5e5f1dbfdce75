NVCC = nvcc

app: main.o library.o
	$(NVCC) -arch=sm_35 -o $@ $^

%.o: %.cu library.h
	$(NVCC) -arch=sm_35 -dc $<
