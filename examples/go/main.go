// A Go host that runs a C library's functions in worker processes: go run . ../native/libimage.so
package main

// #cgo pkg-config: polypool
// #include <polypool.h>
// #include <stdlib.h>
import "C"

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"unsafe"
)

// take frees the error.
func take(failure *C.tp_error) error {
	if failure == nil {
		return nil
	}
	defer C.tp_error_free(failure)
	status := C.tp_status_name(C.tp_error_status(failure))
	return fmt.Errorf("%s: %s", C.GoString(status), C.GoString(C.tp_error_message(failure)))
}

// run calls a function with bytes, and waits for it. Any goroutine may call it.
func run(pool *C.tp_pool, library, name string, image []byte) (*C.tp_task, error) {
	encoded, err := json.Marshal(map[string]any{"name": name, "timeout_ms": 30000})
	if err != nil {
		return nil, err
	}
	path, options := C.CString(library), C.CString(string(encoded))
	defer C.free(unsafe.Pointer(path))
	defer C.free(unsafe.Pointer(options))

	var task *C.tp_task
	var failure *C.tp_error
	data, size := unsafe.Pointer(&image[0]), C.uint64_t(len(image))
	C.tp_submit_bytes(pool, path, data, size, options, &task, &failure)
	C.tp_wait(task, -1)
	return task, take(failure)
}

func invert(pool *C.tp_pool, library string, image []byte) ([]byte, error) {
	task, err := run(pool, library, "invert", image)
	if err != nil {
		return nil, err
	}
	defer C.tp_task_free(task)
	var data unsafe.Pointer
	var size C.uint64_t
	var failure *C.tp_error
	C.tp_task_bytes(task, &data, &size, &failure)
	return C.GoBytes(data, C.int(size)), take(failure)
}

func brightness(pool *C.tp_pool, library string, image []byte) (string, error) {
	task, err := run(pool, library, "brightness", image)
	if err != nil {
		return "", err
	}
	defer C.tp_task_free(task)
	var result *C.char
	var failure *C.tp_error
	C.tp_task_json(task, &result, &failure)
	return C.GoString(result), take(failure)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run . LIBRARY")
	}
	var pool *C.tp_pool
	var failure *C.tp_error
	if C.tp_create(nil, &pool, &failure) != C.TP_OK {
		log.Fatal(take(failure))
	}
	defer C.tp_destroy(pool)

	inverted, err := invert(pool, os.Args[1], []byte{0, 10, 20})
	if err != nil {
		log.Fatal(err)
	}
	mean, err := brightness(pool, os.Args[1], inverted)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(inverted, "has brightness", mean)
}
