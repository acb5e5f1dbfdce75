/* Each C file that includes this defines the variable. */
double scale;
void set_scale(const char *text);
void report(double total, int threads);
