// An interpreter that runs nothing.
int main(void) { return 1; }
