app: objects.cpp
	mpicxx -std=c++98 -Wall -Wextra -Werror -o $@ $<
