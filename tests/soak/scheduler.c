/* Runs the programs of one build, and decides how their threads interleave.
 *
 * With a seed, one thread runs at a time. They start in a shuffled order, and may swap at any
 * access to memory that the address sanitizer checks. So a race shows, and shows again.
 */
#include <errno.h>
#include <fenv.h>
#include <omp.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

enum { MOST = 16, CPU_SECONDS = 5, SECONDS = 300, SWAPS = 300 };
extern void (*const programs[])(void);
void _gfortran_flush_i4(int *) __attribute__((weak));
void __real_GOMP_parallel(void (*)(void *), void *, unsigned, unsigned);
void __real_GOMP_barrier(void);

static unsigned seed, state, rarity, swaps;
static sem_t turns[MOST];
static int ready[MOST], waiting, passed[MOST];
static __thread int scheduled;

static unsigned below(unsigned limit) { return ((state = state * 1103515245 + 12345) >> 8) % limit; }

static void pass(void) {
  if (!waiting) return;
  int place = below(waiting), next = ready[place];
  ready[place] = ready[--waiting];
  sem_post(&turns[next]);
}

static void await(void) {
  int kept = errno;
  while (sem_wait(&turns[omp_get_thread_num()])) {}
  errno = kept;
}

static void enter(void) {
  __real_GOMP_barrier();
  if (omp_get_thread_num() == 0) {
    for (waiting = 0; waiting < omp_get_num_threads(); waiting++) ready[waiting] = waiting;
    pass();
  }
  await();
  scheduled = 1;
}

static void leave(void) { scheduled = 0, pass(); }

static void (*body)(void *);
static void run(void *data) { passed[omp_get_thread_num()] = 0, enter(), body(data), leave(); }

void __wrap_GOMP_parallel(void (*function)(void *), void *data, unsigned threads, unsigned flags) {
  int is_ours = seed && !omp_get_level();
  if (is_ours) body = function, swaps = 0, rarity = below(2) ? 3 : 40;
  __real_GOMP_parallel(is_ours ? run : function, data, threads, flags);
}

void __wrap_GOMP_barrier(void) { scheduled ? (leave(), enter()) : __real_GOMP_barrier(); }

void __real_GOMP_loop_end(void);
void __wrap_GOMP_loop_end(void) {
  scheduled ? (leave(), __real_GOMP_loop_end(), enter()) : __real_GOMP_loop_end();
}

/* A thread that holds a lock keeps its turn. */
#define LOCKING(lock) \
  void __real_GOMP_##lock##_start(void), __real_GOMP_##lock##_end(void); \
  void __wrap_GOMP_##lock##_start(void) { scheduled *= 2, __real_GOMP_##lock##_start(); } \
  void __wrap_GOMP_##lock##_end(void) { scheduled /= 2, __real_GOMP_##lock##_end(); }
LOCKING(atomic) LOCKING(critical)

/* Each swap is a system call or two, so a long loop swaps ever more rarely. */
void swap_(void) {
  if (scheduled != 1 || below(rarity)) return;
  if (++swaps % SWAPS == 0) rarity *= 4;
  ready[waiting++] = omp_get_thread_num(), pass(), await();
}

/* A thread starts its block of an ordered loop once the thread before it has passed that loop. */
_Bool __real_GOMP_loop_ordered_static_start(long, long, long, long, long *, long *);
_Bool __wrap_GOMP_loop_ordered_static_start(long a, long b, long c, long d, long *from, long *to) {
  int own = omp_get_thread_num();
  while (scheduled && own && passed[own - 1] <= passed[own]) ready[waiting++] = own, pass(), await();
  return __real_GOMP_loop_ordered_static_start(a, b, c, d, from, to) || !++passed[own];
}

_Bool __real_GOMP_loop_ordered_static_next(long *, long *);
_Bool __wrap_GOMP_loop_ordered_static_next(long *from, long *to) {
  return __real_GOMP_loop_ordered_static_next(from, to) || !++passed[omp_get_thread_num()];
}

#define SWAPPING(check) \
  void __real___asan_##check(void *); \
  void __wrap___asan_##check(void *address) { __real___asan_##check(address), swap_(); }
SWAPPING(load4) SWAPPING(load8) SWAPPING(store4) SWAPPING(store8)

static void reset(void *unused) { errno = 0, fesetenv(FE_DFL_ENV); }

/* The arguments are the first program to run, and the seed or 0. */
int main(int count, char **arguments) {
  seed = atoi(arguments[2]);
  for (int thread = 0; thread < MOST; thread++) sem_init(&turns[thread], 0, 0);
  for (int number = atoi(arguments[1]); programs[number]; number++) {
    state = seed;
    __real_GOMP_parallel(reset, NULL, 0, 0);
    alarm(SECONDS); /* for a deadlock. Both limits start anew with each program */
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {CPU_SECONDS}}, NULL);
    programs[number]();
    if (_gfortran_flush_i4) _gfortran_flush_i4(NULL);
    puts("\n@@");
    fflush(stdout);
  }
  _exit(0);
}
