/* Stands in for ThreadSanitizer's library, and logs each new pair of accesses that two iterations
   of a watched loop make to one address. The capital names come from the command line. */
#include "records.h"
#include <malloc.h>
#include <time.h>
#include <unwind.h>

enum { ENTRY = 1, ITERATION, ACCESS, VARIABLES, DEPENDENCE };
enum { FLOW, ANTI, OUTPUT, ANTI_OF_OWN_VALUE };
enum { LEVELS = 6, PAGE = 512, PAGES = 1 << 20, SITES = 1 << 18, DEPTH = 4096, DECLARED = 8192 };
#define ARENA (1ul << 25)
#define MIXED(key) ((word)(key) * 0x9e3779b97f4a7c15 >> 40)

/* The last write, and the first read since, each as an iteration (0 for none) and a site. */
typedef struct { uint32_t written, writer, read, reader; } Cell;
/* Its cells have 1 << shift bytes each. It is empty unless its stamp is that of its level. */
typedef struct { word number; uint32_t stamp, shift; Cell *cells; } Page;
/* One entry of a watched loop. Nested loops have a level each. */
typedef struct {
  word loop, entry, iteration, first_index, index, stack, used, variables, allowance;
  int depth, is_on;
  uint32_t stamp;
  Page *pages;
  Cell *arena;
  word declared[DECLARED], length;
} Level;

static struct {
  word length, is_done;
  struct { word entered, entries, iterations, spent, pictured, is_cut; } loops[LOOPS];
  word log[LOG_WORDS];
} *record;
static const word expected[LOOPS] = EXPECTED; /* the entries of each watched loop; else 0 */
static const char is_pictured[LOOPS] = PICTURED;
static Level levels[LEVELS];
static __thread Level *declaring;
static __thread int is_marking; /* A marker reads pointers and bounds, which the program may not. */
static struct { word key, own, top; } sites[SITES];
static word pairs[SITES], callers[DEPTH];
static int depth;
static __thread int level_count, is_first_thread;

static word append(word kind, word loop, word count, const word *words) {
  word at = record->length, *to = record->log + at;
  if (at + 3 + count > LOG_WORDS) return record->loops[loop].is_cut = 1, 0;
  to[0] = kind, to[1] = loop, to[2] = count;
  for (word n = 0; n < count; n++) to[3 + n] = words[n];
  record->length += 3 + count;
  return at + 1;
}

/* The start of the first iterations of the first entries is logged in full. */
static void picture(Level *level, word kind, word a, word b, word c, word d) {
  if (!level->allowance) return;
  level->allowance--, record->loops[level->loop].pictured++;
  append(kind, level->loop, 4, (word[]){a, b, c, d});
}

static _Unwind_Reason_Code find_frame(struct _Unwind_Context *frame, void *level) {
  word end = _Unwind_GetCFA(frame);
  ((Level *)level)->declared[1] = end;
  return end > ((Level *)level)->stack ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* Logs them once, after the ends of the loop's own stack frame and the number of its entry. */
static word variables(Level *level) {
  if (level->variables) return level->variables;
  level->declared[0] = level->stack, level->declared[2] = level->entry;
  _Unwind_Backtrace(find_frame, level);
  return level->variables = append(VARIABLES, level->loop, level->length, level->declared);
}

static void depend(Level *level, word kind, word earlier, word source, word sink, word address) {
  word key = ((level->loop * 4 + kind) * SITES + source) * SITES + sink + 1;
  for (word slot = MIXED(key), probe = 0; probe < 64; probe++) {
    word *pair = &pairs[(slot + probe) % SITES];
    if (*pair == key) return;
    if (*pair) continue;
    *pair = key;
    word words[] = {kind, address, variables(level),
                    earlier, level->iteration, level->first_index, level->index,
                    sites[source].own, sites[source].top, sites[sink].own, sites[sink].top};
    append(DEPENDENCE, level->loop, 11, words);
    return;
  }
  record->loops[level->loop].is_cut = 1;
}

/* An instruction, with the one in the loop's own routine that leads to it. */
static uint32_t site_of(Level *level, word own) {
  word top = own, key = own;
  if (depth > level->depth) {
    top = callers[level->depth % DEPTH];
    key += top * 0x10001003 + callers[(depth - 1) % DEPTH] * 0x2000300500701;
  }
  for (word slot = MIXED(key) % SITES, probe = 0; probe < 64; probe++, slot = (slot + 1) % SITES) {
    if (!sites[slot].key) sites[slot].key = key, sites[slot].own = own, sites[slot].top = top;
    if (sites[slot].key == key) return slot;
  }
  return record->loops[level->loop].is_cut = 1, 0;
}

static Page *page_of(Level *level, word number) {
  for (word slot = MIXED(number);; slot++) {
    Page *page = &level->pages[slot % PAGES];
    if (page->stamp != level->stamp || page->number == number) return page;
  }
}

/* Gives a page cells that are small enough, each a copy of the larger one that it was part of. */
static int refine(Level *level, Page *page, word number, uint32_t shift) {
  word count = PAGE >> shift;
  if (level->used + count > ARENA) return 0;
  Cell *cells = level->arena + level->used;
  for (word n = 0; n < count; n++)
    cells[n] = page->stamp == level->stamp ? page->cells[n >> (page->shift - shift)] : (Cell){0};
  *page = (Page){number, level->stamp, shift, cells};
  level->used += count, record->loops[level->loop].spent += count / 16;
  return 1;
}

/* When time is up, it is enough that each loop has been seen to repeat. */
static void finish_if_done(int is_late) {
  for (int loop = 0; loop < LOOPS; loop++) {
    typeof(record->loops[0]) *seen = &record->loops[loop];
    int has_repeated = is_late && seen->iterations > seen->entries;
    if (!seen->is_cut && seen->entered < expected[loop] && !has_repeated) return;
  }
  record->is_done = 1;
  if (MAY_STOP) _exit(0);
}

/* Drops the levels from one on, and all of them if none is left that is being watched. */
static void keep(int count) {
  int is_any_on = 0;
  for (int n = 0; n < count; n++) is_any_on |= levels[n].is_on;
  if (!(level_count = is_any_on ? count : 0)) finish_if_done(0);
}

static void cut(Level *level) {
  record->loops[level->loop].is_cut = 1, level->is_on = 0;
  keep(level_count);
}

static inline void touch(Level *level, word address, word size, int is_write, word own) {
  uint32_t site = site_of(level, own), now = level->iteration;
  uint32_t shift = __builtin_ctzl(address | size | 8);
  if (level->allowance) picture(level, ACCESS, own, sites[site].top, address, size << 1 | is_write);
  for (word end = address + size; address < end;) {
    Page *page = page_of(level, address / PAGE);
    if (page->stamp != level->stamp || page->shift > shift)
      if (!refine(level, page, address / PAGE, shift)) return cut(level);
    Cell *cell = &page->cells[address % PAGE >> page->shift];
    if (cell->written && cell->written < now)
      depend(level, is_write ? OUTPUT : FLOW, cell->written, cell->writer, site, address);
    if (is_write && cell->read && cell->read < now) {
      word kind = cell->read == cell->written ? ANTI_OF_OWN_VALUE : ANTI;
      depend(level, kind, cell->read, cell->reader, site, address);
    }
    if (is_write) *cell = (Cell){now, site, 0, 0};
    else if (!cell->read) cell->read = now, cell->reader = site;
    address += 1 << page->shift, record->loops[level->loop].spent++;
  }
  if (record->loops[level->loop].spent > 20 * BUDGET) cut(level);
}

static __attribute__((noinline)) void accessed(word address, word size, int is_write, word own) {
  if (is_marking) return;
  word here = (word)__builtin_frame_address(0);
  for (Level *level = levels; level < levels + level_count; level++)
    /* The frames of callees end with their iteration. */
    if (level->is_on && level->iteration && !(here <= address && address < level->stack))
      touch(level, address, size, is_write, own);
}

static Level *level_of(word loop) {
  for (int n = level_count; n--;)
    if (levels[n].loop == loop && levels[n].depth == depth) return &levels[n];
  return NULL;
}

static void picture_step(word kind, word loop, word index) {
  for (Level *level = levels; level < levels + level_count; level++)
    if (level->is_on && level->depth == depth) picture(level, kind, loop, index, 0, 0);
}

void naraview_leave(int64_t loop) {
  Level *level = level_of(loop);
  if (level) keep(level - levels);
}

void naraview_enter(int64_t loop) {
  if (!is_first_thread) return;
  static word calls;
  declaring = NULL, is_marking = 1;
  if (++calls % 4096 == 0 && !level_count && clock() > SECONDS * CLOCKS_PER_SEC) finish_if_done(1);
  naraview_leave(loop); /* a jump may have left it */
  picture_step(ENTRY, loop, 0);
  if (!expected[loop] || record->loops[loop].is_cut) return;
  record->loops[loop].entered++;
  for (int n = 0; n < level_count; n++)
    if (levels[n].loop == (word)loop) return; /* by recursion */
  if (level_count == LEVELS) return;
  Level *level = declaring = &levels[level_count++];
  level->loop = loop, level->depth = depth, level->stack = (word)__builtin_dwarf_cfa();
  level->entry = record->loops[loop].entered;
  level->iteration = level->used = level->variables = level->allowance = 0;
  level->is_on = 1, level->length = 3, level->stamp++;
  record->loops[loop].entries++, record->loops[loop].spent += 20;
}

/* Declares a variable of the loop just entered. Its axes follow. */
void naraview_variable(int64_t number, word address, int64_t size, int64_t rank) {
  if (!declaring) return;
  int64_t value = rank ? 0 : size == 4 ? *(int32_t *)address : size == 8 ? *(int64_t *)address : 0;
  word *to = declaring->declared + declaring->length;
  to[0] = number, to[1] = address, to[2] = size, to[3] = rank, to[4] = value;
  declaring->length += 5;
}

void naraview_axis(int64_t lower, int64_t upper) {
  if (!declaring) return;
  declaring->declared[declaring->length++] = lower;
  declaring->declared[declaring->length++] = upper;
}

void naraview_declared(void) { is_marking = 0; }

void naraview_iterate(int64_t loop, int64_t index) {
  Level *level = level_of(loop);
  if (level && level->is_on) {
    typeof(record->loops[0]) *seen = &record->loops[loop];
    level_count = level - levels + 1;
    if (seen->is_cut || (seen->spent > BUDGET && seen->iterations >= seen->entries + 2))
      cut(level);
    else {
      if (!level->iteration++) level->first_index = index;
      level->index = index, seen->iterations++, seen->spent++;
      int is_early = seen->entries <= EARLY_ENTRIES && level->iteration <= EARLY_ITERATIONS;
      if (is_early) variables(level);
      is_early &= is_pictured[loop] && seen->pictured < 32 * EVENTS_AN_ITERATION;
      level->allowance = is_early ? EVENTS_AN_ITERATION : 0;
    }
  }
  picture_step(ITERATION, loop, index);
}

#define CALLER ((word)__builtin_return_address(0) - 1)
#define HOOK(name, size, is_write, ...) \
  void __tsan_##name(word address, ##__VA_ARGS__) { \
    if (level_count) accessed(address, size, is_write, CALLER); \
  }
#define HOOKS(size) \
  HOOK(read##size, size, 0) HOOK(unaligned_read##size, size, 0) \
  HOOK(write##size, size, 1) HOOK(unaligned_write##size, size, 1)
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)
HOOK(read_range, size, 0, word size) HOOK(write_range, size, 1, word size)
void __tsan_init(void) {}
void __tsan_func_entry(word caller) { if (level_count) callers[depth++ % DEPTH] = caller - 1; }
void __tsan_func_exit(void) {
  while (level_count && levels[level_count - 1].depth == depth) keep(level_count - 1);
  if (level_count) depth--;
}

/* The linker sends the program's own calls here. */
void *__real_memmove(void *, const void *, size_t), *__real_memset(void *, int, size_t);
void *__real_realloc(void *, size_t), __real_free(void *);

void *__wrap_memmove(void *to, const void *from, size_t size) {
  if (level_count) accessed((word)from, size, 0, CALLER), accessed((word)to, size, 1, CALLER);
  return __real_memmove(to, from, size);
}
void *__wrap_memcpy(void *, const void *, size_t) __attribute__((alias("__wrap_memmove")));

void *__wrap_memset(void *to, int value, size_t size) {
  if (level_count) accessed((word)to, size, 1, CALLER);
  return __real_memset(to, value, size);
}

/* Memory that is handed back has no history when it is handed out again. */
static void forget(void *memory) {
  for (Level *level = levels; memory && level < levels + level_count; level++)
    for (word at = (word)memory, end = at + malloc_usable_size(memory); at < end;) {
      Page *page = page_of(level, at / PAGE);
      int is_known = page->stamp == level->stamp;
      if (is_known) page->cells[at % PAGE >> page->shift] = (Cell){0};
      at = is_known ? at + (1 << page->shift) : (at / PAGE + 1) * PAGE;
    }
}
void __wrap_free(void *memory) { forget(memory), __real_free(memory); }
void *__wrap_realloc(void *old, size_t size) { return forget(old), __real_realloc(old, size); }

__attribute__((constructor)) static void start(void) {
  if (!(record = map_record("watched", NULL, sizeof *record))) return;
  list_modules();
  for (Level *level = levels; level < levels + LEVELS; level++) {
    size_t size = PAGES * sizeof(Page) + ARENA * sizeof(Cell);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if ((level->pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0)) == MAP_FAILED) return;
    level->arena = (Cell *)(level->pages + PAGES);
  }
  is_first_thread = 1;
}
