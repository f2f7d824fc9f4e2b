/* The channel of core/channel/: sleeping, waking, claiming and taking back.
 *
 * The pool offers tasks through a ring of two frames and may take any of them back. The worker
 * claims, runs and answers them, and may die at any step. Each sleeps when it has nothing to do.
 *
 * Memory is weaker than the program's order, as on a real processor: a store waits in its
 * writer's buffer until a fence, or until some later moment, while loads go ahead.
 *
 * Checked: no task runs twice, none runs after it was taken back, none is lost, and nobody sleeps
 * while work waits. check.sh also defines each BUG_ below, and requires that it is found. */

#define TASKS 3
#define RING 2
#define CLAIMED 254
#define TAKEN_BACK 255

/* The words that go through store buffers. */
#define WRITTEN 0         /* by the pool */
#define POOL_LISTENS 1
#define ANSWERED 2        /* by the worker */
#define CONSUMED 3
#define WORKER_LISTENS 4
#define POOL 0
#define WORKER 1

byte memory[5];
chan buffer[2] = [3] of { byte, byte };
byte claim[RING];   /* only ever swapped atomically, or stored before WRITTEN is released */
bool rung[2];       /* the sockets */
bool dead;
byte runs[TASKS];
bool taken_back[TASKS];

inline store(end, word, value) { buffer[end] ! word, value }
inline fence(end) { empty(buffer[end]) }

active [2] proctype Processor() {
  byte word, value;
end:
  do
  :: atomic { buffer[_pid] ? word, value -> memory[word] = value; word = 0; value = 0 }
  od
}

/* Channel::listen */
inline listen(end, word) {
  store(end, word, 1);
#ifndef BUG_LISTEN_WITHOUT_FENCE
  fence(end)
#endif
}

/* Channel::wake */
inline wake(end, word) {
#ifndef BUG_WAKE_WITHOUT_FENCE
  fence(end);
#endif
  if
  :: memory[word] ->
    atomic { wanted = memory[word]; memory[word] = 0 }
    if
    :: wanted -> rung[1 - end] = true; wanted = false
    :: else
    fi
  :: else
  fi
}

/* Channel::take_back */
inline take_back(task) {
  if
#ifdef BUG_TAKE_BACK_WITHOUT_SWAP
  :: claim[task % RING] == task ->
    atomic { claim[task % RING] = TAKEN_BACK; taken_back[task] = true; withdrawn++ }
#else
  :: atomic {
      claim[task % RING] == task ->
      claim[task % RING] = TAKEN_BACK; taken_back[task] = true; withdrawn++
    }
#endif
  :: else
  fi
}

#ifdef BUG_OVERWRITE_UNREAD_FRAME
#define HAS_ROOM (written < TASKS)
#else
#define HAS_ROOM (written < TASKS && written - memory[CONSUMED] < RING)
#endif
#define FINISHED (written == TASKS && memory[ANSWERED] + withdrawn == TASKS)

active proctype Pool() {
  byte written, withdrawn, task;
  bool wanted;
  do
  :: HAS_ROOM ->
    claim[written % RING] = written;
    written++;
    store(POOL, WRITTEN, written);
    wake(POOL, WORKER_LISTENS)
  :: written > 0 -> task = written - 1; take_back(task); task = 0
  :: written > 1 -> task = written - 2; take_back(task); task = 0
  :: FINISHED -> break
  :: !HAS_ROOM && !FINISHED && !dead ->
    listen(POOL, POOL_LISTENS);
    if
#ifndef BUG_SLEEP_WITHOUT_LOOKING
    :: HAS_ROOM || FINISHED
#endif
    :: else -> rung[POOL] || dead; rung[POOL] = false
    fi
  :: dead ->
    /* Whatever the worker had not claimed comes back, so its death costs one task at most. */
    fence(WORKER);
    for (task : 0 .. written - 1) { take_back(task) }
    assert(written - withdrawn - memory[ANSWERED] <= 1);
    break
  od;
  for (task : 0 .. TASKS - 1) {
    assert(runs[task] + taken_back[task] <= 1);
    assert(dead || runs[task] + taken_back[task] == 1)
  }
}

active proctype Worker() {
  byte consumed, answered;
  bool wanted, mine;
  {
    do
    :: memory[WRITTEN] > consumed ->
#ifdef BUG_CLAIM_WITHOUT_SWAP
      mine = claim[consumed % RING] == consumed;
      if :: mine -> claim[consumed % RING] = CLAIMED :: else fi;
#else
      atomic {
        mine = claim[consumed % RING] == consumed;
        if :: mine -> claim[consumed % RING] = CLAIMED :: else fi
      }
#endif
      if
      :: mine -> runs[consumed]++; answered++; store(WORKER, ANSWERED, answered); mine = false
      :: else
      fi;
      consumed++;
      store(WORKER, CONSUMED, consumed);
      wake(WORKER, POOL_LISTENS)
    :: else ->
      listen(WORKER, WORKER_LISTENS);
      if
      :: memory[WRITTEN] > consumed
      :: else -> end: rung[WORKER]; rung[WORKER] = false
      fi
    od
  } unless { dead }
}

#ifdef DEATH
active proctype Killer() { dead = true }
#endif
