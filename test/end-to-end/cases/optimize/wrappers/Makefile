CC = mpicc
CFLAGS = -O2 -Wall -Wextra -Werror $(EXTRA)
OBJS = main.o parallel.o

app: $(OBJS)
	$(CC) $(CFLAGS) -o $@ $(OBJS) -lm
