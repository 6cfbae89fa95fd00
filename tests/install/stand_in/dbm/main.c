void dbm_multiply(void);

int main(void) { dbm_multiply(); }
