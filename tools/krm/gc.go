package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"rules_krm/tools/internal/secrets"
	"rules_krm/tools/internal/size"
	"rules_krm/tools/internal/visible"
)

const (
	// firstCollection is the heap size below which the runner never collects.
	firstCollection = 96 << 20
	// A heap doubles between collections until that would pass lastDoubling. From there on it gets leastRoom.
	lastDoubling, leastRoom = 900 << 20, 300 << 20
	// softLimit makes the collector work harder, and at hardLimit of live memory the runner gives up.
	softLimit, hardLimit = 3300 << 20, 3000 << 20
)

// A sentinel's finalizer runs right after a collection, since large objects are swept first. A cleanup would wait for the whole sweep.
type sentinel [64 << 10]byte

// tuneGC makes collections rare, since most of what a build allocates stays live until it ends.
func tuneGC() {
	// Go's first collection comes at 4 MB for each 100 percent.
	debug.SetGCPercent(100 * firstCollection / (4 << 20))
	debug.SetMemoryLimit(softLimit)
	runtime.SetFinalizer(new(sentinel), afterCollection)
}

// afterCollection gives a larger heap less room to grow, in proportion.
// It also ends a build that has grown in a way which its budget could not foresee, before the OS does.
func afterCollection(*sentinel) {
	// A build runs on one core, which is what Bazel counts for it. A collector on the others mostly spins.
	runtime.GOMAXPROCS(1)
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(sample[0].Value.Uint64(), 4<<20)
	if live > hardLimit {
		failure := size.Exceeded()
		if site := size.Working.Load(); site != nil {
			failure.Site = *site
		}
		_, _ = fmt.Fprintln(visible.Stderr, secrets.HideCredentials(failure.Error()))
		os.Exit(1)
	}
	goal := max(firstCollection, min(2*live, max(lastDoubling, live+leastRoom)))
	debug.SetGCPercent(int(100 * (goal - live) / live))
	runtime.SetFinalizer(new(sentinel), afterCollection)
}
