int use_it(void);

int main(void) { return use_it(); }
