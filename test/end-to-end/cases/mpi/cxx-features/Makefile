app: features.cpp
	mpicxx -std=c++98 -Wall -Wextra -Werror -o $@ $<
