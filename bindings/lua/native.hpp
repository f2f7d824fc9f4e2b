// What the Lua module adds to the C ABI: all that touches a Lua value, and the loops over items.
// SWIG wraps these as it does the ABI. Lua gets a function's result, then its outputs.
#pragma once

#include <polypool_worker.h>

#include "native/versions.hpp"

namespace polypool::lua {

// An argument that stays on Lua's stack, at this index.
typedef int Slot;  // NOLINT(modernize-use-using): SWIG's typemaps go by this name
// How many results the function has pushed.
typedef int Pushed;  // NOLINT(modernize-use-using)

// ---- Values ----

// Null, then the metatables of arrays, bytes, timestamps, maps and shares. Call it first.
Pushed marks(lua_State* L);

// MessagePack, or nil and a message that starts with the path of what cannot cross. With `native`,
// a string may hold any bytes.
Pushed encode(lua_State* L, Slot value, bool native, int64_t limit);

// The value, or nil and such a message.
Pushed decode(lua_State* L, const void* data, uint64_t size);
Pushed from_json(lua_State* L, const char* text);

// Whether the text is UTF-8.
bool is_text(const void* data, uint64_t size);

// ---- Shared values ----

// Gives the share's core: a userdata that frees the share when it is closed or collected.
Pushed share_value(lua_State* L, tp_pool* pool, Slot value, bool writable, tp_error** error);
Pushed read_share(lua_State* L, Slot core, tp_error** error);
void close_share(lua_State* L, Slot core);

// A region is a userdata for bytes in a share. Offsets are from 0, and are checked.
int64_t region_size(lua_State* L, Slot region);
bool region_is_writable(lua_State* L, Slot region);
Pushed read_region(lua_State* L, Slot region, int64_t offset, int64_t size);
void write_region(lua_State* L, Slot region, int64_t offset, const void* data, uint64_t size);

// ---- The client ----

// tp_queue_post and tp_map_add, for a Lua value. An item that cannot cross is added as a failure.
tp_status post(lua_State* L, tp_queue* queue, tp_script* script, uint64_t tag, tp_draft* draft,
               int32_t format, int64_t limit, Slot value, tp_error** error);
tp_status add_item(lua_State* L, tp_map* map, tp_draft* draft, int32_t format, int64_t limit,
                   Slot value);

// Adds the items after the first `read`, up to `most` of them, until a status is not TP_OK.
// Gives that status, and how many have been read in all.
Pushed add_items(lua_State* L, tp_map* map, tp_draft* draft, int32_t format, int64_t limit,
                 Slot sequence, int64_t read, int64_t most);

// An event's tag, type, value and size; and its error, if it has no value. That of TP_EVENT_TASKS
// is a list, with a table for each task.
Pushed read_event(lua_State* L, tp_queue* queue, int32_t index, tp_error** error);

// Does what Queue:dispatch would for the events from `index` on, while they are small results of
// tasks that have no options and no waiters. Gives the first other index, and the new `free_tag`.
Pushed finish_plain_tasks(lua_State* L, tp_queue* queue, int32_t index, int32_t count, Slot tasks,
                          int64_t free_tag);

// The values of a TP_EVENT_RESULTS; and, if any cannot cross, a message at the index of each.
Pushed read_results(lua_State* L, tp_queue* queue, int32_t index);

// A steady clock, which Lua lacks.
double now_ms();

// ---- The runner ----

// The step that a worker is at.
struct Step {
  int32_t job = 0;
  int32_t entry = 0;
  int32_t format = 0;
  int64_t serial = 0;       // unlike a job's number, never used again
  int32_t settled_kib = 0;  // Lua's heap after its last full collection
};

// Takes steps, and makes the calls among them, until there is something else to do. Gives that
// step's kind. For a call that failed, it also gives a status and what was thrown.
// `functions` is by entry, `shares` is by id, and `handler` is a message handler.
// TP_STEP_NOTHING means that the heap has grown, and no work has come for a while.
Pushed run_calls(lua_State* L, tp_worker* worker, tp_draft* draft, Step* step, Slot functions,
                 Slot shares, Slot handler);

// tp_job_post, for a Lua value.
tp_status answer(lua_State* L, tp_worker* worker, tp_draft* draft, const Step* step, int32_t type,
                 Slot value, tp_error** error);

// ---- Files ----

bool is_file(const char* path);
// As loadfile.
Pushed load_file(lua_State* L, const char* path);
// A file's directory, and the one that it really lies in once symbolic links are followed.
Pushed directories_of(lua_State* L, const char* path);

// tp_note_source, for a path that may be relative.
void note_source(const char* path);

// C's streams drop what a full pipe refuses, if the host has made that pipe non-blocking. This
// gives io.stdout or io.stderr a stream that waits.
void print_blocking(lua_State* L, Slot file, int32_t descriptor);

}  // namespace polypool::lua
