#include <polypool_native.h>
#include <stdio.h>
#include <stdlib.h>

void polypool_main(tp_call* call) {
  char json[32];
  snprintf(json, sizeof json, "%ld", 2 * strtol(call->json, NULL, 10));
  call->return_json(call, json);
}
