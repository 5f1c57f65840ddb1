package main

import (
	"runtime"
	"runtime/debug"
)

// firstCollection is the heap size below which the runner never collects.
const firstCollection = 96 << 20

// tuneGC makes collections rare, since most of what a build allocates stays live until it ends.
func tuneGC() {
	// Go's first collection comes at 4 MB for each 100 percent.
	debug.SetGCPercent(100 * firstCollection / (4 << 20))
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, 200)
}
