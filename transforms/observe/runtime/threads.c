/* Takes the place of ThreadSanitizer's library, and stands between the program and libgomp.

   The program runs with all its threads on one core. Each thread has a clock that counts its blocks,
   loads and stores; barriers bring the clocks level, and dynamic schedules go by them. So nothing
   depends on how the system interleaves the threads. parallel/threads.py reads the records. */
#include "records.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>

enum { WORK = 1, WAIT, FLAG, IDLE, READ, FALSE_SHARING };
enum { THREAD_BITS = 12, CHUNK_BITS = 20, LINE = 16, PAIRS = 512, FLAGS = 4093, SPIN = 32, RECENT = 256, SHORTEST_SAMPLE = 4096 };
#define CALLER ((uintptr_t)__builtin_return_address(0))
#define REAL(name) ({ static void *found; found ? found : (found = dlsym(RTLD_NEXT, name)); })

/* A wait names the thread that came last. A read has the writer as its peer. */
typedef struct {
  int64_t start, end, bytes;
  uint64_t address, other;
  uint16_t thread, peer, kind, unused;
} Record;

/* Of four bytes: who wrote which of them last, and who has read them since. */
typedef struct {
  int32_t place;
  uint16_t phase, thread : THREAD_BITS, written : 4;
  uint64_t readers[(THREADS + 63) / 64];
} Cell;

typedef struct {
  int64_t clock, began, phase_began, turn[2], barriers, next_sample, spun_at;
  uintptr_t place, spun_by;
  int id, is_muted, nested, pairs_used, used[PAIRS];
  pthread_cond_t is_due;
  Record pairs[PAIRS];
} Thread;

extern char __executable_start[];
static struct { int64_t count, shadowed, regions, traffic[THREADS][THREADS]; Record records[RECORDS]; } *file;
static Cell **chunks;
static Thread threads[THREADS];
static __thread Thread *me; /* none in threads that OpenMP did not start */
static int team = 1;
static int64_t latest[2], phases;
static pthread_mutex_t turns = PTHREAD_MUTEX_INITIALIZER;
static struct { uintptr_t low, high, place; } recent[RECENT], block;
static unsigned writes;

static void add(Record record) {
  int64_t row = __atomic_fetch_add(&file->count, 1, __ATOMIC_RELAXED);
  if (row < RECORDS) file->records[row] = record;
}

static void *reserved(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

static Cell *cell_at(uintptr_t word, int is_needed) {
  Cell **chunk = &chunks[word >> CHUNK_BITS & (1 << 25) - 1], *none = NULL;
  if (!*chunk && is_needed && file->shadowed <= SHADOW_BYTES &&
      (file->shadowed += sizeof(Cell) << CHUNK_BITS) <= SHADOW_BYTES)
    __atomic_compare_exchange_n(chunk, &none, reserved(sizeof(Cell) << CHUNK_BITS), 0, 5, 5);
  return *chunk ? *chunk + (word & (1 << CHUNK_BITS) - 1) : NULL;
}

/* Between barriers, all that one place takes from one thread is one record. */
static void note(int kind, Cell *cell, uintptr_t place, int bytes) {
  int slot = (place * 61 + cell->thread * 2 + kind) % PAIRS;
  Record *pair = &me->pairs[slot];
  if (pair->address != place || pair->peer != cell->thread || pair->kind != kind) {
    if (pair->kind) add(*pair);
    else me->used[me->pairs_used++] = slot;
    uintptr_t writer = (uintptr_t)__executable_start + cell->place;
    *pair = (Record){me->phase_began, me->clock, 0, place, writer, me->id, cell->thread, kind};
  }
  pair->bytes += bytes;
  if (kind == READ) file->traffic[cell->thread][me->id] += bytes;
}

static int bytes_in(uintptr_t word, uintptr_t low, uintptr_t high) {
  return 15 << (low > word * 4 ? low & 3 : 0) & 15 >> (high < word * 4 + 4 ? 4 - (high & 3) : 0);
}

static void load(uintptr_t low, uintptr_t high, uintptr_t place) {
  if (!me || me->is_muted) return;
  me->clock += (high - low + 7) / 8;
  if (low >= block.low && high <= block.high) return;
  for (uintptr_t word = low / 4; word * 4 < high; word++) {
    Cell *cell = cell_at(word, 0);
    uint64_t bit = 1ull << me->id % 64;
    if (!cell || cell->thread == me->id || cell->readers[me->id / 64] & bit) continue;
    if (cell->written & bytes_in(word, low, high)) {
      __atomic_fetch_or(&cell->readers[me->id / 64], bit, __ATOMIC_RELAXED);
      note(READ, cell, place, __builtin_popcount(cell->written));
    }
  }
}

/* Once for each line that this thread is not the first to write since the last barrier. */
static void check_line(Cell *cell, uintptr_t word, uint16_t phase, uintptr_t place) {
  Cell *line = cell - word % LINE, *other = NULL;
  for (int step = 1; step < LINE; step++) {
    Cell *each = &line[(word - step) % LINE];
    if (!each->written || each->phase != phase) continue;
    if (each->thread == me->id) return;
    if (!other) other = each;
  }
  if (other) note(FALSE_SHARING, other, place, LINE * 4);
}

static void store(uintptr_t low, uintptr_t high, uintptr_t place) {
  if (!me || me->is_muted) return;
  me->clock += (high - low + 7) / 8;
  me->spun_by = 0;
  if (team == 1) recent[writes++ % RECENT] = (typeof(block)){low, high, place};
  if (low >= block.low && high <= block.high) return;
  uint16_t phase = phases + me->barriers;
  for (uintptr_t word = low / 4; word * 4 < high; word++) {
    Cell *cell = cell_at(word, 1);
    if (!cell) continue;
    int is_mine = cell->written && cell->thread == me->id;
    if (team > 1 && !(cell->written && cell->phase == phase)) check_line(cell, word, phase, place);
    int written = bytes_in(word, low, high) | (is_mine ? cell->written : 0);
    *cell = (Cell){place - (uintptr_t)__executable_start, phase, me->id, written};
  }
}

static void forget(uintptr_t low, uintptr_t high) {
  for (uintptr_t word = low / 4; word * 4 < high; word++) {
    Cell *cell = cell_at(word, 0);
    if (!cell) word |= (1 << CHUNK_BITS) - 1;
    else if (cell->written) cell->written = 0;
  }
}

/* Work goes by samples of its place. They grow rarer as the run goes on, to bound their number. */
void __sanitizer_cov_trace_pc(void) {
  if (!me) return;
  int64_t length = ++me->clock - me->began;
  if (length >= me->next_sample) me->place = CALLER, me->next_sample = length * 2;
  if (length > SHORTEST_SAMPLE + me->clock / 256) {
    add((Record){me->began, me->clock, 0, CALLER, 0, me->id, 0, WORK});
    me->began = me->clock, me->next_sample = 0;
  }
}

static void end_work(void) {
  if (me->clock > me->began) add((Record){me->began, me->clock, 0, me->place, 0, me->id, 0, WORK});
  for (; me->pairs_used; me->pairs[me->used[--me->pairs_used]].kind = 0)
    add(me->pairs[me->used[me->pairs_used - 1]]);
  me->began = me->clock, me->next_sample = 0;
}

static void arrive(void) {
  end_work();
  int64_t *slot = &latest[me->barriers % 2], own = me->clock << THREAD_BITS | me->id, seen = *slot;
  while (seen < own && !__atomic_compare_exchange_n(slot, &seen, own, 0, 5, 5)) continue;
}

static void release(Thread *thread, int kind, int64_t last, uintptr_t place) {
  int64_t end = (last >> THREAD_BITS) + 1;
  add((Record){thread->began, end, 0, place, 0, thread->id, last & (1 << THREAD_BITS) - 1, kind});
  thread->clock = thread->began = thread->phase_began = end;
}

/* Whoever is in the earliest construct, with the earliest clock, is the next to be given work. */
static Thread *next_due(void) {
  Thread *first = threads;
  for (Thread *each = threads; each < threads + team; each++)
    if (each->turn[0] < first->turn[0] || (each->turn[0] == first->turn[0] && each->turn[1] < first->turn[1]))
      first = each;
  return first;
}

static void take_turn(int is_done) {
  pthread_mutex_lock(&turns);
  me->turn[0] += is_done, me->turn[1] = is_done ? -1 : me->clock;
  pthread_cond_signal(&next_due()->is_due);
  while (!is_done && next_due() != me) pthread_cond_wait(&me->is_due, &turns);
  pthread_mutex_unlock(&turns);
}

#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
#define PASSED a, b, c, d, e, f, g, h, i, j
#define IN_TEAM (me && team > 1 && !me->nested)

#define DEALS(type, name, is_last)                           \
  type GOMP_##name(WORDS) {                                  \
    if (IN_TEAM) take_turn(0), me->clock++;                  \
    type given = ((type(*)(WORDS))REAL("GOMP_" #name))(PASSED); \
    if (IN_TEAM && (is_last)) take_turn(1);                  \
    return given;                                            \
  }
#define LOOP(name) DEALS(_Bool, loop_##name##_start, !given) DEALS(_Bool, loop_##name##_next, !given) \
  DEALS(_Bool, loop_ull_##name##_start, !given) DEALS(_Bool, loop_ull_##name##_next, !given) FORKS(parallel_loop_##name)

#define BARRIER(name)                                        \
  long GOMP_##name(void) {                                   \
    int is_ours = IN_TEAM;                                   \
    if (is_ours) arrive();                                   \
    long result = ((long (*)(void))REAL("GOMP_" #name))();   \
    if (is_ours) release(me, WAIT, latest[me->barriers++ % 2], CALLER); \
    return result;                                           \
  }

static struct { void (*body)(void *); int64_t start; } region;

static void run_body(void *data) {
  me = &threads[((int (*)(void))REAL("omp_get_thread_num"))()];
  team = ((int (*)(void))REAL("omp_get_num_threads"))();
  release(me, me->id ? IDLE : WAIT, region.start << THREAD_BITS, (uintptr_t)region.body + 1);
  region.body(data);
  arrive();
}

/* The compiler hands a region its variables in a block that it fills just before. That is no traffic. */
static void find_block(uintptr_t data) {
  unsigned count = 0;
  while (count < RECENT - 1 && count < writes && recent[(writes - 1 - count) % RECENT].low - data < 8 * RECENT &&
         recent[(writes - 1 - count) % RECENT].place != recent[(writes - 2 - count) % RECENT].place)
    count++;
  block.low = block.high = data;
  for (unsigned pass = 0; pass < count; pass++)
    for (unsigned n = 1; n <= count; n++)
      if (recent[(writes - n) % RECENT].low < block.high + 8 && recent[(writes - n) % RECENT].high > block.high)
        block.high = recent[(writes - n) % RECENT].high;
  forget(block.low, block.high);
}

static long run_region(long (*real)(WORDS), WORDS) {
  if (!me || region.body) { /* a region in a region has one thread */
    if (me) me->nested++;
    c = 1, c = real(PASSED);
    if (me) me->nested--;
    return c;
  }
  end_work();
  find_block(b);
  for (Thread *each = threads; each < threads + THREADS; each++)
    each->turn[0] = each->barriers = 0, each->turn[1] = -1;
  region = (typeof(region)){(void *)a, me->clock};
  c = (unsigned)c ? (unsigned)c : ((int (*)(void))REAL("omp_get_max_threads"))();
  a = (long)run_body, c = c < THREADS ? c : THREADS, phases++, file->regions++;
  long result = real(PASSED);
  int64_t last = latest[me->barriers % 2];
  for (Thread *each = threads; each < threads + team; each++) release(each, WAIT, last, (uintptr_t)region.body + 1);
  forget(block.low, block.high);
  phases += me->barriers + 1, me->barriers = 0, team = 1, region.body = NULL, block.high = block.low = 0;
  return result;
}

#define FORKS(name) long GOMP_##name(WORDS) { return run_region(REAL("GOMP_" #name), PASSED); }
FORKS(parallel) FORKS(parallel_sections) FORKS(parallel_reductions) FORKS(parallel_loop_static)
LOOP(dynamic) LOOP(guided) LOOP(runtime) LOOP(nonmonotonic_dynamic) LOOP(nonmonotonic_guided)
LOOP(nonmonotonic_runtime) LOOP(maybe_nonmonotonic_runtime)
DEALS(unsigned, sections_start, !given) DEALS(unsigned, sections_next, !given) DEALS(_Bool, single_start, 1)
BARRIER(barrier) BARRIER(barrier_cancel) BARRIER(loop_end) BARRIER(loop_end_cancel) BARRIER(sections_end)

/* Atomic updates, with which reductions end, are no traffic either. */
void GOMP_atomic_start(void) { ((void (*)(void))REAL("GOMP_atomic_start"))(); if (me) me->is_muted++; }
void GOMP_atomic_end(void) { if (me) me->is_muted--; ((void (*)(void))REAL("GOMP_atomic_end"))(); }

/* A thread that spins gives way, and its clock stands still. It goes on when its flag was set. */
static struct { void *at; int64_t when; } flags[FLAGS];

static void spin(uintptr_t place) {
  if (!IN_TEAM) return;
  if (me->spun_by == place && me->clock - me->spun_at < SPIN && me->spun_at >= me->began)
    me->clock = me->spun_at, sched_yield();
  me->spun_by = place, me->spun_at = me->clock;
}

static void raise_flag(void *at) {
  if (!IN_TEAM) return;
  end_work();
  flags[(uintptr_t)at % FLAGS] = (typeof(*flags)){at, me->clock << THREAD_BITS | me->id};
}

static void see_flag(void *at, uintptr_t place) {
  typeof(*flags) flag = flags[(uintptr_t)at % FLAGS];
  if (IN_TEAM && flag.at == at && flag.when >> THREAD_BITS > me->clock) end_work(), release(me, FLAG, flag.when, place);
}

#define UPDATE(bits, type, name) type __tsan_atomic##bits##_##name(type *at, type value) { return __atomic_##name(at, value, 5); }
#define SWAPS(bits, type, how)                                                                       \
  int __tsan_atomic##bits##_compare_exchange_##how(type *at, type *old, type value) {                \
    if (me) me->spun_by = 0; /* the load before it was no spin */                                  \
    return __atomic_compare_exchange_n(at, old, value, 0, 5, 5);                                     \
  }
#define ATOMICS(bits, type)                                                                          \
  UPDATE(bits, type, fetch_add) UPDATE(bits, type, fetch_sub) UPDATE(bits, type, fetch_and)          \
  UPDATE(bits, type, fetch_or) UPDATE(bits, type, fetch_xor) UPDATE(bits, type, fetch_nand)          \
  type __tsan_atomic##bits##_load(type *at) {                                                        \
    spin(CALLER);                                                                                    \
    type value = __atomic_load_n(at, 5);                                                             \
    return see_flag(at, CALLER), value;                                                              \
  }                                                                                                  \
  void __tsan_atomic##bits##_store(type *at, type value) { raise_flag(at), __atomic_store_n(at, value, 5); } \
  type __tsan_atomic##bits##_exchange(type *at, type value) { return __atomic_exchange_n(at, value, 5); } \
  SWAPS(bits, type, strong) SWAPS(bits, type, weak)
ATOMICS(8, uint8_t) ATOMICS(16, uint16_t) ATOMICS(32, uint32_t) ATOMICS(64, uint64_t)
void __tsan_atomic_thread_fence(void) { spin(CALLER), __atomic_thread_fence(5); }
void __tsan_atomic_signal_fence(void) {}

#define HOOK(name, act, size) void __tsan_##name(uintptr_t at, size_t length) { act(at, at + (size), CALLER); }
#define HOOKS(size) HOOK(read##size, load, size) HOOK(write##size, store, size) \
  HOOK(unaligned_read##size, load, size) HOOK(unaligned_write##size, store, size)
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16) HOOK(read_range, load, length) HOOK(write_range, store, length)
void __tsan_func_entry(void) {}
void __tsan_func_exit(void) {}

/* The linker sends the program's own calls of these here. */
#define COPIES(name)                                             \
  void *__real_##name(uintptr_t, uintptr_t, size_t);             \
  void *__wrap_##name(uintptr_t to, uintptr_t from, size_t size) { \
    if (#name[3] != 's' && size) load(from, from + size, CALLER); \
    if (size) store(to, to + size, CALLER);                      \
    return __real_##name(to, from, size);                        \
  }
COPIES(memcpy) COPIES(memmove) COPIES(memset)
void __real_free(void *);
void __wrap_free(void *memory) {
  if (me && memory) forget((uintptr_t)memory, (uintptr_t)memory + malloc_usable_size(memory));
  __real_free(memory);
}

static void finish(void) { if (me) end_work(); }

void __tsan_init(void) {
  if (file || !(file = map_record("threads", NULL, sizeof *file))) return;
  if (!(chunks = reserved(sizeof *chunks << 25))) return;
  list_modules();
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  for (int id = 0; id < THREADS; id++) threads[id].id = id;
  me = threads;
  atexit(finish);
}
