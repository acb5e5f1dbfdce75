CXX = mpicxx
CXXFLAGS = -O2 -std=c++11 -Wall -Wextra -Werror
OBJS = main.o field.o

app: $(OBJS)
	$(CXX) $(CXXFLAGS) -o $@ $(OBJS)
