app: main.o device.o links.o
	nvcc -ccbin mpicxx -o $@ $^

%.o: %.cu staging.h
	nvcc -O2 -ccbin mpicxx -c $<

links.o: links.c staging.h
	mpicc -O2 -c $<
